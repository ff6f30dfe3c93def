package nomad

import (
	"context"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

// A write to a job is tried once. When its reply is lost, only a fresh look at
// the cluster can tell whether to make it again.
func (c *Client) write(ctx context.Context, doing string, k job.Key, call func(*api.WriteOptions) error) error {
	return c.once(ctx, doing, 0, func(ctx context.Context) error { return call(writeIn(ctx, k.Scope())) })
}

// Warnings splits the warnings of a registration or a dry run, which come as one list.
func Warnings(text string) (warnings []string) {
	for _, item := range strings.Split(text, "\n* ")[1:] {
		warnings = append(warnings, withoutListHeads(strings.Join(strings.Fields(item), " ")))
	}
	return warnings
}

// Rescale scales a group to the count it has, which makes a version with no diff.
func (c *Client) Rescale(ctx context.Context, k job.Key, group string, count int, index uint64) error {
	return c.write(ctx, "scaling the job", k, func(w *api.WriteOptions) error {
		_, _, err := c.api.Jobs().ScaleWithRequest(k.ID, &api.ScalingRequest{
			Count: new(int64(count)), Target: map[string]string{"Job": k.ID, "Group": group}, Message: "jobctl force", JobModifyIndex: index,
		}, w)
		return err
	})
}

// Evaluate runs the scheduler. With reschedule, it also replaces failed allocations.
func (c *Client) Evaluate(ctx context.Context, k job.Key, reschedule bool) error {
	return c.write(ctx, "evaluating the job", k, func(w *api.WriteOptions) error {
		_, _, err := c.api.Jobs().EvaluateWithOpts(k.ID, api.EvalOptions{ForceReschedule: reschedule}, w)
		return err
	})
}

// Launch starts a periodic job now.
func (c *Client) Launch(ctx context.Context, k job.Key) error {
	return c.write(ctx, "launching the job", k, func(w *api.WriteOptions) error {
		_, _, err := c.api.Jobs().PeriodicForce(k.ID, w)
		return err
	})
}

// Deregister stops the job.
func (c *Client) Deregister(ctx context.Context, k job.Key, purge bool) error {
	return c.write(ctx, "stopping the job", k, func(w *api.WriteOptions) error {
		_, _, err := c.api.Jobs().Deregister(k.ID, purge, w)
		return err
	})
}

// StopAllocation has one allocation replaced.
func (c *Client) StopAllocation(ctx context.Context, k job.Key, id string) error {
	return c.write(ctx, "stopping an allocation", k, func(w *api.WriteOptions) error {
		_, err := c.api.Raw().Write("/v1/allocation/"+id+"/stop", nil, &api.AllocStopResponse{}, w)
		return err
	})
}

// Promote promotes every canary of a deployment.
func (c *Client) Promote(ctx context.Context, k job.Key, deployment string) error {
	return c.write(ctx, "promoting the deployment", k, func(w *api.WriteOptions) error {
		_, _, err := c.api.Deployments().PromoteAll(deployment, w)
		return err
	})
}

// MarkHealthy gives a deployment the verdict on allocations whose health_check is manual.
func (c *Client) MarkHealthy(ctx context.Context, k job.Key, deployment string, allocs []string) error {
	return c.write(ctx, "marking allocations healthy", k, func(w *api.WriteOptions) error {
		_, _, err := c.api.Deployments().SetAllocHealth(deployment, allocs, nil, w)
		return err
	})
}

// Fail fails a deployment, which sets off its auto_revert.
func (c *Client) Fail(ctx context.Context, k job.Key, deployment string) error {
	return c.write(ctx, "failing the deployment", k, func(w *api.WriteOptions) error {
		_, _, err := c.api.Deployments().Fail(deployment, w)
		return err
	})
}

// Pause pauses or resumes a deployment.
func (c *Client) Pause(ctx context.Context, k job.Key, deployment string, pause bool) error {
	return c.write(ctx, "pausing or resuming the deployment", k, func(w *api.WriteOptions) error {
		_, _, err := c.api.Deployments().Pause(deployment, pause, w)
		return err
	})
}
