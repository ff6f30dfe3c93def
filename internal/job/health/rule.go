package health

import (
	"cmp"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// A Rule is what a group's update block asks of a healthy allocation.
type Rule struct {
	MinHealthy, Deadline time.Duration
	// ByChecks says that the group has checks, and that they count.
	ByChecks bool
}

// leastSteady is the min_healthy_time of a group that has none. A task that crashes at
// once still shows as running for a moment.
const leastSteady = 2 * time.Second

// RuleOf returns the rule of a group as a server stores it, which may be nil.
func RuleOf(g *api.TaskGroup) Rule {
	update := ptr.Value(ptr.Value(g).Update)
	return Rule{
		MinHealthy: cmp.Or(ptr.Value(update.MinHealthyTime), leastSteady),
		Deadline:   cmp.Or(ptr.Value(update.HealthyDeadline), *api.DefaultUpdateStrategy().HealthyDeadline),
		ByChecks:   ptr.Value(update.HealthCheck) == "checks" && len(CheckedServices(g)) > 0,
	}
}
