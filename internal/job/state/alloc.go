package state

import (
	"cmp"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
)

// A Role is what an allocation is to its job right now.
type Role string

// The roles. The first five are of the live spec.
const (
	Starting  Role = "starting"
	Ready     Role = "healthy"
	Unhealthy Role = "unhealthy" // alive, but its deployment judged it so
	Crashed   Role = "failed"    // and not replaced
	Done      Role = "complete"  // of a batch job
	Old       Role = "old"
	Stopping  Role = "stopping"
	Stranded  Role = "stranded" // on a node that Nomad cannot update
	Ended     Role = "ended"
)

// Role returns what an allocation is to the job.
func (s *State) Role(a health.Alloc) Role {
	current := s.Job != nil && s.SpecOfAlloc(a) == s.Spec() && !s.misplaced(a)
	switch {
	case a.Alive() && s.unreachable(a):
		return Stranded
	case !a.Active():
		return s.endedRole(a, current)
	case !current && a.Wanted() && s.setAside(a):
		return Stranded
	case !a.Wanted():
		return Stopping
	case !current:
		return Old
	case a.Rejected():
		return Unhealthy
	case !a.Up() || s.Kind().Finishes() || s.AwaitsJudgement(a):
		return Starting
	}
	return Ready
}

func (s *State) endedRole(a health.Alloc, current bool) Role {
	if s.Kind().Finishes() {
		// Each version of a batch job is a run of its own.
		current = (a.JobVersion == s.Version() && a.CreateIndex > s.Created()) || slices.Contains(s.KeptFailures, a.ID)
	}
	counts := current && a.NextAllocation == ""
	switch {
	case counts && s.Kind().Finishes() && a.Succeeded():
		return Done
	case counts && a.Failed() && (a.Wanted() || s.Kind().Finishes()):
		return Crashed
	case counts && s.cutShort(a):
		return Crashed
	case a.Alive():
		return Stopping
	}
	return Ended
}

// cutShort reports whether a node's run of a sysbatch job was stopped or lost, and not made up
// for. The job's other nodes must not pass for all of it.
func (s *State) cutShort(a health.Alloc) bool {
	if s.Kind() != Sysbatch || a.JobVersion != s.Version() || (!a.Interrupted() && !a.OutOfReach()) {
		return false
	}
	return s.lastOnNode(a)
}

// EarlierFailures returns the failed runs of a sysbatch job's earlier versions that no run has
// followed. Nomad does not repeat one for a version that leaves its tasks as they are.
func (s *State) EarlierFailures() []health.Alloc {
	if s.Kind() != Sysbatch {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Allocs), func(a health.Alloc) bool {
		return !a.Failed() || a.JobVersion == s.Version() || a.CreateIndex < s.Created() || !s.lastOnNode(a)
	})
}

func (s *State) lastOnNode(a health.Alloc) bool {
	return !slices.ContainsFunc(s.Allocs, func(later health.Alloc) bool {
		return later.NodeID == a.NodeID && later.TaskGroup == a.TaskGroup && later.CreateIndex > a.CreateIndex
	})
}

// AwaitsJudgement reports whether a deployment has yet to judge the allocation.
func (s *State) AwaitsJudgement(a health.Alloc) bool {
	d := s.Deployment()
	if _, judged := a.Judged(); judged || d == nil || d.TaskGroups[a.TaskGroup] == nil {
		return false
	}
	return s.Active() != nil || (d.Status == api.DeploymentStatusFailed && s.Kind() == Service)
}

func (s *State) unreachable(a health.Alloc) bool {
	node := s.Nodes[a.NodeID]
	if node == nil {
		// Nomad forgets a node that stays down, and nobody reports how its tasks ended.
		return a.OutOfReach() || (s.Nodes != nil && !a.Active())
	}
	return a.OutOfReach() || node.Status == api.NodeStatusDown || node.Status == api.NodeStatusDisconnected
}

// setAside reports whether the system scheduler leaves the allocation's node alone.
func (s *State) setAside(a health.Alloc) bool {
	node := s.Nodes[a.NodeID]
	return node != nil && (s.Kind() == System || s.Kind() == Sysbatch) && !schedulable(node)
}

// With returns the allocations that have one of the roles.
func (s *State) With(roles ...Role) (allocs []health.Alloc) {
	for _, a := range s.Allocs {
		if slices.Contains(roles, s.Role(a)) {
			allocs = append(allocs, a)
		}
	}
	return allocs
}

// ShuttingDown returns the allocations whose tasks are on their way out. A failed one is
// among them until its last task has exited.
func (s *State) ShuttingDown() []health.Alloc {
	return slices.DeleteFunc(s.With(Stopping, Crashed), func(a health.Alloc) bool { return !a.Alive() })
}

// Unreplaced returns the failed allocations that still fill a place in a service's count. One of an
// earlier spec does if the change was in place, since Nomad updates no allocation that has ended.
func (s *State) Unreplaced() []health.Alloc {
	return slices.DeleteFunc(slices.Clone(s.Allocs), func(a health.Alloc) bool {
		return s.Kind() != Service || !a.Failed() || !a.Wanted() || a.NextAllocation != "" || a.CreateIndex < s.Created()
	})
}

// Unproven returns the allocations of the live spec that are on their way to being healthy.
func (s *State) Unproven() []health.Alloc {
	return slices.DeleteFunc(s.With(Starting, Ready), func(a health.Alloc) bool { return s.Role(a) == Ready && a.Healthy() })
}

// describeAllocs gives each allocation its group and its rule.
func (s *State) describeAllocs() {
	if s.Job == nil {
		return
	}
	rules := s.Job
	// The update blocks of a temporary job say nothing of health.
	stage, err := StageOf(s.Job)
	if err == nil {
		rules = stage.Towards(s.Record.Step)
	}
	for i := range s.Allocs {
		a := &s.Allocs[i]
		a.Group = s.Group(a.TaskGroup)
		if v := s.Stored(a.JobVersion); v != nil && a.CreateIndex > s.Created() {
			a.Group = v.Job.LookupTaskGroup(a.TaskGroup)
		}
		a.Rule = health.RuleOf(rules.LookupTaskGroup(stage.RealGroup(*a)))
	}
}

// LastPlaced returns the index at which the newest allocation was made.
func (s *State) LastPlaced() (index uint64) {
	for _, a := range s.Allocs {
		index = max(index, a.CreateIndex)
	}
	return index
}

// AllocsOf returns the listed allocations, oldest first.
func AllocsOf(stubs []*api.AllocationListStub) []health.Alloc {
	allocs := make([]health.Alloc, len(stubs))
	for i, stub := range stubs {
		allocs[i].AllocationListStub = stub
	}
	slices.SortFunc(allocs, func(a, b health.Alloc) int {
		return cmp.Or(cmp.Compare(a.CreateIndex, b.CreateIndex), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return allocs
}

// Lacks reports whether an allocation is newer than this look.
func (s *State) Lacks(stub *api.AllocationListStub) bool {
	return !slices.ContainsFunc(s.Allocs, func(a health.Alloc) bool { return a.ID == stub.ID })
}
