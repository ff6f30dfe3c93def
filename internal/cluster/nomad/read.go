package nomad

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

func jobPath(k job.Key, rest string) string { return "/v1/job/" + url.PathEscape(k.ID) + rest }

func absent(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// jobRoutes are the endings that Nomad's router cuts off a job's path, escaped or not.
var jobRoutes = []string{
	"allocations", "deployment", "deployments", "dispatch", "evaluate", "evaluations", "plan",
	"revert", "scale", "services", "stable", "submission", "summary", "versions", "action", "actions", "tag",
}

// Job returns the job, or nil if there is none.
func (c *Client) Job(ctx context.Context, k job.Key) (*api.Job, error) {
	if ending := path.Base(k.ID); ending != k.ID && slices.Contains(jobRoutes, ending) {
		return nil, fmt.Errorf("its ID ends in /%s, which Nomad's API takes for a part of another job; give it another ID", ending)
	}
	job, _, err := get[*api.Job](ctx, c, "reading the job", k.Scope(), jobPath(k, ""))
	return job, absent(err)
}

// Versions returns the versions that Nomad keeps, newest first.
func (c *Client) Versions(ctx context.Context, k job.Key) ([]*api.Job, error) {
	r, _, err := get[api.JobVersionsResponse](ctx, c, "reading the job's versions", k.Scope(), jobPath(k, "/versions"))
	return r.Versions, absent(err)
}

// Submission returns the source text of a version, or nil if Nomad has none.
func (c *Client) Submission(ctx context.Context, k job.Key, version uint64) (*api.JobSubmission, error) {
	s, _, err := get[*api.JobSubmission](ctx, c, "reading the job's source", k.Scope(), jobPath(k, "/submission?version="+strconv.FormatUint(version, 10)))
	return s, absent(err)
}

// Deployments returns the deployments since the job was created.
func (c *Client) Deployments(ctx context.Context, k job.Key) ([]*api.Deployment, error) {
	d, _, err := get[[]*api.Deployment](ctx, c, "reading the job's deployments", k.Scope(), jobPath(k, "/deployments"))
	return d, err
}

// Evaluations returns the job's evaluations.
func (c *Client) Evaluations(ctx context.Context, k job.Key) ([]*api.Evaluation, error) {
	e, _, err := get[[]*api.Evaluation](ctx, c, "reading the job's evaluations", k.Scope(), jobPath(k, "/evaluations"))
	// Nomad 1.9.7 adds those of every job whose ID begins with this one's.
	return slices.DeleteFunc(e, func(e *api.Evaluation) bool { return e.JobID != k.ID }), err
}

// Allocations returns the job's allocations, also those from before a purge,
// and the index to await.
func (c *Client) Allocations(ctx context.Context, k job.Key) ([]*api.AllocationListStub, uint64, error) {
	return get[[]*api.AllocationListStub](ctx, c, "reading the job's allocations", k.Scope(), jobPath(k, "/allocations?all=true"))
}

// AwaitAllocations returns when the job's allocations change, and after wait at the latest.
func (c *Client) AwaitAllocations(ctx context.Context, k job.Key, index uint64, wait time.Duration) error {
	const shortest = 25 * time.Millisecond // gathers a burst of changes into one look
	if err := Sleep(ctx, shortest); err != nil {
		return err
	}
	return c.await(ctx, k.Scope(), jobPath(k, "/allocations?all=true"), index, wait)
}

// AwaitDeployment is AwaitAllocations for a deployment.
func (c *Client) AwaitDeployment(ctx context.Context, k job.Key, d *api.Deployment, wait time.Duration) error {
	return c.await(ctx, k.Scope(), "/v1/deployment/"+d.ID, d.ModifyIndex, wait)
}

func (c *Client) await(ctx context.Context, s job.Scope, path string, index uint64, wait time.Duration) error {
	// The look that follows reports whatever is wrong.
	err := c.once(ctx, "watching the job", wait, func(ctx context.Context) error {
		q := queryIn(ctx, s)
		q.WaitIndex, q.WaitTime = max(index, 1), wait
		_, err := c.api.Raw().Query(path, new(json.RawMessage), q)
		return err
	})
	if err != nil {
		return Sleep(ctx, wait)
	}
	return nil
}

// Node returns a node with its attributes, or nil if it is gone.
func (c *Client) Node(ctx context.Context, region, id string) (*api.Node, error) {
	node, _, err := get[*api.Node](ctx, c, "reading a node", job.Scope{Region: region}, "/v1/node/"+url.PathEscape(id))
	return node, absent(err)
}
