package decide

import (
	"github.com/jobctl/jobctl/internal/jobstate"
	"github.com/jobctl/jobctl/internal/ledger"
	"github.com/jobctl/jobctl/spec"
)

// await waits for a job that this run depends on and does not cover.
func (p *pass) await() Step {
	observed := p.Record
	defer func() { p.Record = observed }()
	p.settle()
	switch diagnosis := p.Diagnose(p.goal.Settings.Canary); {
	case !p.live() && p.ranBefore() && p.Record.Applied.Outcome == ledger.Succeeded:
		return finish(Unchanged, "it has run")
	case !p.live() && p.held():
		return finish(Blocked, "%s", p.heldBecause())
	case !p.live() && (p.compare().Sync != Drift || p.goal.Settings.Drift != spec.DriftReport):
		return finish(Blocked, "its spec in Git is not applied; include it in this run")
	case diagnosis.Health == jobstate.Healthy || diagnosis.Health == jobstate.Complete:
		return finish(Unchanged, "%s", diagnosis.Health)
	case diagnosis.Health == jobstate.Rolling || diagnosis.Health == jobstate.Working:
		return wait(Gate, "%s", diagnosis.Cause)
	default:
		return finish(Blocked, "it is %s: %s", diagnosis.Health, diagnosis.Cause)
	}
}
