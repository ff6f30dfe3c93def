package nomad

import (
	"context"
	"net/url"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

// WithRuns lists a periodic job, its runs, and any other job whose ID starts the same.
func (c *Client) WithRuns(ctx context.Context, k job.Key) ([]*api.JobListStub, error) {
	jobs, _, err := get[[]*api.JobListStub](ctx, c, "listing the job's runs", k.Scope(), "/v1/jobs?prefix="+url.QueryEscape(k.ID))
	return jobs, err
}
