package pacing

import (
	"cmp"
	"slices"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/words"
)

// Behind a fence, each node runs either the real groups or their copies, and an
// evaluation finds nothing to update. The copies have the new spec. The real groups
// change theirs only once no node runs them, so a rollout moves every node out to the
// copies, switches, and moves every node home. Unwinding is the same towards the old spec.

// homeward reports whether the real groups have the spec to end with.
func (r *Rollout) homeward() bool { return (r.Switched > 0) != r.back() }

func (r *Rollout) nextFence() Move {
	if technique, _ := TechniqueFor(r.Servers); technique != state.Fence || r.Nodes == nil {
		return r.leaveFence()
	}
	switch {
	case !r.Evaluated():
		return Move{Do: AwaitScheduler}
	case r.Vacant:
		return r.refill()
	case len(r.Missing()) > 0 && r.Refilled != r.Index() && !r.Busy() && !r.leavesCrash():
		r.Refilled = r.Index()
		return move(Evaluate, "evaluating the job, which has no allocation on %s", words.List(r.Missing()))
	}
	unmoved := r.unmoved()
	last := len(unmoved) == 0 && r.homeward()
	if next, held := r.holdFence(last); held {
		return next
	}
	switch {
	case last:
		if left := state.NodesOf(r.Allocs, func(a health.Alloc) bool { return a.Active() && a.Wanted() && !r.Schedulable(a.NodeID) }); len(left) > 0 {
			r.warn("Nomad cannot update %s now, and does so unpaced once that is ready and eligible again", r.names(left))
		}
		return Move{Do: Arrive}
	case len(unmoved) == 0:
		return r.switchSpec()
	}
	return r.vacate(unmoved)
}

// leavesCrash reports whether the rollout is unwinding from a crash, which an
// evaluation would only start again.
func (r *Rollout) leavesCrash() bool { return r.back() && len(r.With(state.Crashed)) > 0 }

// leaveFence handles a fence whose servers are no longer known to be old. One more
// stage could crash the leader, and only a real spec is safe.
func (r *Rollout) leaveFence() Move {
	switch {
	case r.Servers.Newest == nil || r.Nodes == nil:
		return move(Blocked, `its strictly paced rollout cannot go on, since the token may not read the servers' version; add node { policy = "read" } to its ACL policy`)
	case r.back():
		r.warn("a server runs Nomad %s, so the nodes that have moved return all at once", r.Servers.Newest)
		return Move{Do: Arrive}
	}
	return move(Blocked, "its strictly paced rollout began before a server was upgraded to %s, and going on could crash that; %s returns the nodes that have moved, all at once",
		r.Servers.Newest, r.Key.Command("abort"))
}

// unmoved returns the nodes that are still to move in this direction, next ones first.
func (r *Rollout) unmoved() []string {
	serving := r.Serving()
	if !r.homeward() {
		// On the way back, the switch itself replaces what is not up.
		return r.byName(state.NodesOf(serving, func(a health.Alloc) bool {
			return r.Moves(a) && !r.IsCopy(a) && !slices.Contains(r.Copied, a.NodeID) && (!r.back() || r.rate.steady(a))
		}))
	}
	nodes := r.byName(slices.DeleteFunc(slices.Clone(r.Copied), func(id string) bool { return !r.Schedulable(id) }))
	if r.back() {
		down := r.notUp(nodes)
		return append(down, slices.DeleteFunc(nodes, func(id string) bool { return slices.Contains(down, id) })...)
	}
	return nodes
}

// notUp returns those of the nodes whose copies are missing or unsteady.
func (r *Rollout) notUp(nodes []string) []string {
	serving := r.Serving()
	present := state.NodesOf(serving, r.IsCopy)
	unsteady := state.NodesOf(serving, func(a health.Alloc) bool { return r.IsCopy(a) && !r.rate.steady(a) })
	for _, g := range r.Stage.Groups {
		unsteady = append(unsteady, r.MissingIn(state.CopyOf(g))...)
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(id string) bool { return slices.Contains(present, id) && !slices.Contains(unsteady, id) })
}

func (r *Rollout) byName(ids []string) []string {
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(cmp.Compare(r.NodeName(a), r.NodeName(b)), cmp.Compare(a, b)) })
	return ids
}

// holdFence returns what the next move has to wait for.
func (r *Rollout) holdFence(last bool) (Move, bool) {
	if r.back() {
		return r.holdUnwinding(last)
	}
	serving := r.Serving()
	if unsteady := state.NodesOf(serving, func(a health.Alloc) bool { return r.IsNew(r.Stage, a) && !r.rate.steady(a) }); len(unsteady) > 0 {
		return r.waitFor("waiting for %s to be healthy", r.names(unsteady)), true
	}
	if crowded := r.crowded(); len(crowded) > 0 {
		return r.waitFor("waiting for room on %s", r.names(crowded)), true
	}
	young := slices.ContainsFunc(serving, func(a health.Alloc) bool {
		return r.Moves(a) && slices.Contains(r.Batch, a.NodeID) && a.UpFor < r.rate.soak()
	})
	// A batch that has left the cluster is waited for too.
	if !last && len(r.Batch) > 0 && (young || r.SinceSubmission < r.rate.stagger) {
		return r.waitFor("waiting out the stagger of %s after %s", words.Duration(r.rate.stagger), r.names(r.Batch)), true
	}
	return Move{}, false
}

// holdUnwinding waits for health but not for the stagger. It stops where the old spec
// fails too, rather than take down the nodes that still work.
func (r *Rollout) holdUnwinding(last bool) (Move, bool) {
	arrived := func(a health.Alloc) bool {
		return r.Moves(a) && slices.Contains(r.Batch, a.NodeID) && r.IsCopy(a) != r.homeward() && a.CreateIndex > r.Index()
	}
	if last {
		return Move{}, false
	}
	serving := r.Serving()
	if unsteady := state.NodesOf(serving, func(a health.Alloc) bool { return arrived(a) && !r.rate.steady(a) && !r.rate.broken(a) }); len(unsteady) > 0 {
		return r.waitFor("returning to the old spec, and waiting for %s to be healthy", r.names(unsteady)), true
	}
	failed := state.NodesOf(r.Allocs, func(a health.Alloc) bool { return arrived(a) && a.NextAllocation == "" && r.rate.broken(a) })
	if unmoved := r.unmoved(); r.homeward() && len(failed) > 0 && len(r.notUp(unmoved)) < len(unmoved) {
		return move(Failed, "the old spec fails too on %s, so the other nodes stay as they are, with %s; fix the cause and run %s, or submit another spec with --allow-mixed",
			r.names(failed), r.PacedProgress(r.Stage), r.Key.Command("abort")), true
	}
	return Move{}, false
}

// vacate takes the next batch off both sides. The two would overlap otherwise, and their ports collide.
func (r *Rollout) vacate(unmoved []string) Move {
	size := r.rate.parallel
	if r.back() && r.homeward() {
		size = max(size, len(r.notUp(unmoved)))
	}
	r.Batch, r.Vacant = unmoved[:min(size, len(unmoved))], true
	alive := state.NodesOf(r.Allocs, func(a health.Alloc) bool { return a.Alive() && r.IsCopy(a) })
	r.Copied = slices.DeleteFunc(slices.Clone(r.Copied), func(id string) bool {
		// A node that has been drained or lost has nothing to move.
		return slices.Contains(r.Batch, id) || (r.homeward() && !r.Schedulable(id) && !slices.Contains(alive, id))
	})
	return r.stage(fence(r.Stage), "stopping the job on %s", r.names(r.Batch))
}

// refill lets the vacant batch in on the other side, once its processes have gone.
func (r *Rollout) refill() Move {
	leaving := state.NodesOf(r.Allocs, func(a health.Alloc) bool {
		return a.Alive() && r.Moves(a) && slices.Contains(r.Batch, a.NodeID) && r.Role(a) != state.Stranded && (!a.Wanted() || r.Schedulable(a.NodeID))
	})
	if len(leaving) > 0 {
		return r.waitFor("waiting for the tasks on %s to exit", r.names(leaving))
	}
	r.Vacant = false
	what := "the new spec under its real group names"
	switch {
	case !r.homeward():
		r.Copied, what = slices.Concat(r.Copied, r.Batch), "the new spec"
	case r.back():
		what = "the old spec"
	}
	return r.stage(fence(r.Stage), "starting %s on %s", what, r.names(r.Batch))
}

// switchSpec gives the real groups, which no node runs, the spec to end with.
func (r *Rollout) switchSpec() Move {
	if r.back() {
		r.Switched = 0
		r.Batch = slices.DeleteFunc(state.NodesOf(r.Allocs, r.Moves), func(id string) bool { return slices.Contains(r.Copied, id) })
		return r.stage(fence(r.Stage), "giving the real groups the old spec again")
	}
	r.Switched, r.Batch = r.Version()+1, nil
	return r.stage(fence(r.Stage), "giving the real groups the new spec, to move each node back under their names")
}
