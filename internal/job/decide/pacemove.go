package decide

import (
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/pacing"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// A pacer is a pass over a strictly paced rollout.
type pacer struct {
	*pass
	state.Stage
	rollout *pacing.Rollout
}

func (p *pass) pacer(st state.Stage) *pacer {
	rollout := pacing.At(p.State, st)
	rollout.Refilled = p.memory.Refilled
	return &pacer{p, st, rollout}
}

func (r *pacer) back() bool { return r.Record.Step.Back }

// ours reports whether the rollout is what this run was asked for.
func (r *pacer) ours() bool {
	return r.forced() || (r.goal.Desired != nil && r.goal.Desired.Hash == r.Hash)
}

func (r *pacer) isOld(job *api.Job) bool {
	return compare.Equal(r.Old, compare.AsStored(r.Old, job, nil))
}

// reconsider turns back from a spec that Git has taken back, or that is to be superseded.
func (r *pacer) reconsider() {
	d := r.goal.Desired
	switch {
	case r.back():
	case r.ours():
		r.memory.Paced = true
	case r.goal.Command != Apply || r.Hash == "":
	case r.superseding() || r.isOld(d.Job):
		r.turnBack(record.Superseded, r.Version(), "")
	default:
		r.warn("a strictly paced rollout of an earlier spec is unfinished, and is seen through first; --supersede unwinds it instead")
	}
}

// turnBack closes the new spec's outcome as of a temporary version, and holds it unless it was superseded.
func (r *pacer) turnBack(outcome record.Outcome, version uint64, reason string) {
	r.Record.Step.Back = true
	r.Record = r.Record.Succeed(record.Applied{Hash: r.Hash, Commit: r.Commit, Created: r.Created(), Version: version, Outcome: outcome})
	if outcome != record.Superseded {
		r.Record.Hold = record.Hold{Hash: r.Hash, Version: version, Outcome: outcome, Reason: record.Brief(reason)}
	}
}

func (r *pacer) next() Step {
	r.memory.Watched = true
	if !r.back() {
		if version, reason := r.rollout.Failure(); reason != "" {
			r.turnBack(record.Failed, version, reason)
			r.warn("%s; every node returns to the old spec", reason)
		}
	}
	if r.back() && r.memory.Paced {
		// The run has had its try, and must not submit the spec again.
		r.follow(r.Record.Applied.Version)
	}
	return r.stepFor(r.rollout.Next())
}

func (r *pacer) stepFor(move pacing.Move) Step {
	r.memory.Refilled = r.rollout.Refilled
	r.warnings = append(r.warnings, r.rollout.Warnings...)
	r.warnOfUnseenChecks()
	switch move.Do {
	case pacing.Register:
		// An intent that is left from before would take this version for its result.
		r.Record.Intent, r.memory.Watched = record.Intent{}, true
		return Step{Do: Submit, Reason: move.Reason, Job: move.Job}
	case pacing.Arrive:
		return r.arrive()
	case pacing.Evaluate:
		return Step{Do: Evaluate, Reason: move.Reason}
	case pacing.MarkHealthy:
		return Step{Do: MarkHealthy, Reason: move.Reason, Allocs: move.Allocs}
	case pacing.FollowCanaries:
		return r.followDeployment(r.memory.Paced)
	case pacing.AwaitNodes:
		return wait(Progress, "%s", move.Reason).unless(r.command("abort") + " unwinds it")
	case pacing.AwaitScheduler:
		return wait(Scheduler, "the scheduler")
	case pacing.AwaitResume:
		return r.awaitResume(move.Reason)
	case pacing.Blocked:
		return finish(Blocked, "%s", move.Reason)
	case pacing.Failed:
		return finish(Failed, "%s", move.Reason)
	default:
		return finish(Errored, "%s", move.Reason)
	}
}

// arrive registers the real spec. It is the carried one, since Git may have moved on,
// or give another uuidv4().
func (r *pacer) arrive() Step {
	if r.back() {
		r.Record.Intent = record.Intent{}
		step := act(Submit, "registering the old spec again")
		step.Job = r.Old
		return step.then(followIt)
	}
	d := r.goal.Desired
	c := candidate{job: r.New, hash: r.Hash, commit: r.Commit, fromGit: d != nil && d.Hash == r.Hash}
	step := r.register(c, "every node runs the new spec; registering it as it is, which restarts nothing")
	if !r.ours() {
		r.memory.Sent = nil // the run's own spec is still to come
	}
	return step
}
