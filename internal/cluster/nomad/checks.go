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
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err = c.api.Raw().Query("/v1/client/allocation/"+url.PathEscape(allocation)+"/checks", &checks, queryIn(ctx, s))
	return checks, err
}
