package decide

import (
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

func (p *pass) followDeployment() Step {
	c := p.Canaries()
	automatic := c.Automatic(p.goal.Settings.Canary)
	ours := p.Record.Step.Kind == record.Revert
	inGit := p.live() || (p.memory.Paced && state.Temporary(p.Job)) || p.memory.Following && p.SpecOf(p.memory.Version) == p.Spec()
	asked := (p.goal.Promote && inGit) || (automatic && !c.Auto)
	switch {
	case p.Paused() && p.forced() && !p.memory.Begun:
		return finish(Blocked, "its deployment is paused; go on with %s", p.command("resume"))
	case p.Paused():
		return wait(Person, "the paused deployment of version %d (%s)", p.Version(), p.Progress()).unless(p.command("resume") + " lets it go on")
	case c.Crashed:
		return p.afterCanaryCrash()
	case c.Unwell != "":
		return p.refusePromotion(c)
	case (c.AllHealthy() && ours) || (c.Ready() && asked):
		p.warnOfUnseenChecks()
		return act(PromoteCanaries, "promoting %s", words.Count(c.Healthy, "healthy canary", "healthy canaries"))
	case c.Ready() && automatic && p.SinceActivity >= state.Grace:
		p.warnOfUnseenChecks()
		return act(PromoteCanaries, "promoting %s that auto_promote has left standing", words.Count(c.Healthy, "healthy canary", "healthy canaries"))
	case c.Ready() && !automatic:
		return p.awaitPromotion()
	}
	if step, needed := p.unstick(); needed {
		return step
	}
	return p.progress()
}

// refusePromotion leaves the deployment as it is, since a check may pass again.
func (p *pass) refusePromotion(c state.Canaries) Step {
	return finish(Blocked, "version %d is not promoted, since a canary is no longer healthy: %s; drop it with %s, or promote all the same with %s",
		p.Version(), c.Unwell, p.command("abort"), p.command("promote --unverified"))
}

func (p *pass) awaitPromotion() Step {
	p.warnOfUnseenChecks()
	ask := "promote with " + p.command("promote") + ", or drop them with " + p.command("abort")
	if p.goal.WaitPromotion {
		return wait(Promotion, "version %d has %s; %s", p.Version(), p.Progress(), ask).unless(ask)
	}
	return finish(AwaitingPromotion, "version %d has %s; %s", p.Version(), p.Progress(), ask)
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
	case stuck && p.waitedForRoom():
		return finish(Exhausted, "%s; Nomad places the rest as soon as it can", p.Explain("version "+p.number()+" has "+p.Progress())), true
	}
	return Step{}, false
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
