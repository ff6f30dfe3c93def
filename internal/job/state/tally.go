package state

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A Tally counts allocations by role, of one group or of the whole job.
type Tally struct {
	Desired int
	// Ready includes the complete allocations of a batch job, and Failed the unhealthy.
	Ready, Starting, Failed, Old, Stopping int
	// Canaries is how many are wanted before a promotion.
	Canaries int
}

// Progress is the part of a Tally that package diff publishes.
type Progress struct{ Desired, Ready, Starting, Failed, Old, Canaries int }

// Progress leaves out the allocations that are stopping.
func (t Tally) Progress() Progress {
	return Progress{t.Desired, t.Ready, t.Starting, t.Failed, t.Old, t.Canaries}
}

// CountOf returns a group's count.
func CountOf(g *api.TaskGroup) int {
	if g.Count == nil {
		return 1
	}
	return *g.Count
}

// Groups returns a tally for each group of the live job, and for any other that
// still has allocations.
func (s *State) Groups() map[string]*Tally {
	groups := map[string]*Tally{}
	for _, a := range s.Allocs {
		if groups[a.TaskGroup] == nil {
			groups[a.TaskGroup] = &Tally{}
		}
		groups[a.TaskGroup].add(s.Role(a))
	}
	if s.Job == nil || s.Stopped() || s.Kind().Parent() {
		return groups
	}
	for _, g := range s.Job.TaskGroups {
		name := ptr.Value(g.Name)
		if groups[name] == nil {
			groups[name] = &Tally{}
		}
		t := groups[name]
		t.Desired = s.desired(g, t)
		// A failure that others have made up for is history.
		t.Failed = max(0, min(t.Failed, t.Desired-t.Ready))
		if d := s.Active(); d != nil && d.TaskGroups[name] != nil && !d.TaskGroups[name].Promoted {
			t.Canaries = d.TaskGroups[name].DesiredCanaries
		}
	}
	return groups
}

func (t *Tally) add(role Role) {
	switch role {
	case Ready, Done:
		t.Ready++
	case Starting:
		t.Starting++
	case Crashed, Unhealthy:
		t.Failed++
	case Old:
		t.Old++
	case Stopping:
		t.Stopping++
	case Stranded, Ended:
	}
}

func (s *State) desired(g *api.TaskGroup, t *Tally) int {
	switch kind := s.Kind(); {
	case kind == Sysbatch:
		lost := slices.DeleteFunc(s.With(Stranded), func(a health.Alloc) bool { return a.TaskGroup != ptr.Value(g.Name) || !s.cutShort(a) })
		return t.Ready + t.Starting + t.Failed + len(lost)
	case kind != System || CountOf(g) == 0:
		return CountOf(g)
	}
	nodes := s.Covered(ptr.Value(g.Name))
	for _, id := range s.expected(ptr.Value(g.Name)) {
		nodes[id] = true
	}
	return len(nodes)
}

// Covered returns the nodes on which a group runs, or is about to.
func (s *State) Covered(group string) map[string]bool {
	nodes := map[string]bool{}
	for _, a := range s.With(Ready, Starting, Unhealthy, Old) {
		if a.TaskGroup == group {
			nodes[a.NodeID] = true
		}
	}
	return nodes
}

// expected falls back on the nodes where the group crashed, when the nodes are unknown.
func (s *State) expected(group string) (nodes []string) {
	if s.Expected != nil {
		return s.Expected[group]
	}
	for _, a := range s.With(Crashed) {
		if a.TaskGroup == group {
			nodes = append(nodes, a.NodeID)
		}
	}
	return nodes
}

// Tally sums the groups.
func (s *State) Tally() (sum Tally) {
	for _, t := range s.Groups() {
		sum.Desired += t.Desired
		sum.Ready += min(t.Ready, t.Desired)
		sum.Starting += t.Starting
		sum.Failed += t.Failed
		sum.Old += t.Old
		sum.Stopping += t.Stopping
		sum.Canaries += t.Canaries
	}
	return sum
}

// Whole reports whether the live spec alone runs, at its full count.
func (s *State) Whole() bool {
	t := s.Tally()
	return t.Ready == t.Desired && t.Old == 0 && !s.Nowhere()
}

// Nowhere reports whether a system job wants to run and no node is there for it.
func (s *State) Nowhere() bool {
	return s.Kind() == System && !s.Stopped() && len(s.Unmatched()) > 0 && s.Tally().Desired == 0
}

// Unmatched returns the groups of a system job that no node is there for.
func (s *State) Unmatched() (names []string) {
	if s.Kind() != System || s.Stopped() {
		return nil
	}
	groups := s.Groups()
	for _, g := range s.Job.TaskGroups {
		if CountOf(g) > 0 && groups[ptr.Value(g.Name)].Desired == 0 {
			names = append(names, ptr.Value(g.Name))
		}
	}
	return names
}

// MissingIn returns the IDs of the nodes that should run a group of a system job and do not.
func (s *State) MissingIn(group string) (ids []string) {
	covered := s.Covered(group)
	for _, id := range s.expected(group) {
		if !covered[id] && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Missing returns the names of the nodes that lack some group of a system job.
func (s *State) Missing() (names []string) {
	if s.Kind() != System || s.Stopped() {
		return nil
	}
	for _, g := range s.Job.TaskGroups {
		for _, id := range s.MissingIn(ptr.Value(g.Name)) {
			names = append(names, s.NodeName(id))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NodeName returns a node's name, or its ID where that is all there is.
func (s *State) NodeName(id string) string {
	if node := s.Nodes[id]; node != nil {
		return node.Name
	}
	for _, a := range s.Allocs {
		if a.NodeID == id && a.NodeName != "" {
			return a.NodeName
		}
	}
	return id
}
