package decide

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/pacing"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// afterStanding handles a rollout without a deployment that no evaluation moves. A system
// job's does so at its canaries, as there is no deployment to promote.
func (p *pass) afterStanding() Step {
	advice := "fix the cause, then run this again"
	if d := pacing.StaleDeployment(p.State); d != nil && p.Kind() == state.System && d.JobVersion != p.Version() {
		advice = pacing.InTheWay(d) + ", then run this again"
		groups, t := groupsWithCanaries(p.Job), p.Tally()
		// A node that has lost the job shows that stopping more would not help.
		whole := p.Expected != nil && t.Ready > 0 && t.Ready+t.Old == t.Desired
		switch {
		case len(groups) == 0:
		case !whole || p.Unverified():
			advice += ". If Nomad keeps it, commit the spec once without canaries"
		case p.promotesWithoutDeployment(groups):
			return p.stopNextBatch()
		default:
			advice += "; or let `jobctl apply --promote` move the other nodes"
		}
	}
	return finish(Exhausted, "%s; %s", p.Explain("the rollout of version "+p.number()+" does not move, with "+p.Progress()), advice)
}

func groupsWithCanaries(job *api.Job) []*api.TaskGroup {
	return slices.DeleteFunc(slices.Clone(job.TaskGroups), func(g *api.TaskGroup) bool { return ptr.Value(state.UpdateOf(job, g).Canary) == 0 })
}

func (p *pass) promotesWithoutDeployment(groups []*api.TaskGroup) bool {
	manual := slices.ContainsFunc(groups, func(g *api.TaskGroup) bool { return !ptr.Value(state.UpdateOf(p.Job, g).AutoPromote) })
	healthy := state.Canaries{Wanted: 1, Healthy: 1, Auto: !manual}
	asked := p.goal.Promote && (p.live() || p.followsLive())
	return p.Verdict() != record.Rejected && p.promotion(healthy, asked, p.Record.Step.Kind == record.Revert) == promoteNow
}

// stopNextBatch stops old allocations, which Nomad replaces with the live version.
func (p *pass) stopNextBatch() Step {
	var ids []string
	stopped := map[string]int{}
	for _, a := range p.With(state.Old) {
		if g := p.Group(a.TaskGroup); g != nil && stopped[a.TaskGroup] < max(1, ptr.Value(state.UpdateOf(p.Job, g).MaxParallel)) {
			stopped[a.TaskGroup]++
			ids = append(ids, a.ID)
		}
	}
	if len(ids) == 0 {
		return finish(Exhausted, "the rollout of version %d does not move, with %s of groups that it lacks", p.Version(), p.Progress())
	}
	p.memory.Driven = 0
	step := act(StopAllocs, "promoting by replacing %s, since Nomad has made no deployment to promote", words.Count(len(ids), "old allocation", "old allocations"))
	step.Allocs = ids
	return step
}

// warnOfUnguardedCanaries is for a system job, whose canaries may then be all that it has.
func (p *pass) warnOfUnguardedCanaries(c candidate) {
	if d := pacing.StaleDeployment(p.State); d != nil && p.Kind() == state.System && c.spec == "" && len(groupsWithCanaries(c.job)) > 0 {
		p.warn("nodes that lack the job get the new spec beside the canaries, and `jobctl promote` will find none: %s", pacing.InTheWay(d))
	}
}
