package decide

import (
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// compare tells "Git changed" from "someone changed the cluster".
func (p *pass) compare() Verdict {
	d, applied := p.goal.Desired, p.Record.Applied
	action := Update
	if p.Job == nil {
		action = Create
	}
	switch {
	case p.live():
		return Verdict{Action: None, Sync: Synced, Reason: "no change"}
	case p.held() && !p.goal.RetryFailed:
		return Verdict{Action: Hold, Sync: Held, Reason: p.heldBecause() + "; " + p.askAgain()}
	case p.held():
		return Verdict{Action: action, Sync: Held, Reason: "trying the held spec again"}
	case applied.Hash == d.Hash && applied.Outcome != record.Superseded && applied.Outcome != record.Failed:
		return Verdict{Action: action, Sync: Drift, Reason: p.drift()}
	case p.Job == nil && applied.Hash != "":
		return Verdict{Action: Create, Sync: Changed, Reason: p.whatChanged() + ", and Nomad no longer has the job"}
	case p.Job == nil:
		return Verdict{Action: Create, Sync: New, Reason: "new job"}
	case applied.Outcome == record.Pruned:
		return Verdict{Action: Update, Sync: New, Reason: "back in Git"}
	case applied.Hash == "":
		return Verdict{Action: Update, Sync: Changed, Reason: "the running job differs from the spec"}
	}
	if !p.Applied() && p.Record.Hold.Outcome == "" && !p.Returned(applied.Version+1) && p.Record.Step.Kind == "" {
		p.warn("the job was also changed in Nomad since it was last applied; that change is overwritten")
	}
	return Verdict{Action: Update, Sync: Changed, Reason: p.whatChanged()}
}

// whatChanged blames Git only where the caller's variables are not as likely.
func (p *pass) whatChanged() string {
	switch {
	case p.goal.Clean && p.Record.Applied.Commit == p.goal.Commit.ID && p.Record.Applied.Hash != p.goal.Desired.Hash:
		return "the spec changed outside Git, as by --var"
	case p.goal.GivenVars:
		return "the spec or its variables changed"
	}
	return "the spec changed in Git"
}

func (p *pass) drift() string {
	switch {
	case p.Job == nil:
		return "purged from Nomad"
	case p.Stopped():
		return "stopped in Nomad"
	case p.goal.Desired.Matches[p.Version()]:
		return "scaled in Nomad"
	}
	return "edited in Nomad"
}

// asHeal shows in the verdict what is done to a job whose spec is unchanged.
func (p *pass) asHeal(step Step) Step {
	if p.verdict.Action != None {
		return step
	}
	switch diagnosis := p.Diagnose(p.goal.Settings.Canary); {
	case step.Outcome == Failed:
		p.verdict = Verdict{Action: Hold, Sync: p.verdict.Sync, Reason: step.Reason}
	case diagnosis.Health == state.Degraded || diagnosis.Health == state.Stalled || (diagnosis.Health == state.Failed && step.Do.Writes()):
		p.verdict = Verdict{Action: Heal, Sync: p.verdict.Sync, Reason: diagnosis.Cause}
	case step.Do.Writes():
		p.verdict = Verdict{Action: Heal, Sync: p.verdict.Sync, Reason: step.Reason}
	}
	return step
}
