package decide

import (
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/jobdiff"
	"github.com/jobctl/jobctl/internal/jobstate"
)

const goStrict = `pacing = "strict" in jobctl.hcl, or --pacing strict, holds the pace`

// warnOfNativePace says, before a submission, which part of the update block these servers ignore.
func (p *pass) warnOfNativePace(job *api.Job, groups []string) {
	pace := rateOf(job, groups)
	nodes := jobstate.NodesOf(p.Serving(), func(a jobstate.Alloc) bool { return slices.Contains(groups, a.TaskGroup) })
	if pace.parallel == 0 || len(nodes) <= pace.parallel || !sets(job, func(*api.UpdateStrategy) bool { return true }) {
		return
	}
	switch newest := p.Servers.Newest; {
	case newest == nil:
	case !p.Servers.AnyFrom(deploymentsSince) && job.Update != nil && jobstate.Value(canonical(job).Update.MaxParallel) > 0:
		p.warn("Nomad %s does not keep max_parallel and stagger: it ignores health, and a drain, a node that flaps or any other evaluation moves the next batch at once; %s", newest, goStrict)
	case !p.Servers.AnyFrom(deploymentsSince):
		p.warn("Nomad %s ignores max_parallel and stagger in the groups of a system job, and restarts every node at once; %s", newest, goStrict)
	case !p.Servers.AllFrom(limitKeptSince):
		p.warn(`Nomad %s does not keep max_parallel when the job is evaluated; pacing = "strict" holds the pace once every server runs %s or later`, p.Servers.Oldest, limitKeptSince)
	case pace.stagger > pace.healthy && sets(job, func(u *api.UpdateStrategy) bool { return u.Stagger != nil }):
		p.warn("Nomad %s ignores stagger = %q, and moves the next batch as soon as the last is healthy; %s", newest, jobdiff.Duration(pace.stagger), goStrict)
	}
}

// sets reports whether the job has an update block, at any level, that has accepts.
func sets(job *api.Job, has func(*api.UpdateStrategy) bool) bool {
	return (job.Update != nil && has(job.Update)) || slices.ContainsFunc(job.TaskGroups, func(g *api.TaskGroup) bool { return g.Update != nil && has(g.Update) })
}

// checkNativePace reports a rollout of Nomad's own that has gone faster than its spec asks.
func (p *pass) checkNativePace() {
	if p.Kind() != jobstate.System || !p.memory.Watched || !p.open() || p.Record.Step.Kind != "" || jobstate.Temporary(jobstate.Value(p.Stored(p.Version()-1)).Job) {
		return
	}
	pace := rateOf(p.Job, nil)
	gap := pace.stagger
	// From 1.11 every job has a stagger, which means nothing unless someone chose it.
	if p.Servers.AnyFrom(deploymentsSince) && gap == *api.DefaultUpdateStrategy().Stagger {
		gap = min(gap, pace.healthy)
	}
	for _, g := range p.Job.TaskGroups {
		if own := rateOf(p.Job, []string{*g.Name}); own.parallel > 0 && p.warnOfBrokenPace(own.parallel, gap, []string{*g.Name}) {
			return
		}
	}
}

// warnOfBrokenPace names the first node that moved too soon. It compares the servers' own
// timestamps with each other, so the local clock does not matter.
func (p *pass) warnOfBrokenPace(parallel int, gap time.Duration, groups []string) bool {
	for _, group := range groups {
		moves := p.moves(group)
		for i := parallel; i < len(moves); i++ {
			// Nomad's timer starts before the batch is placed.
			if took := time.Duration(moves[i].CreateTime - moves[i-parallel].CreateTime); took < gap*3/4 {
				p.warn("the pace was broken: Nomad moved %s %s after %s, where the job asks for %s",
					p.NodeName(moves[i].NodeID), jobdiff.Duration(took.Round(100*time.Millisecond)), p.NodeName(moves[i-parallel].NodeID), rate{parallel: parallel, stagger: gap})
				return true
			}
		}
	}
	return false
}

// moves returns the allocations with which the live version has replaced others, oldest first.
func (p *pass) moves(group string) (moves []jobstate.Alloc) {
	replaced := map[string]bool{}
	for _, a := range p.Allocs {
		switch {
		case a.TaskGroup != group:
		case a.CreateIndex < p.Index():
			replaced[a.NodeID] = replaced[a.NodeID] || (!a.Wanted() && a.ModifyIndex > p.Index() && a.JobVersion < p.Version())
		case replaced[a.NodeID]:
			moves, replaced[a.NodeID] = append(moves, a), false
		}
	}
	return moves
}
