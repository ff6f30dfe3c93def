package cluster

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/state"
)

// runs returns the launches of a periodic job, oldest first.
func (c *Cluster) runs(ctx context.Context, k job.Key) (runs []state.Run, err error) {
	children, err := c.Client.Children(ctx, k)
	slices.SortFunc(children, func(a, b *api.JobListStub) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) })
	for _, child := range children {
		if child.ParentID == k.ID {
			runs = append(runs, state.Run{JobListStub: child})
		}
	}
	return runs, err
}
