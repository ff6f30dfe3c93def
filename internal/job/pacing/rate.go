package pacing

import (
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// A rate is the pace that a job's update blocks ask for; the slowest of them counts.
type rate struct {
	// parallel is 0 if there is no pace.
	parallel                   int
	stagger, healthy, deadline time.Duration
}

// rateOf returns the pace of some groups, or of all if the job has none of those.
func rateOf(job *api.Job, groups []string) (r rate) {
	job = state.Canonical(job)
	named := func(g *api.TaskGroup) bool { return slices.Contains(groups, *g.Name) }
	all := !slices.ContainsFunc(job.TaskGroups, named)
	for _, g := range job.TaskGroups {
		u := g.Update
		if u == nil || ptr.Value(u.MaxParallel) <= 0 || (!all && !named(g)) {
			continue
		}
		if r.parallel == 0 || *u.MaxParallel < r.parallel {
			r.parallel = *u.MaxParallel
		}
		r.stagger = max(r.stagger, ptr.Value(u.Stagger))
		r.healthy = max(r.healthy, ptr.Value(u.MinHealthyTime))
		r.deadline = max(r.deadline, ptr.Value(u.HealthyDeadline))
	}
	// A task that crashes at once still shows as running for a moment.
	r.healthy = max(r.healthy, time.Second)
	return r
}

// soak is how long a batch runs before the next one moves.
func (r rate) soak() time.Duration { return r.healthy + r.stagger }

func (r rate) batches(nodes int) int { return (nodes + r.parallel - 1) / max(1, r.parallel) }

// duration is how long that many batches take at least. Nothing waits for the last one's stagger.
func (r rate) duration(batches int) time.Duration {
	return time.Duration(max(0, batches-1))*r.soak() + r.healthy
}

func (r rate) String() string {
	return words.Count(r.parallel, "node", "nodes") + " at a time, " + words.Duration(r.stagger) + " apart"
}

func (r rate) steady(a health.Alloc) bool { return a.HealthyFor(r.healthy) }

// broken reports whether an allocation has failed, or is past its deadline and not up.
// A restart that was asked for, as by a template, is no failure.
func (r rate) broken(a health.Alloc) bool {
	switch {
	case a.Failed():
		return a.Wanted() || a.NextAllocation != "" || len(a.Crashes()) > 0
	case a.Rejected():
		return a.Wanted()
	}
	late := a.Active() && a.Wanted() && a.Age > r.deadline && !r.steady(a)
	return late && (a.Restarts() == 0 || a.Troubled() || len(a.Crashes()) > 0)
}

// Remaining returns how long the rest of the rollout takes at least.
func (r *Rollout) Remaining() time.Duration {
	serving := r.Serving()
	batches := r.rate.batches(len(state.NodesOf(serving, func(a health.Alloc) bool { return r.Moves(a) && !r.IsNew(r.Stage, a) })))
	switch {
	case r.Technique != state.Fence:
	case r.Switched > 0:
		batches = r.rate.batches(len(r.Copied))
	default:
		batches += r.rate.batches(len(state.NodesOf(serving, r.Moves)))
	}
	var soaking time.Duration
	for _, a := range serving {
		if r.IsNew(r.Stage, a) && batches > 0 {
			soaking = max(soaking, r.rate.soak()-a.UpFor)
		}
	}
	if r.Technique == state.Deployment && batches > 0 && slices.ContainsFunc(state.Canonical(r.New).TaskGroups, judgedByChecks) {
		soaking += r.rate.stagger // Nomad waits for the last batch as for the others
	}
	if r.Vacant {
		// Such a batch has yet to start, and on the way out it has to come home too.
		batches++
		if r.Switched == 0 {
			batches++
		}
	}
	return soaking.Truncate(time.Second) + r.rate.duration(batches)
}

// Duration returns how long a strict rollout of a job takes at least, or 0 if there can be none.
func Duration(s *state.State, job *api.Job) time.Duration {
	technique, _ := TechniqueFor(s.Servers)
	pace := rateOf(job, nil)
	if technique == "" || pace.parallel == 0 {
		return 0
	}
	batches := pace.batches(len(state.NodesOf(s.Serving(), func(health.Alloc) bool { return true })))
	if technique == state.Fence {
		batches *= 2
	}
	return pace.duration(batches)
}
