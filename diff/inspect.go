package diff

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/redact"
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
	// Runs are those of a periodic job that Nomad still has, newest first.
	Runs []Run

	client   *nomad.Client
	redactor *redact.Redactor
	observer *cluster.Observer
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
func (p *Planner) Inspect(ctx context.Context, source Source, key Key, options Options) (*Detail, error) {
	options.Only = []Key{key}
	a, observer := p.assessor(source, options), p.cluster.Observer(job.Key(key))
	s, err := observer.Observe(ctx)
	if err != nil {
		return nil, err
	}
	in := inspection{s, a.redactorOf(s)}
	d := &Detail{client: p.cluster.Client, observer: observer, redactor: in.redactor}
	if d.Job, err = a.inspected(ctx, s); err != nil {
		return nil, err
	}
	d.Groups, d.Timeline, d.Versions = in.groups(), in.timeline(), in.versions(d.Job.Commit)
	for _, run := range slices.Backward(s.Runs) {
		d.Runs = append(d.Runs, *a.runOf(s, &run))
	}
	return d, nil
}

// inspected judges a job. What runs is worth a look even if its spec cannot be applied.
func (a *assessor) inspected(ctx context.Context, s *state.State) (*Job, error) {
	want := a.subjects()[0].spec
	job, err := a.judge(ctx, s, want)
	switch {
	case err != nil && fatal(ctx, err):
		return nil, err
	case err != nil:
		job = a.untracked(s)
		job.Warnings = append(job.Warnings, a.problem(job.Key, want, err).Message)
	case want == nil && a.source.Project != nil && slices.Contains(a.removed(s.Key.Region).keys, job.Key):
		frozen, err := a.frozen(ctx, s.Key)
		if err != nil {
			return nil, err
		}
		job = cmp.Or(a.toPrune(s, frozen), job)
	}
	a.addHints(job)
	return job, nil
}

// Wait returns when the job's allocations have changed, and after a minute at
// the latest. The error is that of ctx.
func (d *Detail) Wait(ctx context.Context) error {
	if d.Job.Runs != nil {
		// A periodic job has no allocations. A Watcher tells of its runs.
		return nomad.Sleep(ctx, time.Minute)
	}
	return d.observer.Await(ctx, time.Minute)
}
