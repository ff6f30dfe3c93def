package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
)

// warmUp is how long a task may fail its checks before that is worth a line.
const warmUp = 5 * time.Second

// failingChecks names the service checks that keep an allocation from getting healthy. No
// task event tells of them, and the deadline is minutes away.
func (r *reporter) failingChecks(ctx context.Context, s *state.State) {
	if time.Since(r.checked) < warmUp {
		return
	}
	look := *s
	look.Allocs = slices.DeleteFunc(append(s.Unproven(), s.With(state.Unhealthy)...), func(a health.Alloc) bool { return a.UpFor < warmUp })
	if len(look.Allocs) == 0 {
		return
	}
	r.checked, look.Allocs = time.Now(), look.Allocs[:min(len(look.Allocs), mostDetailed)]
	r.engine.cluster.ReadChecks(ctx, &look, func(a health.Alloc) bool { return !a.Checks.Asked })
	for _, a := range look.Allocs {
		r.checksOf(a)
	}
}

func (r *reporter) checksOf(a health.Alloc) {
	for _, c := range a.Checks.Failing {
		if !r.once("check " + c.Service + c.Name) {
			continue
		}
		var details []string
		if c.StatusCode != 0 {
			details = append(details, fmt.Sprint("HTTP status ", c.StatusCode))
		}
		if first, _, _ := strings.Cut(strings.TrimSpace(r.masker(r.state).Text(c.Output)), "\n"); first != "" {
			details = append(details, first)
		}
		r.emit(Event{Kind: Trouble, Message: fmt.Sprintf("%s on %s (allocation %s)", c, a.NodeName, a.Short()), Details: details})
	}
}
