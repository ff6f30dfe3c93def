package pacing

import (
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// A system job's deployment moves a batch as soon as the last one counts as healthy, so
// holding that verdict back holds the pace. Where tasks alone decide it, jobctl gives
// the verdict. Then nothing moves while no run watches.

const manualHealth = "manual"

// withheld returns the new spec with its batches' health held back.
func withheld(st state.Stage, pace rate) *api.Job {
	job := compare.Copy(st.New)
	for i, g := range state.Canonical(st.New).TaskGroups {
		u := g.Update
		if u == nil || ptr.Value(u.MaxParallel) == 0 {
			continue
		}
		// Without a progress deadline, the first unhealthy allocation ends the deployment. With
		// one, Nomad goes on to the next batch. Its own revert could pick a temporary version.
		u.MaxParallel, u.ProgressDeadline, u.AutoRevert = new(pace.parallel), new(time.Duration(0)), new(false)
		switch {
		case !judgedByChecks(g):
			u.HealthCheck = new(manualHealth)
		case slices.Contains(st.Groups, *g.Name):
			// Only the client sees the checks, so it is the one to wait.
			u.MinHealthyTime, u.HealthyDeadline = new(pace.soak()), new(max(pace.deadline, pace.healthy+time.Second)+pace.stagger)
		}
		job.TaskGroups[i].Update = u
	}
	return job
}

func judgedByChecks(g *api.TaskGroup) bool { return health.RuleOf(g).ByChecks }

// doomed reports whether an allocation keeps crashing and is near the end of its restarts.
// Once it fails, Nomad takes another batch, and keeps a failed deployment on record.
func (r *Rollout) doomed(a health.Alloc) bool {
	g := r.Group(a.TaskGroup)
	if r.Technique != state.Deployment || g == nil || !a.Active() || !a.Wanted() || r.rate.steady(a) {
		return false
	}
	const looping = 2
	return len(a.Crashes()) >= looping && slices.ContainsFunc(g.Tasks, func(t *api.Task) bool {
		policy, state := t.RestartPolicy, a.TaskStates[t.Name]
		return policy != nil && state != nil && state.Restarts > 0 && int(state.Restarts)+1 >= ptr.Value(policy.Attempts)
	})
}

func (r *Rollout) deploy() Move {
	for _, name := range r.Stage.Groups {
		if r.Group(name) == nil {
			r.warn("group %s is new, and Nomad starts it on every node at once", name)
		}
	}
	r.Deployed = r.Version() + 1
	return r.stage(withheld(r.Stage, r.rate), "moving a batch")
}

func (r *Rollout) nextDeployment() Move {
	switch {
	case r.back():
		// The old spec's own deployment takes the nodes back, health-gated.
		return Move{Do: Arrive}
	case !r.Evaluated():
		return Move{Do: AwaitScheduler}
	case r.Paused():
		return move(AwaitResume, "%s", r.PacedProgress(r.Stage))
	}
	if warning := tooSoon(r.State, r.Version(), r.rate, r.Stage.Groups); warning != "" {
		r.warn("%s", warning)
	}
	serving := r.Serving()
	unmoved := state.NodesOf(serving, func(a health.Alloc) bool { return r.Moves(a) && !r.IsNew(r.Stage, a) })
	var onTrial []health.Alloc
	for _, a := range serving {
		if _, judged := a.Judged(); !judged && a.JobVersion == r.Version() {
			onTrial = append(onTrial, a)
		}
	}
	if next, held := r.holdDeployment(onTrial, len(unmoved) == 0); held {
		return next
	}
	switch {
	case len(unmoved) == 0:
		return Move{Do: Arrive}
	case r.Active() == nil:
		// Nomad counts nodes that have left among the healthy, and so may end the deployment early.
		return r.deploy()
	case len(onTrial) > 0:
		return r.release(onTrial)
	case r.Canaries().Wanted > 0:
		return Move{Do: FollowCanaries}
	case r.SinceActivity >= r.rate.stagger+state.Grace:
		// The last batch was of nodes that the new spec has no use for.
		return move(Evaluate, "moving the next batch, with %s", r.PacedProgress(r.Stage))
	}
	return r.waitFor("waiting for Nomad to move the next batch")
}

// holdDeployment returns what the allocations that have no verdict yet have to wait for.
func (r *Rollout) holdDeployment(onTrial []health.Alloc, last bool) (Move, bool) {
	if unsteady := state.NodesOf(onTrial, func(a health.Alloc) bool { return r.Moves(a) && !r.rate.steady(a) }); len(unsteady) > 0 {
		return r.waitFor("waiting for %s to be healthy", r.names(unsteady)), true
	}
	young := state.NodesOf(onTrial, func(a health.Alloc) bool {
		// A node that has joined since was not moved, and a growing fleet must not hold the rollout for ever.
		joined := r.Nodes[a.NodeID] != nil && r.Nodes[a.NodeID].CreateIndex > r.Index()
		return !r.declared(a) || (r.Moves(a) && !last && !joined && a.UpFor < r.rate.soak())
	})
	if len(young) > 0 {
		return r.waitFor("waiting out the stagger of %s after %s", words.Duration(r.rate.stagger), r.names(young)), true
	}
	return Move{}, false
}

// declared reports whether it is for jobctl to say that an allocation is healthy.
func (r *Rollout) declared(a health.Alloc) bool {
	g := r.Group(a.TaskGroup)
	return r.Active() == nil || g == nil || g.Update == nil || ptr.Value(g.Update.MaxParallel) == 0 || ptr.Value(g.Update.HealthCheck) == manualHealth
}

// release lets Nomad move the next batch. Each group picks its own nodes, and groups
// pick the same ones only if the same are left to them; the others wait their turn.
func (r *Rollout) release(onTrial []health.Alloc) Move {
	serving := r.Serving()
	left := func(group string) []string {
		return state.NodesOf(serving, func(a health.Alloc) bool { return a.TaskGroup == group && r.Moves(a) && !r.IsNew(r.Stage, a) })
	}
	var first []string
	next := move(MarkHealthy, "moving the next batch, with %s", r.PacedProgress(r.Stage))
	for _, a := range onTrial {
		nodes := left(a.TaskGroup)
		if first == nil {
			first = nodes
		}
		if len(nodes) == 0 || slices.Equal(nodes, first) {
			next.Allocs = append(next.Allocs, a.ID)
		}
	}
	return next
}
