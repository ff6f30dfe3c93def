package e2e

import (
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestGateIgnoresADisconnectedNode(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Clients: 1, QuickHeartbeat: true})
	p := projectOn(t, c)
	tasks := p.watch("web")
	job := lab.Job{ID: "web", LostAfter: time.Hour, RescheduleSoon: true}
	p.apply(job).Want(exitDone)
	_, err := c.AddClient(lab.Node{})
	lab.Must(t, err)
	c.Clients[0].PowerOff()
	c.WaitNode(t, c.Clients[0], api.NodeStatusDisconnected)
	tasks.WaitFor(lab.Counts{"v1": 1})

	p.apply(job.At("v2")).Want(exitDone)
	p.apply(job.At("v3")).Want(exitDone).Says(saysWarning)
	tasks.WaitFor(lab.Counts{"v3": 1})
}

// Up to Nomad 1.10, an ineligible node keeps the old version of a system job for good.
func TestGateIgnoresASystemJobsIneligibleNode(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Version: lab.Middle, Clients: 2})
	p := projectOn(t, c)
	tasks := p.watch("ingress")
	job := lab.Job{ID: "ingress", Type: api.JobTypeSystem}
	p.apply(job).Want(exitDone)
	_, err := c.API.Nodes().ToggleEligibility(c.Clients[1].NodeID, false, nil)
	lab.Must(t, err)

	p.apply(job.At("v2")).Want(exitDone)
	tasks.Want(lab.Counts{"v1": 1, "v2": 1})
	p.apply(job.At("v3")).Want(exitDone).Says(saysWarning)
	tasks.Want(lab.Counts{"v1": 1, "v3": 1})
}
