package decide

import (
	"math"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

const goStrict = `pacing = "strict" in jobctl.hcl, or --pacing strict, holds the pace`

// warnOfNativePace says, before a submission, which part of the update block these servers ignore.
func (p *pass) warnOfNativePace(c candidate) {
	job, groups := c.job, p.disturbed(c)
	if len(groups) == 0 || p.goal.Settings.Pacing == spec.PacingStrict {
		return
	}
	pace := rateOf(job, groups)
	nodes := state.NodesOf(p.Serving(), func(a health.Alloc) bool { return slices.Contains(groups, a.TaskGroup) })
	if pace.parallel == 0 || len(nodes) <= pace.parallel || !sets(job, func(*api.UpdateStrategy) bool { return true }) {
		return
	}
	switch newest := p.Servers.Newest; {
	case newest == nil:
	case !p.Servers.AnyFrom(deploymentsSince) && job.Update != nil && ptr.Value(state.Canonical(job).Update.MaxParallel) > 0:
		p.warn("Nomad %s does not keep max_parallel and stagger: it ignores health, and a drain, a node that flaps or any other evaluation moves the next batch at once; %s", newest, goStrict)
	case !p.Servers.AnyFrom(deploymentsSince):
		p.warn("Nomad %s ignores max_parallel and stagger in the groups of a system job, and restarts every node at once; %s", newest, goStrict)
	case !p.Servers.AllFrom(limitKeptSince):
		p.warn(`Nomad %s does not keep max_parallel when the job is evaluated; pacing = "strict" holds the pace once every server runs %s or later`, p.Servers.Oldest, limitKeptSince)
	case pace.stagger > pace.healthy && sets(job, func(u *api.UpdateStrategy) bool { return u.Stagger != nil }):
		p.warn("Nomad %s ignores stagger = %q, and moves the next batch as soon as the last is healthy; %s", newest, words.Duration(pace.stagger), goStrict)
	}
}

// sets reports whether the job has an update block, at any level, that has accepts.
func sets(job *api.Job, has func(*api.UpdateStrategy) bool) bool {
	return (job.Update != nil && has(job.Update)) || slices.ContainsFunc(job.TaskGroups, func(g *api.TaskGroup) bool { return g.Update != nil && has(g.Update) })
}

// checkPace reports a rollout that Nomad has taken faster than its spec asks.
func (p *pass) checkPace() {
	if p.Kind() != state.System || !p.memory.Watched {
		return
	}
	// A crash lets one more batch go, which may show only after the return has begun.
	if before := p.Stored(p.Version() - 1); before != nil && state.Temporary(before.Job) {
		if st, err := state.StageOf(before.Job); err == nil && st.Technique == state.Deployment {
			p.warnOfBrokenPace(before.Number, rateOf(st.New, st.Groups), st.Groups)
		}
		return
	}
	for _, g := range p.Job.TaskGroups {
		group := []string{ptr.Value(g.Name)}
		pace := rateOf(p.Job, group)
		// From 1.11 every job has a stagger, which means nothing unless someone chose it.
		if p.Servers.AnyFrom(deploymentsSince) && pace.stagger == *api.DefaultUpdateStrategy().Stagger {
			pace.stagger = min(pace.stagger, pace.healthy)
		}
		if p.Open() && pace.parallel > 0 && p.warnOfBrokenPace(p.Version(), pace, group) {
			return
		}
	}
}

// warnOfBrokenPace names the first node that a version moved too soon. It compares the
// servers' timestamps with each other, so the local clock does not matter.
func (p *pass) warnOfBrokenPace(version uint64, pace rate, groups []string) bool {
	for _, group := range groups {
		moves := p.moves(version, group)
		for i := pace.parallel; i < len(moves); i++ {
			last := moves[i-pace.parallel]
			// Nomad's timer starts before the batch is placed.
			if took := time.Duration(moves[i].CreateTime - last.CreateTime); took < pace.stagger*3/4 {
				p.warn("the pace was broken: Nomad moved %s only %s after %s, where the job asks for %s",
					p.NodeName(moves[i].NodeID), words.Duration(took.Round(100*time.Millisecond)), p.NodeName(last.NodeID), pace)
				return true
			}
		}
	}
	return false
}

// moves returns the allocations with which a version replaced others, oldest first.
func (p *pass) moves(version uint64, group string) (moves []health.Alloc) {
	from, until := ptr.Value(p.Stored(version).Job.JobModifyIndex), uint64(math.MaxUint64)
	if next := p.Stored(version + 1); next != nil {
		until = ptr.Value(next.Job.JobModifyIndex)
	}
	replaced := map[string]bool{}
	for _, a := range p.Allocs {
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
