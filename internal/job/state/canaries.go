package state

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/spec"
)

// Canaries is where the active deployment stands with its canaries.
type Canaries struct {
	// Wanted is 0 when there is nothing to promote.
	Wanted, Healthy int
	// Auto says that every group with canaries has auto_promote.
	Auto bool
	// Crashed says that one died after it was healthy, which Nomad never makes up for.
	Crashed bool
	// Replaced says that Nomad counts more healthy canaries than there are.
	Replaced bool
}

// Ready reports whether they can be promoted.
func (c Canaries) Ready() bool { return c.Wanted > 0 && c.Healthy == c.Wanted }

// Automatic reports whether they are to be promoted without a person.
func (c Canaries) Automatic(setting spec.Canary) bool {
	return setting == spec.CanaryAuto || (c.Auto && setting != spec.CanaryManual)
}

// Canaries judges by the allocations, since a deployment's own counts include the dead.
func (s *State) Canaries() Canaries {
	d := s.Active()
	if d == nil {
		return Canaries{}
	}
	c := Canaries{Auto: true}
	for name, group := range d.TaskGroups {
		if group == nil || group.DesiredCanaries == 0 || group.Promoted {
			continue
		}
		healthy, coming, crashed := s.canariesIn(group)
		c.Wanted += group.DesiredCanaries
		c.Healthy += min(healthy, group.DesiredCanaries)
		c.Crashed = c.Crashed || (crashed && healthy+coming < group.DesiredCanaries)
		c.Replaced = c.Replaced || len(group.PlacedCanaries) > group.DesiredCanaries
		g := s.Group(name)
		c.Auto = c.Auto && g != nil && g.Update != nil && ptr.Value(g.Update.AutoPromote)
	}
	return c
}

func (s *State) canariesIn(group *api.DeploymentState) (healthy, coming int, crashed bool) {
	for _, a := range s.Allocs {
		if !slices.Contains(group.PlacedCanaries, a.ID) {
			continue
		}
		switch wasHealthy, _ := a.Judged(); s.Role(a) {
		case Ready:
			healthy++
		case Starting:
			coming++
		case Crashed:
			crashed = crashed || wasHealthy
		default:
		}
	}
	return healthy, coming, crashed
}

// Overcounted reports whether the deployment waits for more allocations than the job
// has. Nomad miscounts so when a count is lowered while a failed allocation is due for
// rescheduling.
func (s *State) Overcounted() bool {
	d := s.Active()
	if d == nil || s.Paused() || s.Kind() != Service || s.SinceActivity < Grace || !s.Whole() || s.Canaries().Wanted > 0 {
		return false
	}
	return slices.ContainsFunc(s.Job.TaskGroups, func(g *api.TaskGroup) bool {
		state := d.TaskGroups[ptr.Value(g.Name)]
		return state != nil && state.DesiredTotal > max(CountOf(g), state.HealthyAllocs)
	})
}

// Paused reports whether the live version's deployment is paused.
func (s *State) Paused() bool { return Is(s.Deployment(), api.DeploymentStatusPaused) }
