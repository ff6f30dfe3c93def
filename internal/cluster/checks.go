package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
)

// ReadChecks fills in, as they are now, the checks of the allocations that pick accepts.
// What cannot be seen is no error, and is named in the result.
func (c *Cluster) ReadChecks(ctx context.Context, s *state.State, pick func(health.Alloc) bool) {
	c.HealthReader().ReadChecks(ctx, s, pick)
}

// A checkReading is an allocation's checks, and what they were read for.
type checkReading struct {
	checks   health.Checks
	round    round
	restarts uint64
}

// ReadChecks is Cluster.ReadChecks with the results of this round. Those from before
// a restart say nothing of the task that runs now.
func (r *HealthReader) ReadChecks(ctx context.Context, s *state.State, pick func(health.Alloc) bool) {
	stored, _ := r.checks.Load(s.Key)
	known, _ := stored.(map[string]checkReading)
	readings, now := make([]checkReading, len(s.Allocs)), r.round()
	var reads sync.WaitGroup
	for i, a := range s.Allocs {
		readings[i] = known[a.ID]
		current := readings[i].checks.Asked && readings[i].round == now
		if !current && hasChecks(a) && pick(a) {
			reads.Go(func() { readings[i] = checkReading{r.checksOf(ctx, s.Key.Scope(), a), now, a.Restarts()} })
		}
	}
	reads.Wait()

	kept := map[string]checkReading{}
	for i, a := range s.Allocs {
		if !readings[i].checks.Asked {
			continue
		}
		kept[a.ID] = readings[i]
		if readings[i].restarts == a.Restarts() && pick(a) {
			s.Allocs[i].Checks = readings[i].checks
		}
	}
	if !slices.ContainsFunc(s.Allocs, hasChecks) {
		r.checks.Delete(s.Key)
	} else if ctx.Err() == nil {
		r.checks.Store(s.Key, kept)
	}
}

func hasChecks(a health.Alloc) bool { return len(health.CheckedServices(a.Group)) > 0 }

// HasChecks reports whether a job had checks when ReadChecks last looked at it.
func (r *HealthReader) HasChecks(k job.Key) bool {
	_, has := r.checks.Load(k)
	return has
}

// checksOf asks Nomad or Consul. All services of a group have the same provider.
func (r *HealthReader) checksOf(ctx context.Context, scope job.Scope, a health.Alloc) health.Checks {
	if health.CheckedServices(a.Group)[0].Provider == "nomad" {
		return r.nomadChecks(ctx, scope, a)
	}
	return r.consulChecks(ctx, a)
}

func unseen(why string) health.Checks { return health.Checks{Asked: true, Unseen: why} }

func (r *HealthReader) nomadChecks(ctx context.Context, scope job.Scope, a health.Alloc) health.Checks {
	noAnswer := unseen("node " + a.NodeName + " did not answer")
	if r.cluster.checkSlots.Acquire(ctx, 1) != nil {
		return noAnswer
	}
	defer r.cluster.checkSlots.Release(1)
	if r.wasSilent(a.NodeID) {
		return noAnswer
	}
	results, err := r.cluster.Client.Checks(ctx, scope, a.ID)
	switch {
	case errors.Is(err, nomad.ErrForbidden):
		return unseen("the token may not read them (read-job)")
	case errors.Is(err, context.DeadlineExceeded):
		r.cluster.silentNodes.Store(a.NodeID, time.Now())
		return noAnswer
	case err != nil:
		return noAnswer
	case len(results) == 0:
		return unregistered(a, a.Now, "node "+a.NodeName+" has no results for them")
	}
	checks := health.Checks{Asked: true}
	for _, id := range slices.Sorted(maps.Keys(results)) {
		switch result := results[id]; {
		case result.Mode == "readiness": // on_update = "ignore"
		case result.Status == "failure":
			checks.Failing = append(checks.Failing, health.Check{Service: result.Service, Name: result.Check, Output: result.Output, StatusCode: result.StatusCode})
		case result.Status != "success":
			checks.Pending = append(checks.Pending, result.Check)
		}
	}
	return checks
}

// registration is how long a check may take to be listed once its task runs.
const registration = 30 * time.Second

// upAt returns how long the allocation had been up at a time.
func upAt(a health.Alloc, at time.Time) time.Duration { return a.UpFor + at.Sub(a.Now) }

// unregistered judges checks that an answer lacks. They are yet to come in a new
// allocation, and out of sight in any other.
func unregistered(a health.Alloc, answered time.Time, why string) health.Checks {
	// A deployment that goes by checks has seen them registered.
	healthy, _ := a.Judged()
	wereSeen := healthy && a.Rule.ByChecks && a.Restarts() == 0 && a.DeploymentStatus.Timestamp.Before(answered)
	if wereSeen || upAt(a, answered) >= registration {
		return unseen(why)
	}
	first := health.CheckedServices(a.Group)[0]
	return health.Checks{Asked: true, Pending: []string{checkName(first, first.Checks[0])}}
}

// checkName returns the name that Nomad registers a check under.
func checkName(service *api.Service, check api.ServiceCheck) string {
	if check.Name == "" {
		return `service: "` + service.Name + `" check`
	}
	return check.Name
}
