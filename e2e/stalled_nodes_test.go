package e2e

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestACanaryThatWasLostWithItsNodeIsReplaced(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Clients: 2, QuickHeartbeat: true})
	p := projectOn(t, c)
	openSecondNode := func(open bool) {
		_, err := c.API.Nodes().ToggleEligibility(c.Clients[1].NodeID, open, nil)
		lab.Must(t, err)
	}
	openSecondNode(false)
	tasks, v1 := p.watch("web"), lab.Job{ID: "web", Update: lab.Update{Canary: 1}}
	p.apply(v1).Want(exitDone)

	// The canary goes to a node that is dead, and not yet known to be.
	c.Clients[0].PowerOff()
	v2 := v1.At("v2")
	p.repo.CommitJob(v2)
	c.Register(t, v2)
	lab.Eventually(t, "the canary is placed", func() bool { return len(c.Allocs(t, "web")) == 2 })
	openSecondNode(true)
	c.WaitNode(t, c.Clients[0], api.NodeStatusDown)

	p.awaitHealth("web", "stalled")
	p.run("apply", "--promote").Want(exitDone).Says("missing canary")
	tasks.WaitFor(lab.Counts{"v2": 1})
}
