package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// Moves reports whether the rollout has to replace an allocation's group.
func (st Stage) Moves(a health.Alloc) bool {
	return slices.Contains(st.Groups, a.TaskGroup) || st.IsCopy(a)
}

// IsCopy reports whether an allocation is of a fence's temporary group.
func (st Stage) IsCopy(a health.Alloc) bool {
	return st.Technique == Fence && slices.ContainsFunc(st.Groups, func(g string) bool { return CopyOf(g) == a.TaskGroup })
}

// RealGroup returns the name of an allocation's group, or of the one that it is a copy of.
func (st Stage) RealGroup(a health.Alloc) string {
	if st.IsCopy(a) {
		return strings.TrimSuffix(a.TaskGroup, CopyOf(""))
	}
	return a.TaskGroup
}

// Towards returns the spec that the rollout is heading for, with its defaults filled in.
func (st Stage) Towards(step record.Step) *api.Job {
	if step.Unwinding() {
		return Canonical(st.Old)
	}
	return Canonical(st.New)
}

// IsNew reports whether an allocation runs the spec that the stage is rolling out.
// Nomad raises an allocation's version only where its tasks stay the same.
func (s *State) IsNew(st Stage, a health.Alloc) bool {
	switch {
	case !st.Moves(a) || a.JobVersion <= st.From || a.CreateIndex < s.Created():
		return false
	case st.Technique == Fence && !st.IsCopy(a):
		return st.Switched > 0 && a.JobVersion >= st.Switched
	}
	return true
}

// Schedulable reports whether the scheduler acts on a node.
func (s *State) Schedulable(id string) bool { return s.Nodes[id] != nil && schedulable(s.Nodes[id]) }

// Serving returns the allocations that are active and meant to be, on nodes that the scheduler acts on.
func (s *State) Serving() []health.Alloc {
	return slices.DeleteFunc(slices.Clone(s.Allocs), func(a health.Alloc) bool {
		return !a.Active() || !a.Wanted() || (s.Nodes != nil && !s.Schedulable(a.NodeID))
	})
}

// NodesOf returns the IDs of the nodes that have an allocation which pick accepts, in order.
func NodesOf(allocs []health.Alloc, pick func(health.Alloc) bool) (ids []string) {
	for _, a := range allocs {
		if pick(a) {
			ids = append(ids, a.NodeID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Evaluated reports whether the scheduler has had its first go at the live version.
// Unlike not being busy, that lasts through a stream of evaluations.
func (s *State) Evaluated() bool {
	return !s.Busy() || slices.ContainsFunc(s.Evals, func(e *api.Evaluation) bool {
		return e.Status == api.EvalStatusComplete && e.CreateIndex >= s.Index()
	})
}

// Congested reports whether the scheduler's last pass failed only for a passing reason: a
// node takes nothing while any job's old and new allocations both have a static port there.
func (s *State) Congested() bool {
	var last *api.Evaluation
	for _, e := range s.Evals {
		if e.Status == api.EvalStatusComplete && (last == nil || e.ModifyIndex > last.ModifyIndex) {
			last = e
		}
	}
	exhausted, colliding := 0, 0
	for _, m := range ptr.Value(last).FailedTGAllocs {
		exhausted += ptr.Value(m).NodesExhausted
		colliding += ptr.Value(m).DimensionExhausted["network: port collision"]
	}
	return colliding > 0 && colliding == exhausted
}

// PacedProgress says how far a strictly paced rollout has come.
func (s *State) PacedProgress(st Stage) string {
	serving := s.Serving()
	all := NodesOf(serving, st.Moves)
	if st.Vacant {
		all = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all, st.Batch))))
	}
	fresh := NodesOf(serving, func(a health.Alloc) bool { return s.IsNew(st, a) })
	text := fmt.Sprintf("%d of %s on the new spec", len(fresh), words.Count(len(all), "node", "nodes"))
	if copies := NodesOf(serving, st.IsCopy); st.Switched > 0 && len(copies) > 0 {
		text += fmt.Sprintf(", %d of them under a temporary group name", len(copies))
	}
	return text
}

// diagnosePaced never calls a temporary job healthy, however well it runs.
func (s *State) diagnosePaced() Diagnosis {
	st, err := StageOf(s.Job)
	switch {
	case err != nil:
		return Diagnosis{Stalled, "its strictly paced rollout is unfinished, and " + err.Error()}
	case s.Record.Step.Unwinding():
		return Diagnosis{Rolling, "its strictly paced rollout is unfinished and returning to the old spec, with " + s.PacedProgress(st)}
	}
	return Diagnosis{Rolling, "its strictly paced rollout is unfinished, with " + s.PacedProgress(st)}
}
