package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
)

// warmUp is how long a task may fail its checks before that is worth a line.
const warmUp = 5 * time.Second

// failingChecks names the Nomad service checks that keep an allocation from getting
// healthy. No task event tells of them, and the deadline is minutes away.
func (r *reporter) failingChecks(ctx context.Context, s *state.State) {
	waiting := slices.DeleteFunc(s.With(state.Starting, state.Unhealthy), func(a health.Alloc) bool {
		return a.UpFor < warmUp || !hasNomadChecks(s.Group(a.TaskGroup))
	})
	if len(waiting) == 0 || time.Since(r.checked) < warmUp {
		return
	}
	r.checked = time.Now()
	for _, a := range waiting[:min(len(waiting), mostDetailed)] {
		// A node that cannot be asked only costs this hint.
		checks, _ := r.engine.cluster.Client.Checks(ctx, s.Key.Scope(), a.ID)
		for _, id := range slices.Sorted(maps.Keys(checks)) {
			if c := checks[id]; c.Status == "failure" && r.once("check "+c.Service+c.Check) {
				r.emit(Event{Kind: Trouble, Message: fmt.Sprintf("check %q of service %s fails on %s (allocation %s)", c.Check, c.Service, a.NodeName, a.Short()), Details: r.checkOutput(c)})
			}
		}
	}
}

func (r *reporter) checkOutput(c api.AllocCheckStatus) (lines []string) {
	if c.StatusCode != 0 {
		lines = append(lines, fmt.Sprint("HTTP status ", c.StatusCode))
	}
	if first, _, _ := strings.Cut(strings.TrimSpace(r.masker(r.state).Text(c.Output)), "\n"); first != "" {
		lines = append(lines, first)
	}
	return lines
}

func hasNomadChecks(g *api.TaskGroup) bool {
	checked := func(s *api.Service) bool { return s.Provider == "nomad" && len(s.Checks) > 0 }
	return g != nil && (slices.ContainsFunc(g.Services, checked) ||
		slices.ContainsFunc(g.Tasks, func(t *api.Task) bool { return slices.ContainsFunc(t.Services, checked) }))
}
