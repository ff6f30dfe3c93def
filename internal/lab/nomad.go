package lab

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
)

// Register submits a job as `nomad job run -detach` does, and returns it as stored.
func (c *Cluster) Register(t testing.TB, job Job) *api.Job {
	t.Helper()
	return c.Store(t, job.API())
}

// Store is [Cluster.Register] for any job.
func (c *Cluster) Store(t testing.TB, job *api.Job) *api.Job {
	t.Helper()
	_, _, err := c.API.Jobs().Register(job, nil)
	Must(t, err)
	return c.Job(t, *job.ID)
}

// Deploy registers a job that gets a deployment, and waits until that succeeds.
func (c *Cluster) Deploy(t testing.TB, job Job) *api.Job {
	t.Helper()
	c.Register(t, job)
	c.WaitDeployment(t, job.ID, api.DeploymentStatusSuccessful)
	return c.Job(t, job.ID)
}

// Job returns the live job, or nil if there is none.
func (c *Cluster) Job(t testing.TB, id string) *api.Job {
	t.Helper()
	job, _, err := c.API.Jobs().Info(id, nil)
	if reply, ok := errors.AsType[api.UnexpectedResponseError](err); ok && reply.StatusCode() == http.StatusNotFound {
		return nil
	}
	Must(t, err)
	return job
}

// Allocs returns a job's allocations, ended ones included.
func (c *Cluster) Allocs(t testing.TB, id string) []*api.AllocationListStub {
	t.Helper()
	allocs, _, err := c.API.Jobs().Allocations(id, false, nil)
	Must(t, err)
	return allocs
}

// Deployment returns the deployment of the job's current version, or nil if there is none.
func (c *Cluster) Deployment(t testing.TB, id string) *api.Deployment {
	t.Helper()
	job := c.Job(t, id)
	d, _, err := c.API.Jobs().LatestDeployment(id, nil)
	Must(t, err)
	if job == nil || d == nil || d.JobVersion != *job.Version || d.JobCreateIndex != *job.CreateIndex {
		return nil
	}
	return d
}

// WaitDeployment waits until the deployment of the job's current version has that status.
func (c *Cluster) WaitDeployment(t testing.TB, id, status string) *api.Deployment {
	t.Helper()
	return c.waitDeployment(t, id, "be "+status, func(d *api.Deployment) bool { return d.Status == status })
}

// WaitCanaries waits until the job's current version has canaries, all of them healthy.
func (c *Cluster) WaitCanaries(t testing.TB, id string) *api.Deployment {
	t.Helper()
	return c.waitDeployment(t, id, "have healthy canaries", func(d *api.Deployment) bool {
		wanted := 0
		for _, group := range d.TaskGroups {
			if group.HealthyAllocs < group.DesiredCanaries {
				return false
			}
			wanted += group.DesiredCanaries
		}
		return wanted > 0
	})
}

func (c *Cluster) waitDeployment(t testing.TB, id, goal string, reached func(*api.Deployment) bool) (d *api.Deployment) {
	t.Helper()
	Until(t, func() error {
		if d = c.Deployment(t, id); d == nil {
			return fmt.Errorf("job %q has no deployment, and it should %s", id, goal)
		}
		if !reached(d) {
			return fmt.Errorf("the deployment of %q should %s, and is %s: %s", id, goal, d.Status, d.StatusDescription)
		}
		return nil
	})
	return d
}

// MarkHealthy declares the running allocations of a deployment
// healthy. With [UntilMarked], a test takes a rollout one step at a time.
func (c *Cluster) MarkHealthy(t testing.TB, d *api.Deployment) {
	t.Helper()
	allocs, _, err := c.API.Deployments().Allocations(d.ID, nil)
	Must(t, err)
	for _, a := range allocs {
		judged := a.DeploymentStatus != nil && a.DeploymentStatus.Healthy != nil
		if a.ClientStatus == api.AllocClientStatusRunning && !judged {
			_, _, err := c.API.Deployments().SetAllocHealth(d.ID, []string{a.ID}, nil, nil)
			Must(t, err)
		}
	}
}

// Drain starts to drain a client's node, system jobs included.
func (c *Cluster) Drain(t testing.TB, client *Agent) {
	t.Helper()
	_, err := c.API.Nodes().UpdateDrain(client.NodeID, &api.DrainSpec{Deadline: time.Minute}, false, nil)
	Must(t, err)
}

// Undrain ends a drain and makes the node eligible again.
func (c *Cluster) Undrain(t testing.TB, client *Agent) {
	t.Helper()
	_, err := c.API.Nodes().UpdateDrain(client.NodeID, nil, true, nil)
	Must(t, err)
}

// WaitNode waits until a client's node has that status. For "down", see Options.QuickHeartbeat.
func (c *Cluster) WaitNode(t testing.TB, client *Agent, status string) {
	t.Helper()
	Eventually(t, client.Name+" is "+status, func() bool {
		node, _, err := c.API.Nodes().Info(client.NodeID, nil)
		return err == nil && node.Status == status
	})
}
