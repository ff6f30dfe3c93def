package nomad

import (
	"context"
	"net/url"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

// Checks asks an allocation's node, once and briefly, for the results of its Nomad service checks.
func (c *Client) Checks(ctx context.Context, s job.Scope, allocation string) (checks api.AllocCheckStatuses, err error) {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = c.once(ctx, "reading the checks", 0, func(ctx context.Context) error {
		_, err := c.api.Raw().Query("/v1/client/allocation/"+url.PathEscape(allocation)+"/checks", &checks, queryIn(ctx, s))
		return err
	})
	return checks, err
}
