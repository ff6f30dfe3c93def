package nomad

import (
	"cmp"
	"context"

	"github.com/jobctl/jobctl/internal/job"
)

// ServerIDs returns the random IDs of a region's servers, which they keep across restarts.
// They tell one cluster from another, as its address does not: Nomad's API has no cluster ID.
func (c *Client) ServerIDs(ctx context.Context, region string) (ids []string, err error) {
	err = c.retry(ctx, "listing the servers", func(ctx context.Context) error {
		list, err := c.api.Agent().MembersOpts(queryIn(ctx, job.Scope{Region: region}))
		if err != nil {
			return err
		}
		for _, m := range list.Members {
			if m.Tags["region"] == cmp.Or(region, list.ServerRegion) && m.Tags["id"] != "" && m.Status != "left" {
				ids = append(ids, m.Tags["id"])
			}
		}
		return nil
	})
	return ids, err
}
