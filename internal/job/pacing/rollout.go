package pacing

import (
	"fmt"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/words"
)

// A Rollout is a strictly paced rollout at one look. Its record's step says which way it goes.
type Rollout struct {
	*state.State
	state.Stage
	// Refilled is the index of the stage that the run has last had evaluated.
	Refilled uint64
	// Warnings gathers what a person should know of the moves.
	Warnings []string

	rate rate
}

// At returns the rollout at a stage.
func At(s *state.State, stage state.Stage) *Rollout {
	return &Rollout{State: s, Stage: stage, rate: rateOf(stage.New, stage.Groups)}
}

// A Move is what a rollout needs next.
type Move struct {
	Do     Action
	Reason string
	// Job is the temporary job to register, and Allocs are those to mark healthy.
	Job    *api.Job
	Allocs []string
}

// An Action is the kind of a move.
type Action int

// The actions.
const (
	Register Action = iota // the next stage
	Arrive                 // register the real spec
	Evaluate
	MarkHealthy
	FollowCanaries // as in any other deployment
	AwaitNodes
	AwaitScheduler
	AwaitResume
	Blocked
	Failed
	Errored
)

// Pace puts the rollout's pace into words.
func (r *Rollout) Pace() string { return r.rate.String() }

// Start returns the first move.
func (r *Rollout) Start() Move {
	if r.Technique == state.Fence {
		return r.vacate(r.unmoved())
	}
	return r.deploy()
}

// Next returns the move after the live stage.
func (r *Rollout) Next() Move {
	if r.Technique == state.Fence {
		return r.nextFence()
	}
	return r.nextDeployment()
}

func (r *Rollout) back() bool { return r.Record.Step.Back }

func move(do Action, format string, args ...any) Move {
	return Move{Do: do, Reason: fmt.Sprintf(format, args...)}
}

// stage registers a temporary job.
func (r *Rollout) stage(job *api.Job, format string, args ...any) Move {
	carrier, err := r.Carrier()
	if err != nil {
		return move(Errored, "%v", err)
	}
	job.Constraints = append(job.Constraints, carrier)
	next := move(Register, format, args...)
	next.Job = job
	return next
}

func (r *Rollout) waitFor(format string, args ...any) Move {
	return move(AwaitNodes, "%s; %s", r.PacedProgress(r.Stage), fmt.Sprintf(format, args...))
}

func (r *Rollout) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *Rollout) names(ids []string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = r.NodeName(id)
	}
	return words.List(names)
}
