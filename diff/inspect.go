package diff

import (
	"context"
	"errors"
	"time"

	"github.com/jobctl/jobctl/internal/nomad"
	"github.com/jobctl/jobctl/internal/redact"
)

// A Detail is a close look at one job.
type Detail struct {
	// Job is as in Planner.Status.
	Job *Job
	// Versions are the live version and all others that still run, oldest first.
	Versions []RunningVersion
	Groups   []Group
	// Timeline is what Nomad remembers of the job, oldest first.
	Timeline []Moment

	client   *nomad.Client
	redactor *redact.Redactor
	index    uint64
}

// A RunningVersion is one spec of a job that runs, or is meant to.
type RunningVersion struct {
	Number uint64
	// Commit is empty where the ledger does not know it.
	Commit       string
	Live, Stable bool
}

// A Group is one task group of a job.
type Group struct {
	Name     string
	Progress Progress
	// Deadline is when the deployment fails unless the group moves on; zero is never.
	Deadline time.Time
	// Allocations are those that count, sorted by name, then a few that ended.
	Allocations []Allocation
}

// An Allocation is one running copy of a group.
type Allocation struct {
	ID, Node string
	// Version is the Number of its RunningVersion, if it has one.
	Version uint64
	Role    Role
	Created time.Time
	// Tasks are those that have started; the one to blame comes first.
	Tasks []string
	// Trouble says in plain words what last went wrong with it.
	Trouble string
}

// A Role is the part that an allocation plays in a rollout.
type Role string

// The roles. Later releases may add more.
const (
	RoleOld      Role = "old"    // it runs a spec that is no longer the live one
	RoleCanary   Role = "canary" // it is healthy, and not yet promoted
	RoleStarting Role = "starting"
	RoleHealthy  Role = "healthy"
	RoleComplete Role = "complete"
	RoleFailed   Role = "failed"
	RoleStopping Role = "stopping"
	RoleStranded Role = "stranded" // on a node that Nomad cannot reach or update
	RoleEnded    Role = "ended"    // replaced or stopped, and of interest only for its logs
)

// A Moment is one entry of a job's timeline.
type Moment struct {
	Time time.Time
	// Allocation is empty for what happened to the job as a whole.
	Allocation string
	Message    string
	Trouble    bool
}

// Inspect looks closely at one job, which need not be in the source.
func (p *Planner) Inspect(context.Context, Source, Key, Options) (*Detail, error) {
	return nil, errors.New("not written yet")
}

// Wait returns when the job's allocations have changed, and after a minute at
// the latest. The error is that of ctx.
func (d *Detail) Wait(ctx context.Context) error {
	return d.client.AwaitAllocations(ctx, nomad.Key(d.Job.Key), d.index, time.Minute)
}
