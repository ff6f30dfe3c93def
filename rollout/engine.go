package rollout

import (
	"context"
	"errors"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
)

// Options configure an Engine.
type Options struct {
	// Holder names this run in leases and suspensions; the default is user@host.
	Holder string
	// Parallel is how many jobs roll at a time, over all calls; 0 means DefaultParallel.
	// A job that waits for another rollout or for a person does not count.
	Parallel int
	// Promote promotes this run's canaries once they are healthy.
	Promote bool
	// WaitPromotion waits for a person to do so.
	WaitPromotion bool
	// NoWait ends a job as Blocked where it would wait for a person: for a
	// promotion at the gate, or for a paused deployment.
	NoWait bool
	// Last names a job that is applied after all others and never pruned: the caller's own.
	Last diff.Key
	// Events receives each event as it happens, one at a time. It may be nil.
	Events func(Event)
}

// DefaultParallel is how many jobs roll at a time unless told otherwise.
const DefaultParallel = 8

// An Engine changes one cluster. It is safe for concurrent use.
type Engine struct{ client *api.Client }

// New returns an Engine for the cluster behind client.
func New(client *api.Client, _ Options) *Engine { return &Engine{client} }

// Apply carries out a plan and follows each rollout to its end. It returns one
// result per job, in the plan's order; when ctx ends, the unfinished ones are
// Blocked. An error means that no job was changed.
func (e *Engine) Apply(_ context.Context, _ *diff.Plan) ([]Result, error) {
	return nil, errors.New("not written yet")
}

// A Command is something that a person asks of one job.
type Command string

// The commands.
const (
	// Force gets a failed, stalled or short-handed job running, and runs a batch
	// or periodic job again. Replace replaces every allocation.
	Force   Command = "force"
	Replace Command = "replace"
	// Promote, Pause and Resume return once Nomad has taken the request.
	Promote Command = "promote"
	Pause   Command = "pause"
	Resume  Command = "resume"
	// Abort ends the rollout under way and Rollback a finished one. Both hold the
	// spec, return to an earlier one and follow that to its end.
	Abort    Command = "abort"
	Rollback Command = "rollback"
	// Suspend keeps Apply away from the job until Unsuspend.
	Suspend   Command = "suspend"
	Unsuspend Command = "unsuspend"
)

// A Request asks for one command.
type Request struct {
	Command Command
	Job     diff.Key
	// Source gives the job's spec and settings, if its project has them. Without
	// them the command works from the live spec.
	Source diff.Source
	// Options apply as they do to a plan.
	Options diff.Options
	// Seen, if set, refuses the request when the job's version or deployment is
	// no longer this one.
	Seen *diff.Job
	// To is the version to roll back to; nil is the last stable one with another spec.
	To *uint64
	// Reason is stored with a suspension.
	Reason string
}

// Do carries out a request.
func (e *Engine) Do(_ context.Context, r Request) Result {
	return Result{Key: r.Job, Outcome: Errored, Reason: "not written yet"}
}

// A Preview says what a request would do.
type Preview struct {
	diff.Key
	Diagnosis string   `json:"diagnosis"`
	Steps     []string `json:"steps"`
	// Outcome is set when there are no steps: nothing to do, or a refusal. Reason says why.
	Outcome Outcome `json:"outcome,omitempty"`
	Reason  string  `json:"reason,omitempty"`
}

// Preview diagnoses the job and lists the steps of a request. It writes nothing.
func (e *Engine) Preview(_ context.Context, _ Request) (*Preview, error) {
	return nil, errors.New("not written yet")
}
