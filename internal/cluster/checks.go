package cluster

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
)

// ReadChecks fills in the checks of the allocations that pick accepts. What cannot be seen
// is no error, and is named in the result.
func (c *Cluster) ReadChecks(ctx context.Context, s *state.State, pick func(health.Alloc) bool) {
	for i, a := range s.Allocs {
		services := health.CheckedServices(a.Group)
		if len(services) == 0 || !pick(a) {
			continue
		}
		checks := health.Checks{Asked: true}
		if slices.ContainsFunc(services, func(s *api.Service) bool { return s.Provider == "nomad" }) {
			checks = c.nomadChecks(ctx, s.Key.Scope(), a)
		}
		if slices.ContainsFunc(services, func(s *api.Service) bool { return s.Provider != "nomad" }) {
			checks.Unseen = "they are in Consul"
		}
		s.Allocs[i].Checks = checks
	}
}

func (c *Cluster) nomadChecks(ctx context.Context, scope job.Scope, a health.Alloc) health.Checks {
	checks := health.Checks{Asked: true}
	results, err := c.Client.Checks(ctx, scope, a.ID)
	if err != nil {
		checks.Unseen = err.Error()
	}
	for _, id := range slices.Sorted(maps.Keys(results)) {
		switch r := results[id]; {
		case r.Mode == "readiness": // on_update = "ignore"
		case r.Status == "failure":
			checks.Failing = append(checks.Failing, health.Check{Service: r.Service, Name: r.Check, Output: r.Output, StatusCode: r.StatusCode})
		case r.Status != "success":
			checks.Pending = append(checks.Pending, r.Check)
		}
	}
	return checks
}
