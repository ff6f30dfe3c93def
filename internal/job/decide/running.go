package decide

import (
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/words"
)

// keepRunning gets the live spec running at its full count, and finishes when it is seen to.
func (p *pass) keepRunning() Step {
	p.checkPace()
	switch {
	case p.Kind().Parent():
		return p.done("registered")
	case p.Stopped():
		return p.done("stopped")
	case p.Kind().Finishes():
		return p.followRun()
	case p.Active() != nil:
		p.memory.Watched = true
		return p.followDeployment()
	case p.Tally() == (state.Tally{}) && p.Kind() == state.Service:
		return p.done("registered, with a count of 0")
	case p.Busy() && !p.deployed():
		return p.progress()
	case p.Whole():
		return p.verify()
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

// open reports whether the live version is a rollout that has yet to prove itself.
func (p *pass) open() bool { return p.Applied() && p.Record.Applied.Outcome == record.Open }

// verify makes sure that allocations which no deployment has judged stay up.
func (p *pass) verify() Step {
	onTrial := p.open() || p.Failure() != "" || p.memory.Watched || p.memory.Retried || p.memory.Rung > 0
	if shaky := p.shaky(); onTrial && len(shaky) > 0 {
		return p.awaitSteady(shaky)
	}
	if unmatched := p.Unmatched(); len(unmatched) > 0 {
		p.warn("no node matches group %s", words.List(unmatched))
	}
	return p.done("is healthy: " + words.Count(p.Tally().Ready, "allocation", "allocations"))
}

// shaky returns the allocations that are starting, or have not been up for long.
func (p *pass) shaky() []health.Alloc {
	return slices.DeleteFunc(p.With(state.Starting, state.Ready), func(a health.Alloc) bool {
		return p.Role(a) == state.Ready && a.Steady()
	})
}

func (p *pass) awaitSteady(shaky []health.Alloc) Step {
	// One that has run for long and is between two restarts gets a minute to come back.
	late := func(a health.Alloc) bool {
		return a.Overdue() && p.Role(a) == state.Starting && (p.open() || a.Restarts() != 1 || p.SinceActivity > time.Minute)
	}
	if !slices.ContainsFunc(shaky, late) {
		return p.progress()
	}
	if p.open() {
		return finish(Failed, "%s; %s", p.Explain("version "+p.number()+" did not get healthy within its healthy_deadline"), p.askAgain())
	}
	return finish(Exhausted, "%s; Nomad keeps trying", p.Explain(p.Shortage()))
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
	cause := p.Failure()
	if cause == "" {
		cause = "its allocations failed"
	}
	advice := "fix the cause, then run " + p.command("force")
	if p.earlier() != nil {
		advice += ", or go back with " + p.command("rollback")
	}
	return finish(Failed, "version %d failed: %s; %s", p.Version(), p.Explain(cause+", with "+p.Progress()), advice)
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
	case p.Kind() == state.System && !p.open() && t.Old == 0 && t.Ready > 0 && len(p.Missing()) > 0:
		// The spec works on some nodes, so the others are still worth a heal.
		return p.heal()
	}
	return p.failed()
}

// drive follows a rollout that has no deployment, and pushes it on where Nomad does not.
func (p *pass) drive() Step {
	switch shaky := p.shaky(); {
	case len(p.fresh(state.Crashed, state.Unhealthy)) > 0 && p.mayRetry():
		return p.retry()
	case len(p.fresh(state.Crashed, state.Unhealthy)) > 0:
		return p.failed()
	case len(shaky) > 0:
		return p.awaitSteady(shaky)
	case p.NextBatch() || len(p.With(state.Stopping)) > 0:
		// Even a node that lacks the job has to wait: an evaluation would move others too.
		return p.progress()
	case p.memory.Driven > p.LastPlaced():
		if p.SinceActivity < state.Grace {
			return p.progress()
		}
		advice := "fix the cause"
		if d := p.staleDeployment(); d != nil && p.Kind() == state.System && d.JobVersion != p.Version() {
			advice = inTheWay(d)
		}
		return finish(Exhausted, "%s; %s, then run this again", p.Explain("the rollout of version "+p.number()+" does not move, with "+p.Progress()), advice)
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
	if len(p.Placement()) > 0 && len(p.With(state.Starting)) == 0 && !p.Busy() && p.waitedForRoom() {
		return finish(Exhausted, "%s; Nomad runs it as soon as it can", p.Explain("version "+p.number()+" has "+p.Progress()))
	}
	return p.progress()
}
