package state

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/spec"
)

// Canaries is where the active deployment stands with its canaries.
type Canaries struct {
	// Wanted is 0 when there is nothing to promote.
	Wanted, Healthy int
	// Auto says that every group with canaries has auto_promote.
	Auto bool
	// AutoInSpec says that the spec has it, and jobctl left it out to verify the canaries first.
	AutoInSpec bool
	// Crashed says that one died after it was healthy, which Nomad never makes up for.
	Crashed bool
	// Missing says that too few are up or starting.
	Missing bool
	// Replaced says that Nomad counts more healthy canaries than there are.
	Replaced bool
	// Rejected says that their spec did not pass its verification. A scale or a revert by hand
	// gives it a deployment again.
	Rejected bool
	// Unwell says why they must not be promoted, though Nomad may judge them healthy, or is "".
	Unwell string
	// Lagging names the groups without canaries that are not healthy yet.
	Lagging []string
}

// Ready reports whether they can be promoted.
func (c Canaries) Ready() bool { return c.AllHealthy() && len(c.Lagging) == 0 }

// AllHealthy is Ready for the canaries alone.
func (c Canaries) AllHealthy() bool { return c.Wanted > 0 && c.Healthy == c.Wanted }

// Automatic reports whether they are to be promoted without a person.
func (c Canaries) Automatic(setting spec.Canary) bool {
	return setting == spec.CanaryAuto || ((c.Auto || c.AutoInSpec) && setting != spec.CanaryManual)
}

// Canaries judges by the allocations, since a deployment's own counts include the dead.
func (s *State) Canaries() Canaries {
	d := s.Active()
	if d == nil {
		return Canaries{}
	}
	c := Canaries{Auto: true, AutoInSpec: s.promotesForSpec()}
	for name, group := range d.TaskGroups {
		if !awaitsPromotion(group) {
			continue
		}
		healthy, coming, crashed := s.canariesIn(group)
		c.Wanted += group.DesiredCanaries
		c.Healthy += min(healthy, group.DesiredCanaries)
		missing := healthy+coming < group.DesiredCanaries
		c.Missing = c.Missing || missing
		c.Crashed = c.Crashed || (crashed && missing)
		c.Replaced = c.Replaced || len(group.PlacedCanaries) > group.DesiredCanaries
		g := s.Group(name)
		c.Auto = c.Auto && g != nil && g.Update != nil && ptr.Value(g.Update.AutoPromote)
	}
	if c.Wanted == 0 {
		return c
	}
	for _, a := range s.Allocs {
		if s.JudgedCanary(a) && unwell(a) {
			c.Unwell = "a canary is no longer healthy: " + a.Trouble().Summary
		}
	}
	if c.Rejected = s.Verdict() == record.Rejected; c.Rejected {
		c.Unwell = "its spec did not pass its verification"
	}
	for name, t := range s.Groups() {
		if !awaitsPromotion(d.TaskGroups[name]) && s.Group(name) != nil && (t.Ready < t.Desired || t.Old > 0 || s.unprovenIn(name)) {
			c.Lagging = append(c.Lagging, name)
		}
	}
	slices.Sort(c.Lagging)
	return c
}

func unwell(canary health.Alloc) bool { return canary.Troubled() || canary.Relapsed() }

func awaitsPromotion(group *api.DeploymentState) bool {
	return group != nil && group.DesiredCanaries > 0 && !group.Promoted
}

// unprovenIn reports whether an allocation of the group has only just come up.
func (s *State) unprovenIn(group string) bool {
	return slices.ContainsFunc(s.Unproven(), func(a health.Alloc) bool { return a.TaskGroup == group && !a.Steady() })
}

// JudgedCanary reports whether an allocation is a canary that Nomad would promote. Nomad
// judges it once, and does not look at its tasks or checks again.
func (s *State) JudgedCanary(a health.Alloc) bool {
	healthy, _ := a.Judged()
	return healthy && a.Canary() && a.Active() && a.Wanted() && a.JobVersion == s.Version()
}

func (s *State) canariesIn(group *api.DeploymentState) (healthy, coming int, crashed bool) {
	for _, a := range s.Allocs {
		if !slices.Contains(group.PlacedCanaries, a.ID) {
			continue
		}
		switch wasHealthy, _ := a.Judged(); s.Role(a) {
		case Ready:
			if unwell(a) {
				coming++
			} else {
				healthy++
			}
		case Starting:
			coming++
		case Crashed:
			crashed = crashed || wasHealthy
		default:
		}
	}
	return healthy, coming, crashed
}

// CanaryForgotten reports whether a canary is missing that Nomad is not about to place. The
// evaluation that finds one lost with its node does not replace it, and no other need follow.
func (s *State) CanaryForgotten() bool {
	if s.Paused() || s.Kind() != Service || !s.Canaries().Missing {
		return false
	}
	explained := len(s.Placement()) > 0 || len(s.With(Crashed, Unhealthy)) > 0
	return !explained && !s.Busy() && s.SinceActivity >= Grace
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
