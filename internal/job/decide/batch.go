package decide

import (
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// ranBefore reports whether this batch spec has had its run. Any new version, even
// one that only undoes a hand edit, would run it again.
func (p *pass) ranBefore() bool {
	d := p.goal.Desired
	return state.KindOf(d.Job).Finishes() && p.Record.Applied.Hash == d.Hash && !p.held()
}

func (p *pass) staysFinished() Step {
	p.endRenewal()
	if p.Record.Applied.Outcome == record.Succeeded {
		p.verdict = Verdict{Action: None, Sync: Synced, Reason: "it has run"}
		return finish(Unchanged, "it has run")
	}
	step := finish(Blocked, "it was started, and %s before its result was seen; run it again with %s", p.fate(), p.command("force"))
	p.verdict = Verdict{Action: Hold, Sync: Held, Reason: step.Reason}
	return step
}

func (p *pass) fate() string {
	if p.Job == nil {
		return "was garbage-collected or purged"
	}
	return "was " + p.drift()
}
