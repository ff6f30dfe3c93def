package policy

import (
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// NeedsSlot reports whether a step starts a rollout that --parallel bounds. Bringing back
// what is missing does not, be it one allocation or a job that someone has stopped.
func NeedsSlot(command decide.Command, s *state.State, step decide.Step) bool {
	kind := s.Kind()
	if step.Job != nil {
		kind = state.KindOf(step.Job)
	}
	bounded := command == decide.Apply || command == decide.Force || command == decide.Replace
	restores := step.Verdict.Sync == decide.Drift && (s.Job == nil || s.Stopped())
	switch {
	case !bounded || !step.Do.Writes() || !kind.Rolls():
		return false
	case step.Healing || restores:
		return false
	case len(s.With(state.Old)) > 0:
		return true
	}
	// The versions that a retry registers restart nothing.
	return (step.Do == decide.Submit || step.Do == decide.Revert) && step.Record.Step.Kind != record.Retry
}

// KeepsSlot reports whether a rollout that has started is replacing allocations during a
// step. It is not while it waits for another rollout, for a person or for room.
func KeepsSlot(s *state.State, step decide.Step) bool {
	switch {
	case step.Do != decide.Wait:
		return step.Do.Writes()
	case step.For == decide.Progress:
		return !waitsForRoom(s)
	case step.For == decide.Verification:
		return s.Active() != nil // the rest is replaced as soon as the canaries have passed
	}
	return step.For == decide.Scheduler
}

func waitsForRoom(s *state.State) bool {
	return len(s.With(state.Starting, state.Stopping)) == 0 && len(s.Placement()) > 0
}
