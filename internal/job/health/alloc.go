package health

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
)

// An Alloc is an allocation, with all that is needed to judge it.
type Alloc struct {
	*api.AllocationListStub
	// Group says which task is which. It is nil if Nomad no longer has the group.
	Group *api.TaskGroup
	Rule  Rule
	// Now is the time of the look. Age counts from the placement, and UpFor from when it came up.
	Now        time.Time
	Age, UpFor time.Duration
	Checks     Checks
}

// Short returns the start of its ID, as Nomad shows it.
func (a Alloc) Short() string { return a.ID[:min(8, len(a.ID))] }

// Wanted reports whether the scheduler means it to run.
func (a Alloc) Wanted() bool { return a.DesiredStatus == api.AllocDesiredStatusRun }

// Canary reports whether it is a canary that has not been promoted.
func (a Alloc) Canary() bool { return a.DeploymentStatus != nil && a.DeploymentStatus.Canary }

// Judged returns what a deployment made of its health, if one has. Nomad judges only once.
func (a Alloc) Judged() (healthy, judged bool) {
	if a.DeploymentStatus == nil || a.DeploymentStatus.Healthy == nil {
		return false, false
	}
	return *a.DeploymentStatus.Healthy, true
}

// Rejected reports whether a deployment has judged it unhealthy.
func (a Alloc) Rejected() bool {
	healthy, judged := a.Judged()
	return judged && !healthy
}

// Pending reports whether none of its tasks runs yet.
func (a Alloc) Pending() bool { return a.ClientStatus == api.AllocClientStatusPending }

// Active reports whether its node is still trying to run it.
func (a Alloc) Active() bool { return a.Pending() || a.ClientStatus == api.AllocClientStatusRunning }

// OutOfReach reports whether Nomad lost touch with its node while it was active.
func (a Alloc) OutOfReach() bool {
	return a.ClientStatus == api.AllocClientStatusUnknown || a.ClientStatus == api.AllocClientStatusLost
}

// Failed reports whether a task has failed for good, or its run was cut off.
func (a Alloc) Failed() bool { return a.ClientStatus == api.AllocClientStatusFailed || a.timedOut() }

// timedOut reports a run that max_run_duration has killed, which Nomad calls complete.
func (a Alloc) timedOut() bool {
	return a.ClientStatus == api.AllocClientStatusComplete && strings.Contains(a.ClientDescription, "exceeded max_run_duration")
}

// Succeeded reports whether a batch allocation has done its work, and was not stopped during it.
func (a Alloc) Succeeded() bool {
	if a.ClientStatus != api.AllocClientStatusComplete || a.timedOut() {
		return false
	}
	interrupted := func(t task) bool { return t.Failed || (a.works(t) && t.has(api.TaskKilling)) }
	return a.Wanted() || (len(a.TaskStates) > 0 && !slices.ContainsFunc(a.tasks(), interrupted))
}

// Interrupted reports whether a batch allocation was stopped before it had done its work.
func (a Alloc) Interrupted() bool {
	return a.ClientStatus == api.AllocClientStatusComplete && !a.timedOut() && !a.Succeeded()
}

// poststopPatience is how long a poststop task gets to start. Where a failure kept it
// from starting, it stays pending for ever.
const poststopPatience = 30 * time.Second

// Alive reports whether any of its tasks may still have a process.
func (a Alloc) Alive() bool {
	if a.Active() {
		return true
	}
	recent := a.Now.Sub(time.Unix(0, a.ModifyTime)) < poststopPatience
	return slices.ContainsFunc(a.tasks(), func(t task) bool { return t.running() || (t.pending() && recent) })
}

// Up reports whether every main task and every sidecar runs, and its prestart tasks have succeeded.
func (a Alloc) Up() bool {
	return a.ClientStatus == api.AllocClientStatusRunning && !slices.ContainsFunc(a.tasks(), task.down)
}

// Steady reports whether it has been up for min_healthy_time, with no hook that is failing.
func (a Alloc) Steady() bool { return a.steadyFor(a.Rule.MinHealthy) }

func (a Alloc) steadyFor(least time.Duration) bool {
	return a.Up() && a.UpFor >= least && !a.HookFails()
}

// HealthyFor is Healthy for a strictly paced rollout, whose temporary job has another
// min_healthy_time, and whose deployment gets its verdict from jobctl.
func (a Alloc) HealthyFor(least time.Duration) bool { return a.steadyFor(least) && !a.Checks.inDoubt() }

// HookFails reports whether a poststart task has crashed and not succeeded since. Once its
// restarts are used up, it takes the main tasks with it.
func (a Alloc) HookFails() bool {
	return a.Active() && slices.ContainsFunc(a.tasks(), func(t task) bool { return t.part == hook && t.crashed() })
}

// Relapsed reports whether a task has crashed lately, after a deployment judged it healthy.
func (a Alloc) Relapsed() bool {
	healthy, _ := a.Judged()
	return healthy && slices.ContainsFunc(a.RecentCrashes(), func(c Crash) bool { return c.At.After(a.DeploymentStatus.Timestamp) })
}

// Healthy reports whether it is steady, and its checks pass where the update block goes
// by checks. A deployment's verdict stands for both, while the allocation is up.
func (a Alloc) Healthy() bool {
	if healthy, judged := a.Judged(); judged {
		return healthy && a.Up()
	}
	return a.Steady() && (!a.Rule.ByChecks || a.Checks.Pass())
}

// Overdue reports whether it has used up its healthy_deadline.
func (a Alloc) Overdue() bool { return a.Age > a.Rule.Deadline }

// Struggling reports whether it is down for a reason that is not part of starting or of a
// restart that someone asked for.
func (a Alloc) Struggling() bool {
	if !a.Active() || a.Up() {
		return false
	}
	if len(a.TaskStates) == 0 {
		return a.Overdue()
	}
	return slices.ContainsFunc(a.tasks(), func(t task) bool {
		return t.down() && (t.crashed() || t.awaitsTemplate() || a.downFor(t) > a.Rule.Deadline)
	})
}

func (a Alloc) downFor(t task) time.Duration {
	if t.Restarts == 0 {
		return a.Age
	}
	return a.Now.Sub(t.LastRestart)
}

// Troubled reports whether Trouble has something to say.
func (a Alloc) Troubled() bool {
	return a.Failed() || (a.Rejected() && !a.merelyStopped()) || a.Struggling() || a.HookFails() || (a.Active() && len(a.Checks.Failing) > 0)
}

// merelyStopped reports whether it was told to stop with no fault in its tasks. A client
// calls it unhealthy if that comes before its min_healthy_time is over.
func (a Alloc) merelyStopped() bool {
	return !a.Wanted() && !slices.ContainsFunc(a.tasks(), func(t task) bool { return t.Failed || t.has(EventUnhealthy) || len(t.crashes()) > 0 })
}

// LastStart returns when the latest of its tasks started, or when it was placed.
func (a Alloc) LastStart() time.Time {
	last := time.Unix(0, a.CreateTime)
	for _, t := range a.tasks() {
		if t.StartedAt.After(last) {
			last = t.StartedAt
		}
	}
	return last
}
