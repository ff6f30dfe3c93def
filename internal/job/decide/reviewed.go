package decide

import (
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// Reviewed is a job as a plan showed it: its live version and JobModifyIndex, and the hash
// of the spec to apply.
type Reviewed struct {
	Version, Index uint64
	Hash           string
}

// Outdated reports whether someone has changed the job since. The versions that come on the
// way to the reviewed spec are no such change: the stages of a strictly paced rollout, a
// retry, and the revert of a rollout that failed or was superseded.
func (r Reviewed) Outdated(s *state.State) bool {
	switch {
	case s.Index() == r.Index:
		return false
	case s.Job == nil || s.Stopped() || s.Created() > r.Index:
		return true
	case r.expectsStage(s.Job):
		return false
	}
	previous, current := s.Stored(s.Version()-1), CurrentRecord(s, nil)
	steered := current.Hold.Outcome == record.Aborted || current.Hold.Outcome == record.RolledBack
	switch {
	case previous == nil || (steered && current.Hold.Version >= r.Version):
		return true
	case r.expectsStage(previous.Job):
		return !current.Step.Back && current.Applied.Version != s.Version()
	case !s.Returned(r.Version + 1):
		return true
	case current.Step.Kind == record.Retry:
		return false
	case previous.Spec == s.Spec():
		return true // a scale
	}
	reverting := current.Step.Kind == record.Revert && current.Step.From == previous.Number
	return !reverting && !state.Is(s.DeploymentOf(previous.Number), api.DeploymentStatusFailed)
}

// expectsStage reports whether a job is a stage of the strictly paced rollout of the reviewed
// spec, or of one that was under way at the review.
func (r Reviewed) expectsStage(job *api.Job) bool {
	if !state.Temporary(job) {
		return false
	}
	stage, err := state.StageOf(job)
	return err == nil && (stage.Hash == r.Hash || stage.From < r.Version)
}
