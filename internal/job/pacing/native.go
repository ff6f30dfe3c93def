package pacing

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

const goStrict = `pacing = "strict" in jobctl.hcl, or --pacing strict, holds the pace`

// Ignored says which part of a job's update block these servers ignore when they replace
// those groups, or returns "".
func Ignored(s *state.State, job *api.Job, groups []string) string {
	pace := rateOf(job, groups)
	nodes := state.NodesOf(s.Serving(), func(a health.Alloc) bool { return slices.Contains(groups, a.TaskGroup) })
	if pace.parallel == 0 || len(nodes) <= pace.parallel || !sets(job, func(*api.UpdateStrategy) bool { return true }) {
		return ""
	}
	switch newest := s.Servers.Newest; {
	case newest == nil:
	case !s.Servers.AnyFrom(deploymentsSince) && job.Update != nil && ptr.Value(state.Canonical(job).Update.MaxParallel) > 0:
		return fmt.Sprintf("Nomad %s does not keep max_parallel and stagger: it ignores health, and a drain, a node that flaps or any other evaluation moves the next batch at once; %s", newest, goStrict)
	case !s.Servers.AnyFrom(deploymentsSince):
		return fmt.Sprintf("Nomad %s ignores max_parallel and stagger in the groups of a system job, and restarts every node at once; %s", newest, goStrict)
	case !s.Servers.AllFrom(limitKeptSince):
		return fmt.Sprintf(`Nomad %s does not keep max_parallel when the job is evaluated; pacing = "strict" holds the pace once every server runs %s or later`, s.Servers.Oldest, limitKeptSince)
	case pace.stagger > pace.healthy && sets(job, func(u *api.UpdateStrategy) bool { return u.Stagger != nil }):
		return fmt.Sprintf("Nomad %s ignores stagger = %q, and moves the next batch as soon as the last is healthy; %s", newest, words.Duration(pace.stagger), goStrict)
	}
	return ""
}

// sets reports whether the job has an update block, at any level, that has accepts.
func sets(job *api.Job, has func(*api.UpdateStrategy) bool) bool {
	return (job.Update != nil && has(job.Update)) || slices.ContainsFunc(job.TaskGroups, func(g *api.TaskGroup) bool { return g.Update != nil && has(g.Update) })
}

// Broken says how Nomad has taken a system job's rollout faster than its spec asks, or returns "".
func Broken(s *state.State) string {
	// A crash lets one more batch go, which may show only after the return has begun.
	if before := s.Stored(s.Version() - 1); before != nil && state.Temporary(before.Job) {
		if st, err := state.StageOf(before.Job); err == nil && st.Technique == state.Deployment {
			return tooSoon(s, before.Number, rateOf(st.New, st.Groups), st.Groups)
		}
		return ""
	}
	for _, g := range s.Job.TaskGroups {
		group := []string{ptr.Value(g.Name)}
		pace := rateOf(s.Job, group)
		// From 1.11 every job has a stagger, which means nothing unless someone chose it.
		if s.Servers.AnyFrom(deploymentsSince) && pace.stagger == *api.DefaultUpdateStrategy().Stagger {
			pace.stagger = min(pace.stagger, pace.healthy)
		}
		if !s.Open() || pace.parallel == 0 {
			continue
		}
		if warning := tooSoon(s, s.Version(), pace, group); warning != "" {
			return warning
		}
	}
	return ""
}

// tooSoon names the first node that a version moved too soon. It compares the
// servers' timestamps with each other, so the local clock does not matter.
func tooSoon(s *state.State, version uint64, pace rate, groups []string) string {
	for _, group := range groups {
		moves := movesOf(s, version, group)
		for i := pace.parallel; i < len(moves); i++ {
			last := moves[i-pace.parallel]
			// Nomad's timer starts before the batch is placed.
			if took := time.Duration(moves[i].CreateTime - last.CreateTime); took < pace.stagger*3/4 {
				return fmt.Sprintf("the pace was broken: Nomad moved %s only %s after %s, where the job asks for %s",
					s.NodeName(moves[i].NodeID), words.Duration(took.Round(100*time.Millisecond)), s.NodeName(last.NodeID), pace)
			}
		}
	}
	return ""
}

// movesOf returns the allocations with which a version replaced others, oldest first.
func movesOf(s *state.State, version uint64, group string) (moves []health.Alloc) {
	from, until := ptr.Value(s.Stored(version).Job.JobModifyIndex), uint64(math.MaxUint64)
	if next := s.Stored(version + 1); next != nil {
		until = ptr.Value(next.Job.JobModifyIndex)
	}
	replaced := map[string]bool{}
	for _, a := range s.Allocs {
		switch {
		case a.TaskGroup != group || a.CreateIndex > until:
		case a.CreateIndex < from:
			replaced[a.NodeID] = !a.Wanted() && a.ModifyIndex > from && a.JobVersion < version && !a.Failed()
		case replaced[a.NodeID]:
			moves, replaced[a.NodeID] = append(moves, a), false
		}
	}
	return moves
}
