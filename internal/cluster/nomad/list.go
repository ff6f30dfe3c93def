package nomad

import (
	"context"
	"net/url"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

// Each list returns its index. Given that index as after, it blocks until something
// changes; given 0, it answers at once.

// ListJobs lists the selected jobs.
func (c *Client) ListJobs(ctx context.Context, of Selection, after uint64) ([]*api.JobListStub, uint64, error) {
	return getAfter[[]*api.JobListStub](ctx, c, "listing jobs", of.Scope, of.jobs(), after)
}

// ListAllocations lists the allocations of the selected jobs.
func (c *Client) ListAllocations(ctx context.Context, of Selection, after uint64) ([]*api.AllocationListStub, uint64, error) {
	const alive = `ClientStatus == "running" or ClientStatus == "pending"`
	return getAfter[[]*api.AllocationListStub](ctx, c, "listing allocations", of.Scope, of.belongings(AllocationTable, alive), after)
}

// ListDeployments lists the deployments of the selected jobs.
func (c *Client) ListDeployments(ctx context.Context, of Selection, after uint64) ([]*api.Deployment, uint64, error) {
	const activeOrFailed = `Status != "successful" and Status != "cancelled"`
	return getAfter[[]*api.Deployment](ctx, c, "listing deployments", of.Scope, of.belongings(DeploymentTable, activeOrFailed), after)
}

// ListEvaluations lists the evaluations of the selected jobs.
func (c *Client) ListEvaluations(ctx context.Context, of Selection, after uint64) ([]*api.Evaluation, uint64, error) {
	const open = `Status == "pending" or Status == "blocked"`
	return getAfter[[]*api.Evaluation](ctx, c, "listing evaluations", of.Scope, of.belongings(EvaluationTable, open), after)
}

// ListNodes lists the nodes.
func (c *Client) ListNodes(ctx context.Context, region string, after uint64) ([]*api.NodeListStub, uint64, error) {
	return getAfter[[]*api.NodeListStub](ctx, c, "listing nodes", job.Scope{Region: region}, "/v1/nodes", after)
}

// ListVariables lists the Variables under a prefix. A forbidden list is empty.
func (c *Client) ListVariables(ctx context.Context, s job.Scope, prefix string, after uint64) ([]*api.VariableMetadata, uint64, error) {
	return getAfter[[]*api.VariableMetadata](ctx, c, "listing Variables", s, "/v1/vars?prefix="+url.QueryEscape(prefix), after)
}
