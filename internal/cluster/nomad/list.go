package nomad

import (
	"context"
	"net/url"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

// Each list returns its index. Given that index as after, it blocks until something
// changes; given 0, it answers at once.

// ListJobs lists the jobs.
func (c *Client) ListJobs(ctx context.Context, s job.Scope, after uint64) ([]*api.JobListStub, uint64, error) {
	return getAfter[[]*api.JobListStub](ctx, c, "listing jobs", s, "/v1/jobs", after)
}

// ListAllocations lists the allocations that are pending or running.
func (c *Client) ListAllocations(ctx context.Context, s job.Scope, after uint64) ([]*api.AllocationListStub, uint64, error) {
	filter := url.QueryEscape(`ClientStatus == "running" or ClientStatus == "pending"`)
	return getAfter[[]*api.AllocationListStub](ctx, c, "listing allocations", s, "/v1/allocations?filter="+filter, after)
}

// ListDeployments lists the deployments that have not succeeded or been cancelled.
func (c *Client) ListDeployments(ctx context.Context, s job.Scope, after uint64) ([]*api.Deployment, uint64, error) {
	filter := url.QueryEscape(`Status != "successful" and Status != "cancelled"`)
	return getAfter[[]*api.Deployment](ctx, c, "listing deployments", s, "/v1/deployments?filter="+filter, after)
}

// ListNodes lists the nodes.
func (c *Client) ListNodes(ctx context.Context, region string, after uint64) ([]*api.NodeListStub, uint64, error) {
	return getAfter[[]*api.NodeListStub](ctx, c, "listing nodes", job.Scope{Region: region}, "/v1/nodes", after)
}

// ListVariables lists the Variables under a prefix. A forbidden list is empty.
func (c *Client) ListVariables(ctx context.Context, s job.Scope, prefix string, after uint64) ([]*api.VariableMetadata, uint64, error) {
	return getAfter[[]*api.VariableMetadata](ctx, c, "listing Variables", s, "/v1/vars?prefix="+url.QueryEscape(prefix), after)
}
