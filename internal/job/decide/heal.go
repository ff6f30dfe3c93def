package decide

import (
	"slices"
	"time"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
)

// shutdownPatience is well above the 30 s that a client gives a task to exit by default.
const shutdownPatience = 5 * time.Minute

// healLive does what an apply would if Git had the live spec. Unlike a force, it tries
// nothing again that has failed or finished.
func (p *pass) healLive() Step {
	if step, refused := p.refuse(); refused {
		return step
	}
	p.catchUp()
	if step, under := p.resume(); under {
		return step
	}
	if p.Job == nil || p.Stopped() || p.Kind().Finishes() {
		return finish(Unchanged, "there is nothing to heal")
	}
	return p.conclude(p.keepRunning())
}

// heal brings back the allocations that a job lacks, one rung at a time. Each rung is
// verified before the next: its allocations have to start and stay up.
func (p *pass) heal() Step {
	crashed := p.fresh(state.Crashed, state.Unhealthy)
	// Only a rollout that has just placed its allocations is failed by their crash.
	onTrial := p.Open() || (p.memory.Retried && p.Kind() == state.System)
	t, unproven := p.Tally(), p.unproven()
	// One allocation that keeps restarting must not keep the others from being placed.
	recent := slices.ContainsFunc(unproven, func(a health.Alloc) bool { return !a.Overdue() })
	switch {
	case p.untried(), onTrial && len(crashed) > 0 && p.mayRetry():
		return p.retry()
	case onTrial && len(crashed) > 0:
		return p.failed()
	case t.Starting > 0 && (p.Open() || t.Ready+t.Starting >= t.Desired):
		return p.awaitHealth(unproven)
	case p.memory.Rung > 0 && recent, p.memory.Restarted && len(p.ShuttingDown()) > 0:
		return p.progress()
	case len(p.ShuttingDown()) > 0 && len(p.Placement()) > 0 && p.SinceChange < shutdownPatience:
		// What is shutting down still has its ports and memory.
		return p.progress()
	case p.Nowhere() && p.Expected != nil:
		return finish(Exhausted, "%s", p.Explain(p.Shortage()))
	case p.Open() && p.Kind() == state.Service && len(p.Placement()) > 0 && !p.waitedForRoom():
		return p.progress()
	}
	step := p.rung()
	if step.Do.Writes() {
		p.memory.Rung++
		step.Healing = true
	}
	return step
}

func (p *pass) rung() Step {
	shortage := p.Shortage()
	switch rung := p.memory.Rung; {
	case p.mayRetry() && p.Kind() == state.Service && (rung >= 2 || len(p.locked()) > 0):
		return p.retry()
	case rung == 0:
		return act(Evaluate, "%s; evaluating the job", shortage).then("if that is not enough, forcing a reschedule", "if that is not enough, submitting the live spec again")
	case len(p.SilentNodes()) > 0 && len(p.With(state.Crashed)) == 0:
		return finish(Exhausted, "%s; its tasks may still run there; bring the node back, or let another one take the job", p.Explain(shortage))
	case rung == 1:
		return act(Reschedule, "%s; forcing a reschedule", shortage)
	case rung == 2 && !p.memory.Retried && p.Failure() == "":
		step := act(Submit, "%s; submitting the live spec again", shortage)
		step.Job = p.Job
		return step
	}
	advice := "fix the cause, then run " + p.command("force")
	if len(p.locked()) > 0 && !p.memory.Retried {
		advice = "its reschedule block allows no more attempts, which " + p.command("force") + " overrides"
	}
	return finish(Exhausted, "healing did not help: %s; %s", p.Explain(shortage), advice)
}
