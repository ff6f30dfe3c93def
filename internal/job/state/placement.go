package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/release"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// Placement says why the scheduler's last pass left allocations unplaced.
func (s *State) Placement() []string {
	var last *api.Evaluation
	blocked := false
	for _, e := range s.Evals {
		blocked = blocked || e.Status == api.EvalStatusBlocked
		if e.Status == api.EvalStatusComplete && e.ModifyIndex > s.Index() && (last == nil || e.ModifyIndex > last.ModifyIndex) {
			last = e
		}
	}
	// A pass over a failed deployment tries nothing, while an earlier failure still stands.
	for _, e := range s.Evals {
		if blocked && last != nil && len(last.FailedTGAllocs) == 0 && len(e.FailedTGAllocs) > 0 && e.ModifyIndex > s.Index() && s.stillBlocked(e) {
			last = e
		}
	}
	if last == nil {
		return nil
	}
	ranHere := s.Kind() == Sysbatch && len(s.With(Crashed)) > 0
	fitsSomewhere := len(s.With(Ready, Starting, Done)) > 0 || ranHere || s.KeptItsResult() || (s.Expected != nil && len(s.Missing()) > 0)
	return Unplaced(last.FailedTGAllocs, s.Job, fitsSomewhere)
}

func (s *State) stillBlocked(e *api.Evaluation) bool {
	return slices.ContainsFunc(s.Evals, func(b *api.Evaluation) bool {
		return b.Status == api.EvalStatusBlocked && (b.ID == e.BlockedEval || b.ID == e.ID)
	})
}

// Unplaced puts the scheduler's metrics into words, one line a group. For a system
// job that fits somewhere, nodes that are merely filtered are no failure.
func Unplaced(failures map[string]*api.AllocationMetric, job *api.Job, fits bool) (lines []string) {
	kind := KindOf(job)
	for _, group := range slices.Sorted(maps.Keys(failures)) {
		m := failures[group]
		if m == nil || ((kind == System || kind == Sysbatch) && fits && m.NodesExhausted == 0) {
			continue
		}
		lines = append(lines, fmt.Sprintf("group %s cannot be placed: %s", group, strings.Join(obstacles(m, job.LookupTaskGroup(group)), ", ")))
	}
	return lines
}

func drivers(g *api.TaskGroup) string {
	var names []string
	for _, t := range ptr.Value(g).Tasks {
		names = append(names, t.Driver)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " or ")
}

func obstacles(m *api.AllocationMetric, g *api.TaskGroup) (reasons []string) {
	if m.NodesEvaluated == 0 {
		reasons = append(reasons, "no node is ready and eligible in its datacenters and node pool")
	}
	for _, name := range slices.Sorted(maps.Keys(m.ConstraintFiltered)) {
		nodes := words.Count(m.ConstraintFiltered[name], "node", "nodes")
		switch {
		case name == "missing drivers":
			reasons = append(reasons, "the driver "+drivers(g)+" is missing on "+nodes)
		case strings.HasPrefix(name, "missing "), strings.HasPrefix(name, "computed class"):
			reasons = append(reasons, name+" on "+nodes)
		default:
			reasons = append(reasons, "the constraint "+name+" rules out "+nodes)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.DimensionExhausted)) {
		nodes := words.Count(m.DimensionExhausted[name], "node", "nodes")
		if _, port, taken := strings.Cut(name, "port collision"); taken {
			reasons = append(reasons, "port"+port+" is taken on "+nodes)
		} else {
			reasons = append(reasons, "not enough "+name+" on "+nodes)
		}
	}
	for _, limit := range m.QuotaExhausted {
		reasons = append(reasons, "the quota is used up: "+limit)
	}
	if len(reasons) == 0 {
		return []string{"no node fits"}
	}
	return reasons
}

// Placements returns how many allocations a dry run adds. From 1.11 the system
// scheduler counts every node that it has a use for as a placement.
func Placements(u *api.DesiredUpdates, kind Kind, servers release.Servers) int {
	switch {
	case u == nil:
		return 0
	case kind == System && servers.AnyFrom("1.11.0"):
		return max(0, int(u.Place)-int(u.Ignore+u.InPlaceUpdate+u.DestructiveUpdate))
	}
	return int(u.Place)
}

// Moved reports whether the live version asks for other nodes than an earlier one did.
func (s *State) Moved() bool {
	return slices.ContainsFunc(s.Versions, func(v Version) bool {
		return ptr.Value(v.Job.NodePool) != ptr.Value(s.Job.NodePool)
	})
}

// misplaced reports an allocation that Nomad has left in, or returned to, the job's old node pool.
func (s *State) misplaced(a health.Alloc) bool {
	node := s.Nodes[a.NodeID]
	return node != nil && s.Kind() == Service && a.Active() && s.Moved() && !inPool(s.Job, node)
}

// Misplaced names the nodes that run the live version outside its node pool, one line each.
func (s *State) Misplaced() (lines []string) {
	for _, id := range NodesOf(s.With(Old), func(a health.Alloc) bool { return s.misplaced(a) && s.SpecOfAlloc(a) == s.Spec() }) {
		lines = append(lines, fmt.Sprintf("Nomad has kept it on %s, which is in node pool %s and not in %s, as it does with a sticky or migrating ephemeral_disk",
			s.NodeName(id), s.Nodes[id].NodePool, ptr.Value(s.Job.NodePool)))
	}
	return lines
}

// SilentNodes names the nodes whose allocations Nomad still counts on and cannot reach.
func (s *State) SilentNodes() (lines []string) {
	if s.Whole() {
		return nil
	}
	for _, id := range NodesOf(s.With(Stranded), func(a health.Alloc) bool { return s.unreachable(a) && a.NextAllocation == "" }) {
		lines = append(lines, "node "+s.NodeName(id)+" is "+cmp.Or(ptr.Value(s.Nodes[id]).Status, "out of reach"))
	}
	return lines
}

// NeedsNodes reports whether the nodes have to be read to judge the job.
func (s *State) NeedsNodes() bool {
	leaving := len(s.With(Old, Stranded)) + len(s.ShuttingDown())
	return s.Kind() == System || s.Kind() == Sysbatch || leaving > 0 || (s.Kind() == Service && s.Moved())
}
