package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/redact"
)

// An inspection turns an observed state into the parts of a Detail.
type inspection struct {
	*state.State
	redactor *redact.Redactor
}

// endedKept is how many of a group's ended allocations stay in sight for their logs.
const endedKept = 3

func (in inspection) groups() []Group {
	tallies := in.Groups()
	var groups []Group
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[name]
		g := Group{Name: name, Deadline: in.deadline(name), Allocations: in.allocations(name), Progress: Progress(t.Progress())}
		if in.Group(name) != nil || len(g.Allocations) > 0 {
			groups = append(groups, g)
		}
	}
	return groups
}

// deadline is zero for a group that Nomad no longer times: it is done, paused or awaits promotion.
func (in inspection) deadline(group string) time.Time {
	d := in.Active()
	if d == nil || d.Status == api.DeploymentStatusPaused || d.TaskGroups[group] == nil {
		return time.Time{}
	}
	g := d.TaskGroups[group]
	wanted := g.DesiredTotal
	if g.DesiredCanaries > 0 && !g.Promoted {
		wanted = g.DesiredCanaries
	}
	if g.HealthyAllocs >= wanted {
		return time.Time{}
	}
	return g.RequireProgressBy
}

func (in inspection) allocations(group string) []Allocation {
	var current, ended []health.Alloc
	for _, a := range in.Allocs {
		switch {
		case a.TaskGroup != group:
		case in.Role(a) == state.Ended:
			ended = append(ended, a)
		default:
			current = append(current, a)
		}
	}
	if len(current) > 0 {
		ended = slices.DeleteFunc(ended, func(a health.Alloc) bool { return !a.Troubled() })
	}
	// The length first puts web[9] before web[10].
	slices.SortStableFunc(current, func(a, b health.Alloc) int {
		return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name), cmp.Compare(a.NodeName, b.NodeName))
	})
	slices.Reverse(ended)
	var list []Allocation
	for _, a := range append(current, ended[:min(len(ended), endedKept)]...) {
		list = append(list, in.allocation(a))
	}
	return list
}

func (in inspection) allocation(a health.Alloc) Allocation {
	out := Allocation{
		ID: a.ID, Node: cmp.Or(a.NodeName, a.NodeID), Version: in.versionOf(a), Role: in.role(a), Created: time.Unix(0, a.CreateTime),
	}
	for _, name := range slices.Sorted(maps.Keys(a.TaskStates)) {
		if !a.TaskStates[name].StartedAt.IsZero() {
			out.Tasks = append(out.Tasks, name)
		}
	}
	if a.Troubled() {
		trouble := a.Trouble()
		out.Trouble = in.redactor.Text(strings.Replace(trouble.Summary, " on "+a.NodeName, "", 1))
		if at := slices.Index(out.Tasks, trouble.Task); at > 0 {
			out.Tasks[0], out.Tasks[at] = out.Tasks[at], out.Tasks[0]
		}
	}
	return out
}

var publicRoles = map[state.Role]Role{
	state.Starting: RoleStarting, state.Ready: RoleHealthy, state.Unhealthy: RoleFailed, state.Crashed: RoleFailed,
	state.Done: RoleComplete, state.Old: RoleOld, state.Stopping: RoleStopping, state.Stranded: RoleStranded, state.Ended: RoleEnded,
}

func (in inspection) role(a health.Alloc) Role {
	role := publicRoles[in.Role(a)]
	if role == RoleHealthy && a.Canary() {
		return RoleCanary
	}
	return role
}

// versionOf returns the newest version with the allocation's spec, so that a
// scale or a revert does not look like one more.
func (in inspection) versionOf(a health.Alloc) uint64 {
	if at := slices.IndexFunc(in.Versions, func(v state.Version) bool { return v.Spec == in.SpecOfAlloc(a) }); at >= 0 && in.Role(a) != state.Ended {
		return in.Versions[at].Number
	}
	return a.JobVersion
}

func (in inspection) versions(liveCommit string) []RunningVersion {
	numbers := map[uint64]bool{}
	if in.Job != nil && !in.Stopped() && !in.Kind().Parent() {
		numbers[in.Version()] = true
	}
	for _, a := range in.Allocs {
		if in.Role(a) != state.Ended {
			numbers[in.versionOf(a)] = true
		}
	}
	var versions []RunningVersion
	for _, n := range slices.Sorted(maps.Keys(numbers)) {
		v := RunningVersion{Number: n, Commit: commitOf(in.State, n), Live: in.Job != nil && n == in.Version()}
		if v.Live {
			v.Commit = cmp.Or(liveCommit, v.Commit)
		}
		if stored := in.Stored(n); stored != nil {
			v.Stable = ptr.Value(stored.Job.Stable)
		}
		versions = append(versions, v)
	}
	return versions
}
