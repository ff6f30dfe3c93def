package decide

import (
	"reflect"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

const followIt = "following the rollout until the full count runs"

// retry gives the live spec another go, and leaves its healthy allocations alone.
func (p *pass) retry() Step {
	p.memory.Retried, p.memory.Begun, p.memory.Since = true, true, p.LastPlaced()
	p.verifyAgain()
	if p.Kind() == state.System && p.Active() == nil {
		return p.retrySystem()
	}
	p.Record.Step = record.Step{Kind: record.Retry, Created: p.Created(), From: p.Version()}
	step, _ := p.resumeRetry()
	return step
}

// retrySystem needs no new version: the system scheduler places under a failed deployment too.
func (p *pass) retrySystem() Step {
	if unhealthy := p.With(state.Unhealthy); len(unhealthy) > 0 {
		step := act(StopAllocs, "replacing %s", words.Count(len(unhealthy), "unhealthy allocation", "unhealthy allocations"))
		for _, a := range unhealthy {
			step.Allocs = append(step.Allocs, a.ID)
		}
		return step.then(followIt)
	}
	return act(Evaluate, "evaluating the job, to place what its failed rollout left out").then(followIt)
}

// locked returns the groups whose failed allocations no reschedule may replace.
func (p *pass) locked() (groups []string) {
	for _, a := range p.Unreplaced() {
		if neverReschedules(p.Group(a.TaskGroup)) && !slices.Contains(groups, a.TaskGroup) {
			groups = append(groups, a.TaskGroup)
		}
	}
	return groups
}

func neverReschedules(g *api.TaskGroup) bool {
	if g == nil {
		return false
	}
	r := g.ReschedulePolicy
	return r == nil || (ptr.Value(r.Attempts) == 0 && !ptr.Value(r.Unlimited))
}

// untried reports whether an allocation that failed for good before a new version keeps that from
// being placed. Only force replaces one that had been healthy, since attempts = 0 may be there
// to keep it with its data.
func (p *pass) untried() bool {
	if p.memory.Retried || p.Record.Applied.Retried {
		return false
	}
	return slices.ContainsFunc(p.Unreplaced(), func(a health.Alloc) bool {
		earlier := p.Stored(a.JobVersion)
		locked := neverReschedules(p.Group(a.TaskGroup)) || (earlier != nil && neverReschedules(earlier.Job.LookupTaskGroup(a.TaskGroup)))
		if p.forced() {
			return locked && p.memory.Sent != nil && p.Applied() && p.predatesRun(a)
		}
		return locked && p.Open() && a.Rejected() && a.JobVersion < p.Version()
	})
}

// resumeRetry reads from the job's versions how far a retry has come. The scheduler
// places nothing under a failed deployment, so the spec needs a new version.
func (p *pass) resumeRetry() (Step, bool) {
	from := p.Record.Step.From
	stored := p.Stored(from)
	// A run with another spec only tidies up after the one that began the retry.
	d := p.goal.Desired
	ours := p.goal.Command == Force || (p.goal.Command == Apply && d.Matches[from]) || p.memory.Retried
	if ours {
		p.memory.Retried, p.memory.Begun = true, true
	}
	switch {
	case stored == nil || p.Stopped() || (!ours && p.Version() == from):
	case p.Version() == from:
		return p.renewDeployment(), true
	case p.Spec() == stored.Spec && p.interim(stored.Job):
		return p.endInterim(from), true
	case p.Version() == from+1 && state.AutoReverted(p.DeploymentOf(from)) && ours:
		return p.revert(from, "undoing the auto_revert, to retry version %d", from), true
	case p.Spec() == stored.Spec:
		hash, commit := p.liveHash()
		p.Record = p.Record.Succeed(record.Applied{Hash: hash, Commit: commit, Created: p.Created(), Version: p.Version(), Outcome: record.Open, Retried: true})
		// The retry may be of a spec that the job has returned to, or of one with other counts.
		if ours && (p.live() || p.followsLive() || (p.goal.Command != Apply && !p.memory.Following)) {
			p.follow(p.Version())
		}
	}
	p.Record.Step = record.Step{}
	p.catchUpOutcome()
	return Step{}, false
}

func (p *pass) renewDeployment() Step {
	switch locked := p.locked(); {
	case p.Active() != nil && p.Whole():
		// Failing this deployment would set auto_revert off on a job that is well.
		return p.borrowPolicy([]string{p.scalable()}, "replacing a deployment that has miscounted, which restarts nothing")
	case p.Active() != nil:
		return act(FailDeployment, "failing the stuck deployment of version %d, to retry it", p.Version()).then("giving the same spec a new deployment", followIt)
	case p.Busy() || p.dying(state.Grace):
		// One that has yet to report its crash would fail the new deployment too.
		return wait(Scheduler, "the allocations to settle").then("giving the same spec a new deployment", followIt)
	case len(locked) > 0:
		return p.borrowPolicy(locked, "allowing group "+words.List(locked)+" one reschedule for a moment, which restarts nothing")
	}
	step := act(Rescale, "rescheduling what failed, and giving the same spec a new deployment; healthy allocations keep running")
	step.Group = p.scalable()
	return step.then(followIt)
}

// borrowPolicy registers the interim spec of a retry.
func (p *pass) borrowPolicy(groups []string, reason string) Step {
	step := act(Submit, "%s", reason)
	step.Job = p.fromLive(p.Job).job
	for _, name := range groups {
		step.Job.LookupTaskGroup(name).ReschedulePolicy = interimPolicy()
	}
	return step.then("rescheduling the failed allocations", "registering the real spec again", followIt)
}

// scalable returns a group that can be scaled to the count it has.
func (p *pass) scalable() string {
	for _, g := range p.Job.TaskGroups {
		if state.CountOf(g) > 0 {
			return ptr.Value(g.Name)
		}
	}
	return ptr.Value(p.Job.TaskGroups[0].Name)
}

func interimPolicy() *api.ReschedulePolicy {
	return &api.ReschedulePolicy{
		Attempts: new(1), Interval: new(time.Hour), Delay: new(30 * time.Second), DelayFunction: new("constant"),
		MaxDelay: new(time.Hour), Unlimited: new(false),
	}
}

// interim reports whether the live version is the real one with a borrowed reschedule policy.
func (p *pass) interim(real *api.Job) bool {
	return slices.ContainsFunc(p.Job.TaskGroups, func(g *api.TaskGroup) bool {
		other := real.LookupTaskGroup(ptr.Value(g.Name))
		return other != nil && reflect.DeepEqual(g.ReschedulePolicy, interimPolicy()) && !reflect.DeepEqual(g.ReschedulePolicy, other.ReschedulePolicy)
	})
}

func notUp(a health.Alloc) bool { return !a.Up() }

func (p *pass) endInterim(from uint64) Step {
	switch {
	case p.Busy():
		return wait(Scheduler, "the scheduler")
	case !p.memory.Unlocked && len(p.Unreplaced()) > 0:
		p.memory.Unlocked = true
		return act(Reschedule, "rescheduling the failed allocations")
	case slices.ContainsFunc(p.With(state.Starting), notUp) && p.SinceActivity < time.Minute:
		// A client may never judge an allocation that is updated just as its tasks start.
		return wait(Scheduler, "the rescheduled allocations to start")
	}
	return p.revert(from, "registering the real spec again")
}
