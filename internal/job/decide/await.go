package decide

import (
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/spec"
)

// AsDependency tells how a job is doing for those that depend on it. Its health only
// counts if it runs its spec in Git; otherwise notApplied says why it does not.
func AsDependency(observed *state.State, goal Goal) (diagnosis state.Diagnosis, notApplied string) {
	s := *observed
	p := &pass{State: &s, goal: goal}
	p.catchUp()
	switch {
	case p.live():
	case p.ranBefore() && p.Record.Applied.Outcome == record.Succeeded:
		return state.Diagnosis{Health: state.Complete}, ""
	case p.held():
		notApplied = p.heldBecause()
	case p.compare().Sync != Drift || goal.Settings.Drift != spec.DriftReport:
		notApplied = "its spec in Git is not applied; include it in this run"
	}
	return p.Diagnose(goal.Settings.Canary), notApplied
}
