package decide

import (
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/spec"
)

// A Step is one thing to do. Record is stored first; then comes the act.
type Step struct {
	Do     Act
	Reason string
	// Record is the job's record as it should be. It may be the observed one.
	Record record.Record
	// Memory is the run's memory once the step has been carried out.
	Memory   Memory
	Warnings []string
	// Verdict is how a plan shows the job.
	Verdict Verdict

	// Outcome is how a Finish ends the run.
	Outcome Outcome
	// HeldOnPurpose says of the outcome Failed that a person has taken the spec back, and that all else is well.
	HeldOnPurpose bool
	// For is what a Wait waits for, and WayOut what a person can do about it.
	For    Obstacle
	WayOut string
	// Cause continues the Reason of a Wait, for when time runs out.
	Cause string
	// Healing marks an act as a rung of the ladder.
	Healing bool
	// Then lists what comes after this step, for a preview.
	Then []string

	// Job is what to register, and FromGit says that it is the spec in Git.
	Job     *api.Job
	FromGit bool
	// Version is what to revert to. If Job is set too, that is the version with other counts.
	Version uint64
	// Group is the one to rescale, and Allocs those to stop or to mark.
	Group  string
	Allocs []string
	// Verification is the block whose test job to dispatch, or that has just failed.
	// Rejection says how it failed.
	Verification spec.Verification
	Rejection    string
}

// An Act is the kind of a step.
type Act string

// The acts. Those from Submit on write to the job.
const (
	Finish Act = "finish"
	Wait   Act = "wait"

	Submit           Act = "submit"
	Revert           Act = "revert"
	Rescale          Act = "rescale" // after marking failed allocations, for a service
	Evaluate         Act = "evaluate"
	Reschedule       Act = "reschedule"
	StopAllocs       Act = "stop allocations"
	MarkHealthy      Act = "mark allocations healthy"
	Launch           Act = "launch"
	Dispatch         Act = "dispatch"
	Deregister       Act = "deregister"
	Purge            Act = "purge"
	FailDeployment   Act = "fail"
	PromoteCanaries  Act = "promote"
	PauseDeployment  Act = "pause"
	ResumeDeployment Act = "resume"
)

// Writes reports whether the act changes the job.
func (a Act) Writes() bool { return a != Finish && a != Wait }

// An Obstacle is what a run waits for.
type Obstacle string

// The obstacles.
const (
	Progress     Obstacle = "progress"     // its own rollout
	Scheduler    Obstacle = "scheduler"    // a moment within a change of several writes, under the lease
	Gate         Obstacle = "gate"         // another rollout
	Person       Obstacle = "person"       // someone has to promote or resume
	Promotion    Obstacle = "promotion"    // someone has to promote, and the run was asked to wait for that
	Verification Obstacle = "verification" // the verdict on the live version
)

// An Outcome is how a run ends. Package rollout publishes these values.
type Outcome string

// The outcomes.
const (
	Unchanged         Outcome = "unchanged"
	Succeeded         Outcome = "succeeded"
	Healed            Outcome = "healed"
	AwaitingPromotion Outcome = "awaiting_promotion"
	Drifted           Outcome = "drifted"
	Pruned            Outcome = "pruned"
	Failed            Outcome = "failed"
	Exhausted         Outcome = "exhausted"
	Blocked           Outcome = "blocked"
	Errored           Outcome = "error"
)

// Good reports whether the job is where the run wanted it.
func (o Outcome) Good() bool { return o == Unchanged || o == Succeeded || o == Healed }

// A Verdict is how a job compares with Git, and what applying does about it. Package
// diff publishes the values.
type Verdict struct {
	Action Action
	Sync   Sync
	Reason string
	// Frozen says that the action is Hold because of a freeze.
	Frozen bool
	// Duration is how long a strictly paced rollout takes at least.
	Duration time.Duration
	// Verifies says that the spec is to be submitted, and then verified.
	Verifies bool
}

// An Action is what applying does to a job.
type Action string

// The actions.
const (
	None   Action = "none"
	Create Action = "create"
	Update Action = "update"
	Heal   Action = "heal"
	Remove Action = "prune"
	Hold   Action = "hold"
)

// Sync is how a job compares with Git.
type Sync string

// The states of sync.
const (
	Synced    Sync = "synced"
	New       Sync = "new"
	Changed   Sync = "changed"
	Drift     Sync = "drifted"
	Held      Sync = "held"
	Suspended Sync = "suspended"
	Ahead     Sync = "ahead"
	Removed   Sync = "removed"
	Untracked Sync = "untracked"
	Unchecked Sync = "unchecked"
)
