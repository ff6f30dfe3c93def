package pacing

import (
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

// Failure returns the first sign that the new spec has failed, and the version that showed it.
func (r *Rollout) Failure() (uint64, string) {
	for _, a := range r.Allocs {
		if r.IsNew(r.Stage, a) && (r.rate.broken(a) || r.doomed(a)) && r.Role(a) != state.Stranded {
			r.warn("%s", a.Trouble().Summary)
			return a.JobVersion, "it did not stay healthy on " + r.NodeName(a.NodeID)
		}
	}
	if d := r.Deployment(); state.Is(d, api.DeploymentStatusFailed) {
		return r.Version(), state.DeploymentFailure(d)
	}
	if crowded := r.crowded(); len(crowded) > 0 && !r.Congested() {
		return r.Version(), record.Brief("it does not fit on " + r.names(crowded) + ": " + r.Placement()[0])
	}
	return 0, ""
}

// crowded returns the nodes that have given up the old spec and have no room for the new.
func (r *Rollout) crowded() []string {
	if r.Vacant || !r.Evaluated() || len(r.Placement()) == 0 {
		return nil
	}
	lacking := map[string]bool{}
	for _, g := range r.Stage.Groups {
		for _, id := range append(r.MissingIn(g), r.MissingIn(state.CopyOf(g))...) {
			lacking[id] = true
		}
	}
	return state.NodesOf(r.Allocs, func(a health.Alloc) bool {
		return lacking[a.NodeID] && r.Moves(a) && !a.Wanted() && a.ModifyIndex > r.since()
	})
}

// since returns an index from before the last move.
func (r *Rollout) since() uint64 {
	if before := r.Stored(r.Version() - 1); before != nil && r.Technique == state.Fence {
		return ptr.Value(before.Job.JobModifyIndex)
	}
	return r.Index()
}
