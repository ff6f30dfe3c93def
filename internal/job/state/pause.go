package state

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/ptr"
)

// Paused reports whether the live version's deployment is paused.
func (s *State) Paused() bool { return Is(s.Deployment(), api.DeploymentStatusPaused) }

// deadlinePausedSince is the release from which a pause stops the progress deadline too.
const deadlinePausedSince = "2.0.1"

// PauseDeadline says when Nomad fails the active deployment although it is paused, or returns "".
func (s *State) PauseDeadline() string {
	d := s.Active()
	if d == nil || s.Servers.AllFrom(deadlinePausedSince) {
		return ""
	}
	var first time.Time
	for _, group := range d.TaskGroups {
		wanted := ptr.Value(group).DesiredTotal
		if awaitsPromotion(group) {
			wanted = group.DesiredCanaries
		}
		if by := ptr.Value(group).RequireProgressBy; !by.IsZero() && group.HealthyAllocs < wanted && (first.IsZero() || by.Before(first)) {
			first = by
		}
	}
	if first.IsZero() {
		return ""
	}
	return "its progress deadline keeps running, so Nomad fails it at about " + first.UTC().Format("2006-01-02 15:04:05 UTC") + " unless it is resumed"
}

// ExpiredInPause reports whether a deployment failed only because its progress deadline
// passed during a pause. Nomad does not say so, but nothing else lets the deadline pass
// with every allocation healthy and room for the next.
func (s *State) ExpiredInPause(d *api.Deployment) bool {
	if !Is(d, api.DeploymentStatusFailed) || !strings.Contains(d.StatusDescription, "progress deadline") {
		return false
	}
	for _, group := range d.TaskGroups {
		if group != nil && (group.UnhealthyAllocs > 0 || group.HealthyAllocs < group.PlacedAllocs) {
			return false
		}
	}
	during := slices.DeleteFunc(slices.Clone(s.Evals), func(e *api.Evaluation) bool {
		return e.ModifyIndex < d.CreateIndex || e.CreateIndex >= d.ModifyIndex
	})
	unplaced := func(e *api.Evaluation) bool { return len(e.FailedTGAllocs) > 0 }
	crashed := func(a health.Alloc) bool { return a.JobVersion == d.JobVersion && a.Failed() }
	return len(during) > 0 && !slices.ContainsFunc(during, unplaced) && !slices.ContainsFunc(s.Allocs, crashed)
}
