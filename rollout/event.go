package rollout

import (
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/decide"
)

// An Event is something that happened to one job. Secrets in it are masked, but
// its text may hold control characters.
type Event struct {
	Time time.Time `json:"time"`
	diff.Key
	// Object is set, and Key is not, if the event is about an object.
	Object  diff.ObjectKey `json:"object,omitzero"`
	Kind    Kind           `json:"kind"`
	Message string         `json:"message"`
	// Details are further lines, such as a task's events and the end of its stderr.
	Details []string `json:"details,omitempty"`
	// Version is the live version of the job.
	Version  uint64        `json:"version"`
	Progress diff.Progress `json:"progress"`
	// Outcome is set on a job's last event, which is of kind Finished.
	Outcome Outcome `json:"outcome,omitempty"`
	// Held is that of the Result.
	Held bool `json:"held,omitempty"`
	// Drift says that a submission, or the write of an object, corrects drift.
	Drift bool `json:"drift,omitempty"`
}

// String names the job or the object.
func (e Event) String() string { return nameOf(e.Key, e.Object) }

func nameOf(job diff.Key, object diff.ObjectKey) string {
	if object.Kind != "" {
		return object.String()
	}
	return job.String()
}

// Kind says what an event is about.
type Kind string

// The kinds of event. Later releases may add more.
const (
	Waiting    Kind = "waiting"    // at the gate, or for a lease or another job
	Progressed Kind = "progressed" // the rollout moved on
	Canaries   Kind = "canaries"   // they are healthy and await a person
	Verifying  Kind = "verifying"  // how each verify block stands
	Submitted  Kind = "submitted"
	Promoted   Kind = "promoted"
	Reverted   Kind = "reverted"
	Healing    Kind = "healing" // one rung of the ladder
	Acted      Kind = "acted"   // any other write to the job
	Trouble    Kind = "trouble" // an allocation failed or cannot be placed
	Warning    Kind = "warning"
	Finished   Kind = "finished"
)

// An Outcome is how a job's loop ended.
type Outcome string

// The outcomes. The first six are success.
const (
	Unchanged         = Outcome(decide.Unchanged)
	Succeeded         = Outcome(decide.Succeeded)
	Healed            = Outcome(decide.Healed)
	AwaitingPromotion = Outcome(decide.AwaitingPromotion)
	Drifted           = Outcome(decide.Drifted) // and left so, as its settings ask
	Pruned            = Outcome(decide.Pruned)
	// Failed says that the spec failed, now or earlier.
	Failed = Outcome(decide.Failed)
	// Exhausted says that healing did not bring the allocations back.
	Exhausted = Outcome(decide.Exhausted)
	// Blocked says that time ran out, or that something else stands in the way.
	Blocked = Outcome(decide.Blocked)
	// Errored says that jobctl could not do its work: bad input, no connection, no permission.
	Errored = Outcome(decide.Errored)
)

// A Result is how the loop of one job ended.
type Result struct {
	diff.Key
	// Object is set, and Key is not, in the result of an object.
	Object  diff.ObjectKey `json:"object,omitzero"`
	Outcome Outcome        `json:"outcome"`
	// Reason names the cause and, where there is one, the command to run next.
	Reason   string        `json:"reason"`
	Duration time.Duration `json:"duration_ns"`
	// Held says of the outcome Failed that nothing has failed: a person has aborted or rolled
	// back the spec in Git, and an earlier one runs well.
	Held bool `json:"held,omitempty"`
}

// String names the job or the object.
func (r Result) String() string { return nameOf(r.Key, r.Object) }
