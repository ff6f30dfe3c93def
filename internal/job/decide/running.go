package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/pacing"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// keepRunning gets the live spec running at its full count, and finishes when it is seen to.
func (p *pass) keepRunning() Step {
	if p.Kind() == state.System && p.memory.Watched {
		p.warnIfAny(pacing.Broken(p.State))
	}
	if step, needed := p.startDelayed(); needed {
		return step
	}
	if step, under := p.verifyLive(); under {
		return step
	}
	switch {
	case p.Kind().Parent():
		return p.done("registered")
	case p.Stopped():
		return p.done("stopped")
	case p.Kind().Finishes():
		return p.followRun()
	case p.Active() != nil:
		p.memory.Watched = true
		return p.followDeployment(p.live() || p.followsLive())
	case p.Tally() == (state.Tally{}) && p.Kind() == state.Service:
		return p.done("registered, with a count of 0")
	case p.Busy() && !p.deployed():
		return p.progress()
	case p.Whole() && p.Verdict() == record.Rejected && !p.mayRetry():
		return p.failed()
	case p.Whole() && (!p.FailureStands() || p.memory.Retried):
		return p.prove()
	case p.ExpiredInPause(p.Deployment()):
		return p.afterExpiredPause()
	case len(p.Misplaced()) > 0:
		return finish(Failed, "%s; take sticky and migrate out of its ephemeral_disk for the move, or name the old pool again", p.Explain("version "+p.number()+" does not run where it should"))
	case p.Failure() != "" && !p.memory.Retried:
		return p.afterFailure()
	case p.Failure() != "" && p.Kind() == state.Service:
		return p.failed()
	case len(p.With(state.Old)) > 0:
		p.memory.Watched = true
		return p.drive()
	}
	return p.heal()
}

// deployed reports whether the rollout is over, whatever evaluation is yet to be closed.
func (p *pass) deployed() bool {
	return state.Is(p.Deployment(), api.DeploymentStatusSuccessful) && p.Whole()
}

func (p *pass) progress() Step {
	step := wait(Progress, "%s", p.Progress()).unless(p.command("status") + " shows how it goes on")
	step.Cause = p.Explain("")
	return step
}

func (p *pass) done(what string) Step {
	outcome := Unchanged
	switch {
	case p.memory.Watched || p.memory.Retried:
		outcome = Succeeded
	case p.memory.Rung > 0:
		outcome = Healed
	}
	return finish(outcome, "version %d %s", p.Version(), what)
}

// dying reports whether news of a crash may still be on its way from a node.
func (p *pass) dying(patience time.Duration) bool {
	return p.SinceActivity < patience && len(p.With(state.Starting, state.Unhealthy)) > 0
}

func (p *pass) failed() Step {
	// A deployment learns of a crash before the task's events say what it was.
	if p.memory.Watched && len(p.With(state.Crashed)) == 0 && p.dying(state.Grace) {
		return p.progress()
	}
	cause := cmp.Or(p.Failure(), "its allocations failed")
	if !p.Whole() {
		cause += ", with " + p.Progress()
	}
	explained := p.Explain(cause)
	if replaced := p.TroubledIn(p.Version()); explained == cause && len(replaced) > 0 {
		explained += ": " + replaced[len(replaced)-1].Trouble().Summary
	}
	advice := "fix the cause, then run " + p.command("force")
	if p.earlier() != nil {
		advice += ", or go back with " + p.command("rollback")
	}
	return finish(Failed, "version %d failed: %s; %s", p.Version(), explained, advice)
}

func (p *pass) mayRetry() bool {
	return !p.memory.Retried && p.memory.Sent == nil && (p.forced() || p.goal.RetryFailed)
}

// afterFailure handles a live version whose rollout has failed.
func (p *pass) afterFailure() Step {
	t := p.Tally()
	switch {
	case p.mayRetry():
		return p.retry()
	case p.Kind() == state.System && !p.Open() && t.Old == 0 && t.Ready > 0 && len(p.Missing()) > 0:
		// The spec works on some nodes, so the others are still worth a heal.
		return p.heal()
	}
	return p.failed()
}

// afterExpiredPause goes on with a rollout that nothing was wrong with. The run that has
// waited out the pause does not overrule the person who asked for it.
func (p *pass) afterExpiredPause() Step {
	if p.memory.Watched || p.memory.Retried {
		return expiredInPause(p.Version())
	}
	return p.retry()
}

func expiredInPause(version uint64) Step {
	return finish(Blocked, "Nomad failed the deployment of version %d, since its progress deadline passed while it was paused; the spec is not held, and the same command rolls it out again", version)
}

// drive follows a rollout that has no deployment, and pushes it on where Nomad does not.
func (p *pass) drive() Step {
	switch unproven := p.unproven(); {
	case len(p.fresh(state.Crashed, state.Unhealthy)) > 0 && p.mayRetry():
		return p.retry()
	case len(p.fresh(state.Crashed, state.Unhealthy)) > 0:
		return p.failed()
	case len(unproven) > 0:
		return p.awaitHealth(unproven)
	case p.NextBatch() || len(p.ShuttingDown()) > 0:
		// Even a node that lacks the job has to wait: an evaluation would move others too.
		return p.progress()
	case p.memory.Driven > p.LastPlaced():
		if p.SinceActivity < state.Grace {
			return p.progress()
		}
		return p.afterStanding()
	}
	p.memory.Driven = p.LastPlaced() + 1
	return act(Evaluate, "moving the next batch, since Nomad has left the rollout standing with %s", p.Progress())
}

// fresh returns the allocations in these roles that came after the run's retry.
func (p *pass) fresh(roles ...state.Role) []health.Alloc {
	return slices.DeleteFunc(p.With(roles...), func(a health.Alloc) bool { return a.CreateIndex <= p.memory.Since })
}

// followRun follows a batch job to its result.
func (p *pass) followRun() Step {
	switch d := p.Diagnose(""); d.Health {
	case state.Complete:
		return p.done("is complete")
	case state.Failed:
		return finish(Failed, "version %d: %s; fix the cause, then run it again with %s", p.Version(), d.Cause, p.command("force"))
	}
	p.memory.Watched = true
	if p.forced() && p.Kind() == state.Batch && !p.memory.Unlocked && slices.ContainsFunc(p.With(state.Crashed), p.predatesRun) {
		p.memory.Unlocked = true
		return act(Reschedule, "rescheduling what has failed, without its delay").then("following the run to its result")
	}
	if len(p.Placement()) > 0 && len(p.With(state.Starting)) == 0 && !p.Busy() && p.waitedForRoom() {
		return finish(Exhausted, "%s; Nomad runs it as soon as it can", p.Explain("version "+p.number()+" has "+p.Progress()))
	}
	return p.progress()
}
