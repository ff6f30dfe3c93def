package decide

import (
	"fmt"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

// A pacer is a pass over a strictly paced rollout. Such a rollout registers temporary
// jobs, each carrying its stage, and ends by registering the new spec or the old one.
type pacer struct {
	*pass
	state.Stage
	rate rate
}

func (p *pass) pacer(st state.Stage) *pacer { return &pacer{p, st, rateOf(st.New, st.Groups)} }

// pace takes over the submission of a system job whose pacing is strict.
func (p *pass) pace(c candidate, reason string) (Step, bool) {
	p.warnOfNativePace(c)
	groups := p.disturbed(c)
	if len(groups) == 0 || p.goal.Settings.Pacing != spec.PacingStrict {
		return Step{}, false
	}
	st := state.Stage{New: c.job, Hash: c.hash, Commit: c.commit, From: p.Version(), Groups: groups}
	var obstacle string
	if st.Technique, obstacle = techniqueFor(p.Servers); obstacle == "" {
		obstacle = "Nomad no longer keeps the version that runs, so there would be no way back; let the live one roll out with " + p.command("force")
		if old := p.running(); old != nil {
			st.Old = p.fromLive(old).job
			obstacle = p.unpaceable(st)
		}
	}
	if obstacle != "" {
		step := finish(Blocked, "nothing is changed, since the pace cannot be kept strictly: %s, or %s", obstacle, goNative)
		p.verdict.Action, p.verdict.Reason = Hold, step.Reason
		return step, true
	}
	if c.fromGit {
		p.Record = p.goal.Cover(p.Record, p.goal.Desired.File)
	}
	p.Record.Step, p.memory.Paced = record.Pacing(p.Created(), p.Version()), true
	r := p.pacer(st)
	p.verdict.Duration = r.remaining()
	step := r.start()
	if step.Do == Submit {
		step.Reason = fmt.Sprintf("%s; rolling out %s: %s", reason, r.rate, step.Reason)
	}
	return step.then("move the other nodes, which takes at least "+words.Duration(p.verdict.Duration), "register the real spec, which restarts nothing"), true
}

// catchUpPace notes a temporary job whose step the record has lost.
func (p *pass) catchUpPace() {
	if step := p.Record.Step; state.Temporary(p.Job) && !p.Stopped() && (step.Kind != record.Pace || step.Created != p.Created()) {
		p.Record.Step = record.Pacing(p.Created(), p.Version())
	}
}

// resumePace goes on with a strictly paced rollout, whatever the settings now say.
func (p *pass) resumePace() (Step, bool) {
	if !state.Temporary(p.Job) || p.Stopped() {
		p.endPace()
		return Step{}, false
	}
	st, err := state.StageOf(p.Job)
	p.verdict = Verdict{Action: Update, Sync: Changed, Reason: p.Diagnose("").Cause}
	if d := p.goal.Desired; p.goal.Command == Apply && p.goal.AllowMixed && !p.held() && d.Hash != st.Hash {
		p.warn("--allow-mixed drops the unfinished strict rollout, so every node may restart at once")
		return Step{}, false
	}
	if err != nil {
		return finish(Errored, "its strictly paced rollout cannot go on: %v; submit the spec in Git over it with --allow-mixed", err), true
	}
	r := p.pacer(st)
	r.reconsider()
	step := r.next()
	if !p.Record.Step.Unwinding() {
		p.verdict.Duration = r.remaining()
	} else if p.held() {
		p.verdict.Sync = Held
	}
	if d := p.goal.Desired; !r.ours() && d != nil && !p.held() && !r.isOld(d.Job) {
		p.allowFor(d.Job)
	}
	return step, true
}

// endPace hands the job back to the rest of the engine once it is a real spec again.
func (p *pass) endPace() {
	step := p.Record.Step
	p.Record.Step = record.Step{}
	switch {
	case p.Job == nil || p.Stopped() || p.Version() == step.From:
	case step.Back:
		// Any run promotes the canaries of a revert, and an abort knows that it has begun.
		p.Record.Step = record.Step{Kind: record.Revert, Created: p.Created(), From: p.Record.Applied.Version, To: p.Version()}
	case p.forced():
		p.Record.Step = record.Step{Kind: record.Renew, Created: p.Created(), From: step.From}
	}
}

// abortPace unwinds a strictly paced rollout.
func (p *pass) abortPace() Step {
	if !state.Temporary(p.Job) || p.Stopped() {
		p.memory.Begun = p.memory.Begun || p.Record.Step.Back
		p.endPace()
		return p.goBack()
	}
	st, err := state.StageOf(p.Job)
	switch {
	case err != nil:
		return finish(Errored, "its strictly paced rollout cannot be unwound: %v; submit the spec in Git over it with `jobctl apply --allow-mixed`", err)
	case p.goal.To != nil:
		return finish(Blocked, "its strictly paced rollout is unfinished; run %s first", p.command("abort"))
	}
	r := p.pacer(st)
	p.memory.Begun = true
	if !r.back() {
		r.turnBack(record.Aborted, p.Version(), "aborted by "+p.goal.By)
	}
	return r.next()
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

func (r *pacer) start() Step {
	if r.Technique == state.Fence {
		return r.vacate(r.unmoved())
	}
	return r.deploy()
}

func (r *pacer) next() Step {
	r.memory.Watched = true
	if version, reason := r.failure(); reason != "" && !r.back() {
		r.turnBack(record.Failed, version, reason)
		r.warn("%s; every node returns to the old spec", reason)
	}
	if r.back() && r.memory.Paced {
		// The run has had its try, and must not submit the spec again.
		r.follow(r.Record.Applied.Version)
	}
	if r.Technique == state.Fence {
		return r.nextFence()
	}
	return r.nextDeployment()
}

// stage registers a temporary job.
func (r *pacer) stage(job *api.Job, format string, args ...any) Step {
	carrier, err := r.Carrier()
	if err != nil {
		return finish(Errored, "%v", err)
	}
	job.Constraints = append(job.Constraints, carrier)
	// An intent that is left from before would take this version for its result.
	r.Record.Intent, r.memory.Watched = record.Intent{}, true
	step := act(Submit, format, args...)
	step.Job = job
	return step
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

func (r *pacer) waitFor(format string, args ...any) Step {
	return wait(Progress, "%s; %s", r.PacedProgress(r.Stage), fmt.Sprintf(format, args...)).unless(r.command("abort") + " unwinds it")
}

func (r *pacer) names(ids []string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = r.NodeName(id)
	}
	return words.List(names)
}
