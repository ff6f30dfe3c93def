package nomad

import (
	"context"
	"net/url"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

// Dispatch starts a run of a parameterized job, unless Nomad has one with that token. The
// token also goes into the run's ID, since no list of jobs shows it otherwise.
func (c *Client) Dispatch(ctx context.Context, k job.Key, meta map[string]string, token string) error {
	err := c.write(ctx, "dispatching the test job "+k.ID, k, func(w *api.WriteOptions) error {
		w.IdempotencyToken = token
		_, _, err := c.api.Jobs().Dispatch(k.ID, meta, nil, token, w)
		return err
	})
	return NeedsRule(err, "dispatch the test job "+k.ID, rule("namespace", k.Namespace, "dispatch-job"))
}

// Dispatched returns the ID of the run that Dispatch started with a token, or "".
func (c *Client) Dispatched(ctx context.Context, k job.Key, token string) (string, error) {
	prefix := k.ID + "/dispatch-" + token + "-"
	runs, _, err := get[[]*api.JobListStub](ctx, c, "listing the test job's runs", k.Scope(), "/v1/jobs?prefix="+url.QueryEscape(prefix))
	if err != nil || len(runs) == 0 {
		return "", err
	}
	return runs[0].ID, nil
}

// Ports returns the ports that an allocation has on its node.
func (c *Client) Ports(ctx context.Context, s job.Scope, alloc string) ([]api.PortMapping, error) {
	a, _, err := get[api.Allocation](ctx, c, "reading an allocation", s, "/v1/allocation/"+url.PathEscape(alloc))
	if err != nil || a.AllocatedResources == nil {
		return nil, err
	}
	return a.AllocatedResources.Shared.Ports, nil
}
