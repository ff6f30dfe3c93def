package decide

import (
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/spec"
)

// await waits for a job that this run depends on and does not cover.
func (p *pass) await() Step {
	observed := p.Record
	defer func() { p.Record = observed }()
	p.catchUp()
	switch diagnosis := p.Diagnose(p.goal.Settings.Canary); {
	case !p.live() && p.ranBefore() && p.Record.Applied.Outcome == record.Succeeded:
		return finish(Unchanged, "it has run")
	case !p.live() && p.held():
		return finish(Blocked, "%s", p.heldBecause())
	case !p.live() && (p.compare().Sync != Drift || p.goal.Settings.Drift != spec.DriftReport):
		return finish(Blocked, "its spec in Git is not applied; include it in this run")
	case diagnosis.Health == state.Healthy || diagnosis.Health == state.Complete:
		return finish(Unchanged, "%s", diagnosis.Health)
	case diagnosis.Health == state.Rolling || diagnosis.Health == state.Working:
		return wait(Gate, "%s", diagnosis.Cause)
	default:
		return finish(Blocked, "it is %s: %s", diagnosis.Health, diagnosis.Cause)
	}
}
