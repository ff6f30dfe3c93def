package e2e

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const waitsForSlot = `waiting for other jobs to end their rollouts`

func TestAJobThatOnlyWaitsHoldsNoSlot(t *testing.T) {
	t.Parallel()
	p, working := newProject(t, lab.Latest), lab.NewFlag(t).Set()
	canary := lab.Job{ID: "canary", Update: lab.Update{Canary: 1}}
	p.apply(canary).Want(exitDone)

	huge := lab.Job{ID: "huge", MemoryMB: 1 << 24}
	p.repo.CommitJob(canary.At("v2"), huge, lab.Job{ID: "report", Type: api.JobTypeBatch, RunWhile: working.Path}, lab.Job{ID: "web"})
	apply := p.start("apply", "--parallel", "1", "--wait-promotion")
	// Whichever comes first, each of the others needs the one slot after it.
	apply.WaitFor(`huge.*cannot be placed`)
	apply.WaitFor(`jobctl promote \S*canary`)
	p.watch("report").WaitFor(lab.Counts{"v1": 1})
	p.watch("web").WaitFor(lab.Counts{"v1": 1})
}

func TestARolloutWaitsForASlotAndAHealDoesNot(t *testing.T) {
	t.Parallel()
	p, pulling := newProject(t, lab.Latest), lab.NewFlag(t).Set()
	agent, agents := lab.Job{ID: "agent", Type: api.JobTypeSystem}, p.watch("agent")
	p.repo.WriteJob(agent, idleWeb)
	d := p.sync("--parallel", "1")
	d.waitSynced("agent", "web")

	d.push(lab.Job{ID: "slow", PendingWhile: pulling.Path})
	p.cluster.WaitDeployment(t, "slow", api.DeploymentStatusRunning)
	d.push(lab.Job{ID: "next"})
	d.WaitFor(waitsForSlot)

	crashOn(p, agents, "client1")
	p.nomadCLI("job", "stop", "-detach", "web")
	agents.WaitFor(lab.Counts{"v1": lab.SharedClients})
	lab.Eventually(t, "web is started again", func() bool { return !*p.cluster.Job(t, "web").Stop })
	p.wantLive("agent", "slow", "web")

	pulling.Clear()
	d.waitSynced("slow", "next")
}

func TestSyncGoesOnBesideLongBatchRuns(t *testing.T) {
	t.Parallel()
	p, working := newProject(t, lab.Latest), lab.NewFlag(t).Set()
	other := lab.Job{ID: "other", Count: lab.Zero}
	p.repo.WriteJob(idleWeb, other)
	d := p.sync("--parallel", "1")
	d.waitSynced("web", "other")

	d.push(lab.Job{ID: "report", Type: api.JobTypeBatch, RunWhile: working.Path})
	p.watch("report").WaitFor(lab.Counts{"v1": 1})
	d.push(idleWeb.At("v2"))
	p.nomadCLI("job", "stop", "-detach", "other")
	lab.Eventually(t, "web is updated", func() bool { return p.version("web") > 0 })
	lab.Eventually(t, "other is started again", func() bool { return !*p.cluster.Job(t, "other").Stop })
}
