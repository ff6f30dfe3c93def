package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/consul"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A consulAnswer keeps a failure too, so that a Consul that is away is asked once in a round.
type consulAnswer struct {
	consul.Listing
	err   error
	at    time.Time
	round round
}

func (r *HealthReader) consulChecks(ctx context.Context, a health.Alloc) health.Checks {
	current := func(answer consulAnswer, _ time.Duration) bool { return answer.round == r.round() }
	answer, err := r.consul.Get(ctx, struct{}{}, current, func() (consulAnswer, error) {
		answer := consulAnswer{at: time.Now(), round: r.round()}
		answer.Listing, answer.err = consul.List(ctx)
		return answer, nil
	})
	if err := errors.Join(err, answer.err); err != nil {
		return unseen(err.Error())
	}
	return judgeConsul(a, answer)
}

func judgeConsul(a health.Alloc, answer consulAnswer) health.Checks {
	listed, declared := answer.ByAlloc[a.ID], declaredChecks(a)
	checks := health.Checks{Asked: true}
	switch {
	case len(listed) >= len(declared):
	case answer.Blind:
		checks = unseen("the Consul token hides them; it needs node:read and service:read")
	default:
		checks = unregistered(a, answer.at, "Consul does not list them; check its datacenter, and that its token has node:read and service:read")
	}
	for _, check := range listed {
		var spec api.ServiceCheck
		if at := slices.IndexFunc(declared, func(c api.ServiceCheck) bool { return c.Name == check.Name }); at >= 0 {
			spec = declared[at]
		}
		// Consul calls a check critical until it has run for the first time.
		neverRan := check.Output == "" && upAt(a, answer.at) < registration+spec.Interval
		switch {
		case check.Status == consul.Passing || spec.OnUpdate == api.OnUpdateIgnore:
		case check.Status == consul.Warning && spec.OnUpdate == api.OnUpdateIgnoreWarn:
		case check.Status == consul.Warning || neverRan:
			checks.Pending = append(checks.Pending, check.Name)
		default:
			checks.Failing = append(checks.Failing, health.Check{Service: check.Service, Name: check.Name, Output: check.Output})
		}
	}
	return checks
}

// declaredChecks returns the checks that an allocation registers for as long as it is up.
func declaredChecks(a health.Alloc) (checks []api.ServiceCheck) {
	lasting := *a.Group
	lasting.Tasks = slices.DeleteFunc(slices.Clone(lasting.Tasks), func(t *api.Task) bool {
		lifecycle := ptr.Value(t.Lifecycle)
		return lifecycle.Hook != "" && !lifecycle.Sidecar
	})
	for _, service := range health.CheckedServices(&lasting) {
		for _, check := range service.Checks {
			check.Name, check.OnUpdate = checkName(service, check), cmp.Or(check.OnUpdate, service.OnUpdate)
			checks = append(checks, check)
		}
	}
	return checks
}
