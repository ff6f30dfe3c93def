package decide

import (
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/words"
)

// A promotion is what is to become of a deployment's canaries.
type promotion int

const (
	notYet promotion = iota // they are not ready, or Nomad is about to promote them
	promoteNow
	needsPerson
	refused // one is unwell, although Nomad would promote it
)

// promotion is the one place that decides it. asked says that a person has asked for it, and
// revert that the canaries are the way back to a spec that worked, which no other group holds up.
func (p *pass) promotion(c state.Canaries, asked, revert bool) promotion {
	switch {
	case p.goal.Unverified, revert && c.AllHealthy() && !c.Rejected:
		return promoteNow
	case c.Unwell != "":
		return refused
	case !c.Ready() || p.Unverified():
		return notYet
	case asked:
		return promoteNow
	case !c.Automatic(p.goal.Settings.Canary):
		return needsPerson
	case c.Auto && p.SinceActivity < state.Grace:
		return notYet
	}
	return promoteNow
}

func (p *pass) promoteCanaries(c state.Canaries) Step {
	p.warnOfUnseenChecks()
	what := words.Count(c.Healthy, "healthy canary", "healthy canaries")
	switch {
	case p.goal.Unverified && !c.Ready():
		return act(PromoteCanaries, "promoting version %d unverified, with %s", p.Version(), p.Explain(p.Progress()))
	case p.Verdict() == record.Passed:
		return act(PromoteCanaries, "promoting %s of version %d, which passed its verification", what, p.Version())
	case c.Auto && p.SinceActivity >= state.Grace:
		return act(PromoteCanaries, "promoting %s that auto_promote has left standing, of version %d", what, p.Version())
	}
	return act(PromoteCanaries, "promoting %s of version %d", what, p.Version())
}

// refusePromotion leaves the deployment as it is, since a check may pass again.
func (p *pass) refusePromotion(c state.Canaries) Step {
	return finish(Blocked, "version %d is not promoted, since %s; drop it with %s, or promote all the same with %s",
		p.Version(), c.Unwell, p.command("abort"), p.command("promote --unverified"))
}

func (p *pass) awaitPromotion() Step {
	p.warnOfUnseenChecks()
	ask := "promote with " + p.command("promote") + ", or drop them with " + p.command("abort")
	progress := p.Progress() + p.verified()
	if p.goal.WaitPromotion {
		return wait(Promotion, "version %d has %s; %s", p.Version(), progress, ask).unless(ask)
	}
	return finish(AwaitingPromotion, "version %d has %s; %s", p.Version(), progress, ask)
}

// promote is the command.
func (p *pass) promote() Step {
	observed := p.Record
	p.catchUp()
	p.noteLateVerification()
	overrides := (p.Unverified() || p.Canaries().Rejected) && p.goal.Unverified
	step := p.promoteVersion()
	// Promoting needs no right to the ledger, unless it overrides a verification.
	if overrides && (step.Do == PromoteCanaries || step.Outcome == Succeeded) {
		p.endVerification(record.Skipped)
	} else {
		p.Record = observed
	}
	return step
}

func (p *pass) promoteVersion() Step {
	c, unverified := p.Canaries(), p.Unverified() && p.Failure() == ""
	switch {
	case p.memory.Begun:
		return finish(Succeeded, "version %d is promoted, and Nomad rolls out the rest", p.Version())
	case p.Job == nil:
		return noSuchJob()
	case unverified && !p.goal.Unverified:
		return finish(Blocked, "version %d is not verified yet; %s", p.Version(), p.verifyOrOverride())
	case unverified && c.Wanted == 0:
		return finish(Succeeded, "version %d is accepted without its verification", p.Version())
	case c.Wanted == 0 && p.promoted():
		return finish(Unchanged, "version %d is already promoted", p.Version())
	case c.Wanted == 0:
		return finish(Errored, "there are no canaries to promote: the job is %s", p.summary())
	case p.Paused():
		return finish(Blocked, "its deployment is paused; run %s first", p.command("resume"))
	case c.Crashed:
		return finish(Blocked, "%s; retry with %s", p.Explain("a canary has crashed"), p.command("force"))
	}
	switch decision := p.promotion(c, true, false); {
	case decision == promoteNow:
		p.memory.Begun = true
		return p.promoteCanaries(c)
	case decision == refused:
		return p.refusePromotion(c)
	case c.AllHealthy():
		return finish(Blocked, "version %d has %s; try again when it is, or promote all the same with %s", p.Version(), p.Explain(p.Progress()), p.command("promote --unverified"))
	}
	return finish(Blocked, "only %s; try again when they are, or let `jobctl apply --promote` wait for them", p.Explain(p.Progress()))
}

func (p *pass) promoted() bool {
	if d := p.Deployment(); d != nil {
		for _, group := range d.TaskGroups {
			if group != nil && group.Promoted {
				return p.Failure() == ""
			}
		}
	}
	return false
}
