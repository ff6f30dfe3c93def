package decide

import (
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// followDeployment follows the live version's deployment. own says that it is of the spec
// that the run was asked for.
func (p *pass) followDeployment(own bool) Step {
	c := p.Canaries()
	switch {
	case p.Paused() && p.forced() && !p.memory.Begun:
		return finish(Blocked, "its deployment is paused; go on with %s", p.command("resume"))
	case p.Paused():
		return p.awaitResume(p.Progress())
	case c.Crashed:
		return p.afterCanaryCrash()
	}
	switch p.promotion(c, own && p.goal.Promote, p.Record.Step.Kind == record.Revert) {
	case promoteNow:
		return p.promoteCanaries(c)
	case refused:
		return p.refusePromotion(c)
	case needsPerson:
		return p.awaitPromotion()
	case notYet:
	}
	if step, needed := p.unstick(); needed {
		return step
	}
	return p.progress()
}

func (p *pass) awaitResume(progress string) Step {
	p.warnIfAny(p.PauseDeadline())
	return wait(Person, "the paused deployment of version %d (%s)", p.Version(), progress).unless(p.command("resume") + " lets it go on")
}

// followsLive reports whether the live spec is the one that the run has been following.
func (p *pass) followsLive() bool {
	return p.memory.Following && p.memory.Created == p.Created() && p.SpecOf(p.memory.Version) == p.Spec()
}

// unstick handles an active deployment that is getting nowhere.
func (p *pass) unstick() (Step, bool) {
	crashed := p.With(state.Crashed)
	stuck := len(p.Placement()) > 0 && len(p.With(state.Starting)) == 0 && !p.Busy()
	switch {
	case p.Overcounted() && !p.memory.Retried, p.mayRetry() && p.Kind() == state.Service && len(p.locked()) > 0:
		return p.retry(), true
	case p.mayRetry() && p.memory.Rung == 0 && len(crashed) > 0 && !p.memory.Begun:
		p.memory.Rung = 1
		return act(Reschedule, "rescheduling %s now", words.Count(len(crashed), "failed allocation", "failed allocations")), true
	case p.mayPlaceCanary():
		return p.placeCanary(), true
	case stuck && p.waitedForRoom():
		return finish(Exhausted, "%s; Nomad places the rest as soon as it can", p.Explain("version "+p.number()+" has "+p.Progress())), true
	}
	return Step{}, false
}

// mayPlaceCanary allows one evaluation for each time that Nomad has placed something.
func (p *pass) mayPlaceCanary() bool { return p.memory.Driven <= p.LastPlaced() && p.CanaryForgotten() }

func (p *pass) placeCanary() Step {
	p.memory.Driven = p.LastPlaced() + 1
	return act(Evaluate, "evaluating the job, since Nomad has not replaced a missing canary of version %d", p.Version())
}

func (p *pass) waitedForRoom() bool { return p.SinceChange > p.placementPatience() }

// placementPatience is how long to wait for room. A cluster may grow, so a rollout
// gets its progress deadline; a person who forces a job wants the answer now.
func (p *pass) placementPatience() time.Duration {
	if p.forced() {
		return state.Grace
	}
	patience := 10 * time.Minute
	for _, g := range p.Job.TaskGroups {
		if g.Update != nil && ptr.Value(g.Update.ProgressDeadline) > 0 {
			patience = *g.Update.ProgressDeadline
		}
	}
	// Nomad's own verdict comes first where it gives one.
	return patience + 2*state.Grace
}

func (p *pass) afterCanaryCrash() Step {
	applied := &p.Record.Applied
	if p.memory.Retried || p.Record.Step.Kind == record.Revert || (p.Applied() && applied.Retried && !p.forced()) {
		return act(FailDeployment, "failing the deployment of version %d: %s", p.Version(), p.Explain("a canary crashed again"))
	}
	return p.retry()
}
