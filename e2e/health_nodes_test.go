package e2e

import (
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// For a disk that migrates, Nomad 1.9 prefers the old node without looking at its pool.
func TestAJobThatStaysInItsOldNodePoolIsNoSuccess(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Middle)
	_, err := p.cluster.API.NodePools().Register(&api.NodePool{Name: "no-nodes"}, nil)
	lab.Must(t, err)
	job := lab.Job{ID: "db", MigrateDisk: true}
	p.apply(job).Want(exitDone)

	job.NodePool = "no-nodes"
	p.apply(job).WantFailure().Says(`client\d.*pool|pool.*client\d`)
	p.run("status", "--detailed-exitcode").Want(exitChanges)
}

func TestANodeThatFellSilentIsNamed(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Clients: 1, QuickHeartbeat: true})
	lost, disconnected := projectOn(t, c.NewNamespace(t)), projectOn(t, c.NewNamespace(t))
	tasks, job := lost.watch("web"), lab.Job{ID: "web"}
	lost.apply(job).Want(exitDone)
	_, err := c.AddClient(lab.Node{})
	lab.Must(t, err)
	inRackB := []*api.Constraint{api.NewConstraint("${meta.rack}", "=", "b")}
	third, err := c.AddClient(lab.Node{Meta: map[string]string{"rack": "b"}})
	lab.Must(t, err)
	disconnected.apply(lab.Job{ID: "db", LostAfter: time.Hour, Constraints: inRackB}).Want(exitDone)

	// The agents die, and their tasks run on.
	c.Clients[0].Kill()
	third.Kill()
	c.WaitNode(t, c.Clients[0], api.NodeStatusDown)
	c.WaitNode(t, third, api.NodeStatusDisconnected)

	tasks.WaitFor(lab.Counts{"v1": 2})
	lost.apply(job.At("v2")).Want(exitDone)
	lost.apply(job.At("v3")).Want(exitDone).Says(saysWarning + ".*client1")
	tasks.WaitFor(lab.Counts{"v1": 1, "v3": 1})

	disconnected.run("status").Says(third.Name)
	disconnected.run("apply").WantFailure().Says(third.Name).Omits("healing did not help")
	wantStarted(t, disconnected.watch("db"), lab.Counts{"v1": 1})
}
