package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// An Alloc is an allocation, and how long it has been seen as it is.
type Alloc struct {
	*api.AllocationListStub
	// Age counts from its placement, and Up from the last start of any of its tasks.
	Age, Up time.Duration
}

// Alive reports whether the allocation may have processes.
func (a Alloc) Alive() bool {
	return a.ClientStatus == api.AllocClientStatusPending || a.ClientStatus == api.AllocClientStatusRunning
}

// Wanted reports whether the scheduler means it to run.
func (a Alloc) Wanted() bool { return a.DesiredStatus == api.AllocDesiredStatusRun }

// Canary reports whether it is a canary that has not been promoted.
func (a Alloc) Canary() bool { return a.DeploymentStatus != nil && a.DeploymentStatus.Canary }

// Judged returns what a deployment made of its health, if one has.
func (a Alloc) Judged() (healthy, judged bool) {
	if a.DeploymentStatus == nil || a.DeploymentStatus.Healthy == nil {
		return false, false
	}
	return *a.DeploymentStatus.Healthy, true
}

// Restarts returns how often its tasks have been restarted.
func (a Alloc) Restarts() (n uint64) {
	for _, t := range a.TaskStates {
		n += t.Restarts
	}
	return n
}

// Short returns the start of its ID, as Nomad shows it.
func (a Alloc) Short() string { return a.ID[:min(8, len(a.ID))] }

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
func (s *State) Role(a Alloc) Role {
	current := s.Job != nil && s.SpecOfAlloc(a) == s.Spec()
	switch {
	case a.ClientStatus == api.AllocClientStatusUnknown:
		return Stranded
	case !a.Alive():
		return s.endedRole(a, current)
	case s.unreachable(a) || (!current && a.Wanted() && s.setAside(a)):
		return Stranded
	case !a.Wanted():
		return Stopping
	case !current:
		return Old
	}
	switch healthy, judged := a.Judged(); {
	case judged && !healthy:
		return Unhealthy
	case a.ClientStatus != api.AllocClientStatusRunning || s.Kind().Finishes():
		return Starting
	case !judged && s.awaitsJudgement(a):
		return Starting
	}
	return Ready
}

func (s *State) endedRole(a Alloc, current bool) Role {
	if s.Kind().Finishes() {
		// Each version of a batch job is a run of its own.
		current = a.JobVersion == s.Version() && a.CreateIndex > s.Created()
	}
	switch {
	case !current || a.NextAllocation != "":
		return Ended
	case a.ClientStatus == api.AllocClientStatusComplete && s.Kind().Finishes() && (a.Wanted() || ranToEnd(a)):
		return Done
	case a.ClientStatus == api.AllocClientStatusFailed && (a.Wanted() || s.Kind().Finishes()):
		return Crashed
	}
	return Ended
}

// ranToEnd tells an allocation that was stopped after its work from one stopped during it.
func ranToEnd(a Alloc) bool {
	for _, t := range a.TaskStates {
		if t.Failed || slices.ContainsFunc(t.Events, func(e *api.TaskEvent) bool { return e.Type == api.TaskKilling }) {
			return false
		}
	}
	return len(a.TaskStates) > 0
}

func (s *State) awaitsJudgement(a Alloc) bool {
	d := s.Deployment()
	if d == nil || d.TaskGroups[a.TaskGroup] == nil {
		return false
	}
	return s.Active() != nil || (d.Status == api.DeploymentStatusFailed && s.Kind() == Service)
}

func (s *State) unreachable(a Alloc) bool {
	node := s.Nodes[a.NodeID]
	return node != nil && (node.Status == api.NodeStatusDown || node.Status == api.NodeStatusDisconnected)
}

// setAside reports whether the system scheduler leaves the allocation's node alone.
func (s *State) setAside(a Alloc) bool {
	node := s.Nodes[a.NodeID]
	return node != nil && (s.Kind() == System || s.Kind() == Sysbatch) && !schedulable(node)
}

// With returns the allocations that have one of the roles.
func (s *State) With(roles ...Role) (allocs []Alloc) {
	for _, a := range s.Allocs {
		if slices.Contains(roles, s.Role(a)) {
			allocs = append(allocs, a)
		}
	}
	return allocs
}

// LastPlaced returns the index at which the newest allocation was made.
func (s *State) LastPlaced() (index uint64) {
	for _, a := range s.Allocs {
		index = max(index, a.CreateIndex)
	}
	return index
}

const (
	// A task that crashes at once still shows as running for a moment.
	defaultSteady = 2 * time.Second
	// defaultDeadline is Nomad's default healthy_deadline.
	defaultDeadline = 5 * time.Minute
)

// Steady reports whether a running allocation has proved itself: to a deployment or,
// without one, by staying up for min_healthy_time.
func (s *State) Steady(a Alloc) bool {
	if healthy, _ := a.Judged(); healthy {
		return true
	}
	need := defaultSteady
	if g := s.Group(a.TaskGroup); g != nil && g.Update != nil && ptr.Value(g.Update.MinHealthyTime) > 0 {
		need = *g.Update.MinHealthyTime
	}
	return a.Up >= need
}

// Overdue reports whether an allocation has used up its healthy_deadline.
func (s *State) Overdue(a Alloc) bool {
	deadline := defaultDeadline
	if g := s.Group(a.TaskGroup); g != nil && g.Update != nil && ptr.Value(g.Update.HealthyDeadline) > 0 {
		deadline = *g.Update.HealthyDeadline
	}
	return a.Age > deadline
}

// AllocsOf returns the listed allocations, oldest first.
func AllocsOf(stubs []*api.AllocationListStub) []Alloc {
	allocs := make([]Alloc, len(stubs))
	for i, stub := range stubs {
		allocs[i].AllocationListStub = stub
	}
	slices.SortFunc(allocs, func(a, b Alloc) int {
		return cmp.Or(cmp.Compare(a.CreateIndex, b.CreateIndex), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return allocs
}

// Lacks reports whether an allocation is newer than this look.
func (s *State) Lacks(stub *api.AllocationListStub) bool {
	return !slices.ContainsFunc(s.Allocs, func(a Alloc) bool { return a.ID == stub.ID })
}
