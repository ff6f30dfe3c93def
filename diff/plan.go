package diff

import (
	"time"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/spec"
)

// A Plan says of each job how it is and what applying the source would do to it.
type Plan struct {
	Project string `json:"project"`
	Target  string `json:"target,omitempty"`
	Commit  string `json:"commit"`
	// Errors are files that did not load, jobs that cannot be applied, and a
	// refusal to prune. Such jobs are not in Jobs.
	Errors []Problem `json:"errors"`
	// Warnings include what the token was not allowed to check.
	Warnings []Problem `json:"warnings,omitempty"`
	// Jobs is sorted by namespace and ID.
	Jobs []*Job `json:"jobs"`
	// Objects is sorted by kind, namespace and name. It is empty without a manage block.
	Objects []*Object `json:"objects,omitempty"`
	// Freezes are those in force, also where Options.IgnoreFreeze is set.
	Freezes []Freeze `json:"freezes,omitempty"`

	// Source and Options are what the plan was made from.
	Source  Source  `json:"-"`
	Options Options `json:"-"`
}

// A Problem is an error or a warning. Every field but Message may be empty.
type Problem struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Message   string `json:"message"`
	Excerpt   string `json:"excerpt,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Job       string `json:"job,omitempty"`
}

// A Job is one entry of a plan.
type Job struct {
	Key
	File string `json:"file"`
	// Type is service, system, batch, sysbatch, periodic or parameterized.
	Type string `json:"type"`

	Action Action `json:"action"`
	Reason string `json:"reason"`
	// Frozen describes the freeze, if that is why Action is Hold.
	Frozen string `json:"frozen,omitempty"`
	// Waits says what the job has to wait for first: the gate, or other jobs.
	Waits    []string `json:"waits,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Changes  []Change `json:"changes,omitempty"`
	// Estimate is nil when nothing is submitted, or the token may not plan.
	Estimate *Estimate `json:"allocations,omitempty"`
	// Placement says in plain words why allocations do not, or would not, fit.
	Placement []string `json:"placement,omitempty"`
	// Duration is how long a strictly paced rollout and a verification take at least.
	Duration time.Duration `json:"duration_ns,omitempty"`
	// Verifications are those of the rollout under way, or else of the one that applying starts.
	Verifications []Verification `json:"verifications,omitempty"`

	Health Health `json:"health"`
	// Cause explains any health other than Healthy and Complete.
	Cause string `json:"cause,omitempty"`
	// UnseenChecks says why Health does not cover all of the job's checks.
	UnseenChecks string `json:"unseen_checks,omitempty"`
	// Runs is set in the status of a periodic job.
	Runs *Runs `json:"runs,omitempty"`
	Sync Sync  `json:"sync"`
	// Version is Nomad's number for the live spec, and Index its JobModifyIndex.
	// Index is 0 if Nomad has no such job.
	Version uint64 `json:"version"`
	Index   uint64 `json:"index"`
	// Commit is the one that the live spec came from, where the ledger knows.
	Commit   string   `json:"commit,omitempty"`
	Progress Progress `json:"progress"`
	// Missing names the nodes that should run a system job and do not.
	Missing []string `json:"missing_nodes,omitempty"`
	// Deployment is the ID of the live version's deployment while that is active or failed.
	Deployment string      `json:"deployment,omitempty"`
	Suspended  *Suspension `json:"suspended,omitempty"`
	// Lease says who holds the job's lease, and for what.
	Lease string `json:"lease,omitempty"`

	// Settled says that applying has nothing to do and nothing to wait for.
	Settled bool `json:"-"`
	// Spec is nil for a job that is not in Git.
	Spec *spec.Spec `json:"-"`
}

// Pending reports whether the job needs anything: a change, a heal, or a person.
func (j *Job) Pending() bool { return j.Action != None || j.Health.Troubled() }

// An Action is what applying does to a job.
type Action string

// The actions.
const (
	None   = Action(decide.None)
	Create = Action(decide.Create)
	Update = Action(decide.Update)
	Heal   = Action(decide.Heal)
	Prune  = Action(decide.Remove)
	Hold   = Action(decide.Hold)
)

// Health is how a job runs, whatever Git says.
type Health string

// The kinds of health. Later releases may add more.
const (
	Healthy           = Health(state.Healthy)
	Complete          = Health(state.Complete) // a batch job that succeeded
	Running           = Health(state.Working)  // a batch job under way
	Rolling           = Health(state.Rolling)
	AwaitingPromotion = Health(state.AwaitingPromotion)
	Paused            = Health(state.Paused)
	Stalled           = Health(state.Stalled)
	Degraded          = Health(state.Degraded)
	Failing           = Health(state.Failing) // it is up, but a check fails, a task keeps crashing, or its last run failed
	Failed            = Health(state.Failed)
	Stopped           = Health(state.Stopped)
	Absent            = Health(state.Absent)
)

// Troubled reports whether the job lacks allocations or a result, and waiting will not
// bring them. A Failing job lacks neither, and applying has nothing to do about it.
func (h Health) Troubled() bool { return h == Stalled || h == Degraded || h == Failed }

// Sync is how a job compares with Git.
type Sync string

// The states of sync. Later releases may add more.
const (
	Synced    = Sync(decide.Synced)
	New       = Sync(decide.New)       // in Git, and never applied
	Changed   = Sync(decide.Changed)   // Git changed
	Drifted   = Sync(decide.Drift)     // someone changed the cluster
	Held      = Sync(decide.Held)      // the spec failed, or was aborted or rolled back
	Suspended = Sync(decide.Suspended) // someone asked to leave the job alone
	Ahead     = Sync(decide.Ahead)     // a newer commit has covered the job
	Removed   = Sync(decide.Removed)   // it was removed from Git
	Untracked = Sync(decide.Untracked) // the source does not know it
	Unchecked = Sync(decide.Unchecked) // an object is unchanged in Git, and the token may not read it
)

// Progress counts a job's allocations.
type Progress struct {
	// Desired is how many should run; Ready, how many of the live spec are
	// healthy or, for a batch job, complete.
	Desired int `json:"desired"`
	Ready   int `json:"ready"`
	// Starting and Failed are of the live spec too; Old are alive and of any other.
	Starting int `json:"starting"`
	Failed   int `json:"failed"`
	Old      int `json:"old"`
	// Canaries is how many are wanted before a promotion; 0 after it.
	Canaries int `json:"canaries"`
}

// A Suspension says who asked to leave a job alone.
type Suspension struct {
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	// Until is zero unless it ends by itself.
	Until time.Time `json:"until,omitzero"`
}

// An Estimate counts what a submission does to allocations, to the rollout's end.
type Estimate struct {
	Create   int `json:"create"`
	Replace  int `json:"replace"`
	InPlace  int `json:"in_place"`
	Stop     int `json:"stop"`
	Canaries int `json:"canaries"`
}

// A Change is one field that differs between the live job and the spec.
type Change struct {
	// Path reads like the jobspec: group[web].task[app].env.PORT.
	Path string     `json:"path"`
	Kind ChangeKind `json:"kind"`
	Old  string     `json:"old,omitempty"`
	New  string     `json:"new,omitempty"`
	// Unified stands for Old and New when a value has several lines. It holds
	// the hunks of a unified diff.
	Unified string `json:"unified,omitempty"`
	// Redacted says that a secret was masked, so both sides may read the same.
	Redacted bool `json:"redacted,omitempty"`
}

// A ChangeKind says what happened to a field.
type ChangeKind string

// The kinds of change.
const (
	FieldAdded   ChangeKind = "added"
	FieldRemoved ChangeKind = "removed"
	FieldEdited  ChangeKind = "edited"
)
