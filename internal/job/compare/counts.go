package compare

import (
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// KeepCounts gives the live count to each group of desired that leaves its count
// to someone else: one with an enabled scaling block, within that block's new
// min and max, and one with no count.
func KeepCounts(desired, live *api.Job) {
	if desired == nil || live == nil {
		return
	}
	counts := map[string]*int{}
	for _, g := range live.TaskGroups {
		counts[ptr.Value(g.Name)] = g.Count
	}
	for _, g := range desired.TaskGroups {
		if g == nil || counts[ptr.Value(g.Name)] == nil {
			continue
		}
		scaled := g.Scaling != nil && (g.Scaling.Enabled == nil || *g.Scaling.Enabled)
		if scaled || g.Count == nil {
			keepCount(g, *counts[ptr.Value(g.Name)])
		}
	}
}

func keepCount(g *api.TaskGroup, count int) {
	if s := g.Scaling; s != nil {
		// An unset min defaults to the count, and must not follow the live one upwards.
		if s.Min == nil {
			s.Min = new(int64(ptr.Or(g.Count, 1)))
		}
		if s.Max != nil {
			count = min(count, int(*s.Max))
		}
		count = max(count, int(*s.Min))
	}
	g.Count = &count
}
