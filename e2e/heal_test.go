package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// crashOn kills the job's task on one node, and waits until Nomad has given up on it.
func crashOn(p *project, tasks *lab.Watcher, node string) {
	p.t.Helper()
	live := tasks.Live()
	victim := live[slices.IndexFunc(live, func(task lab.Process) bool { return task.Node == node })]
	lab.Must(p.t, victim.Kill())
	lab.Eventually(p.t, "the allocation has failed", func() bool {
		return slices.ContainsFunc(p.cluster.Allocs(p.t, victim.Job), func(a *api.AllocationListStub) bool {
			return a.ID == victim.AllocID && a.ClientStatus == api.AllocClientStatusFailed
		})
	})
}

func missingNodes(p *project, command string) []string {
	p.t.Helper()
	var f struct {
		Jobs []struct {
			Missing []string `json:"missing_nodes"`
		}
	}
	p.run(command, "--output", "json").JSON(&f)
	return f.Jobs[0].Missing
}

func TestASystemJobThatLostAnAllocationIsHealed(t *testing.T) {
	t.Parallel()
	eachShape(t, lab.Versions(), func(t *testing.T, version string, shape shape) {
		p := newProject(t, version)
		tasks, cause := p.watch("ingress"), lab.NewFlag(t)
		p.apply(shape.of(lab.Job{ID: "ingress", Type: "system", StartFailsWhile: cause.Path})).Want(exitDone)
		crashOn(p, tasks, "client2")

		// The trap: Nomad leaves it at that, and calls the job running.
		lab.Consistently(t, 2*time.Second, "the node stays empty", func() bool { return len(tasks.Live()) == 1 })
		if status := *p.cluster.Job(t, "ingress").Status; status != "running" {
			t.Fatalf("Nomad shows the job as %s", status)
		}
		p.run("plan", "--detailed-exitcode").Want(exitChanges).Says("heal", "client2").Omits("client1")
		p.run("status", "--detailed-exitcode").Want(exitChanges).Says("degraded", "client2")
		healthyStay := stillRun(t, tasks, tasks.PIDs())
		created := *p.cluster.Job(t, "ingress").CreateIndex

		if version == lab.Latest {
			cause.Set()
			p.run("apply").Want(exitFailed).Says(`(?s)evaluating.*forcing a reschedule.*submitting the live spec again`, "exited with code 42")
			cause.Clear()
		}
		untouched := p.untouched("ingress")
		p.run("apply").Want(exitDone).Says("healed")
		tasks.Want(lab.Counts{"v1": 2})
		healthyStay()
		untouched()
		if *p.cluster.Job(t, "ingress").CreateIndex != created {
			t.Fatal("the job was purged")
		}
		p.run("status", "--detailed-exitcode").Want(exitDone)
	})
}

// lingeringOnItsPort stops the one allocation of a system job, whose task exits once the flag is cleared.
func lingeringOnItsPort(t *testing.T) (*project, *lab.Watcher, lab.Flag) {
	p := newProject(t, lab.Latest)
	tasks, linger := p.watch("ingress"), lab.NewFlag(t).Set()
	p.apply(lab.Job{ID: "ingress", Type: "system", Port: lab.FreePort(t), LingerWhile: linger.Path, Constraints: onFirstClient}).Want(exitDone)
	_, err := p.cluster.API.Allocations().Stop(&api.Allocation{ID: tasks.Live()[0].AllocID}, nil)
	lab.Must(t, err)
	return p, tasks, linger
}

func TestAHealWaitsForThePortOfATaskThatIsShuttingDown(t *testing.T) {
	t.Parallel()
	p, tasks, linger := lingeringOnItsPort(t)

	apply := p.start("apply")
	apply.WaitFor(`port \S+ is taken`)
	lab.Consistently(t, 2*time.Second, "apply waits", apply.Running)
	linger.Clear()
	apply.Wait().Want(exitDone).Omits("rules out")
	wantStarted(t, tasks, lab.Counts{"v1": 2})
}

// The scheduler's dry run has nothing to place on a node that has got its allocation since jobctl listed them.
func TestANodeThatIsHealedDuringALookStillFits(t *testing.T) {
	t.Parallel()
	p, tasks, linger := lingeringOnItsPort(t)
	lab.Eventually(t, "the job is degraded", func() bool { return p.entry("status", "ingress").Health == "degraded" })

	status := p.freeze(lab.Route("/plan$"), "status")
	linger.Clear()
	lab.Eventually(t, "the job runs again", func() bool {
		_, _, err := p.cluster.API.Jobs().ForceEvaluate("ingress", nil)
		return err == nil && tasks.Started()["v1"] == 2
	})
	status.wake().Want(exitDone).Says("no allocation on client1").Omits("matches no node")
}

func TestOnlyNodesThatShouldRunASystemJobAreMissing(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Clients: 4, QuickHeartbeat: true, Nodes: []lab.Node{
		{Datacenter: "dc2"}, {Pool: "gpu"}, {Meta: map[string]string{"role": "db"}},
	}})
	p := projectOn(t, c)
	c.Clients[1].PowerOff()
	c.Drain(t, c.Clients[2])
	_, err := c.API.Nodes().ToggleEligibility(c.Clients[3].NodeID, false, nil)
	lab.Must(t, err)
	c.WaitNode(t, c.Clients[1], api.NodeStatusDown)

	tasks := p.watch("ingress")
	p.apply(lab.Job{
		ID: "ingress", Type: "system", Datacenters: []string{"dc1"},
		Constraints: []*api.Constraint{api.NewConstraint("${meta.role}", "!=", "db")},
	}).Want(exitDone)
	tasks.Want(lab.Counts{"v1": 1})
	p.run("plan", "--detailed-exitcode").Want(exitDone)

	crashOn(p, tasks, "client1")
	for _, command := range []string{"plan", "status"} {
		if got := missingNodes(p, command); !slices.Equal(got, []string{"client1"}) {
			t.Errorf("%s names %v as missing, want client1 alone", command, got)
		}
	}
	p.run("apply").Want(exitDone)
	tasks.Want(lab.Counts{"v1": 1})
}

func TestALostAllocationIsNoticedAfterGarbageCollection(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{Version: lab.Middle, Clients: 1}))
	tasks := p.watch("ingress")
	p.apply(lab.Job{ID: "ingress", Type: "system"}).Want(exitDone)
	crashOn(p, tasks, "client1")
	lab.Eventually(t, "the evidence is gone", func() bool {
		lab.Must(t, p.cluster.API.System().GarbageCollect())
		return len(p.cluster.Allocs(t, "ingress")) == 0
	})
	p.run("plan", "--detailed-exitcode").Want(exitChanges).Says("heal", "client1")
	p.run("apply").Want(exitDone)
	tasks.Want(lab.Counts{"v1": 1})
}

func TestASystemJobThatMatchesNoNodeIsReported(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		p.apply(lab.Job{ID: "ingress", Type: "system", Constraints: []*api.Constraint{api.NewConstraint("${meta.role}", "=", "edge")}}).
			Want(exitFailed).Says("matches no node")
		p.run("status", "--detailed-exitcode").Want(exitChanges).Says("degraded", "matches no node")
	})
}

func TestAServiceShortOfItsCountIsHealed(t *testing.T) {
	t.Parallel()
	eachShape(t, onlyLatest, func(t *testing.T, version string, shape shape) {
		p := newProject(t, version)
		tasks := p.watch("web")
		p.apply(shape.of(lab.Job{ID: "web", Count: 2, Reschedules: 1, RescheduleSoon: true, Constraints: onFirstClient})).Want(exitDone)
		survivor := tasks.Live()[1].PID

		// Its one reschedule is used up by the second crash.
		crashOn(p, tasks, "client1")
		lab.Eventually(t, "Nomad has rescheduled once", func() bool { return len(tasks.All()) == 3 && len(tasks.Live()) == 2 })
		lab.Must(t, tasks.All()[2].Kill())
		lab.Eventually(t, "status shows the loss", func() bool { return p.entry("status", "web").Health == "degraded" })
		p.wantAction("web", "heal")

		untouched := p.untouched("web")
		p.run("apply").Want(exitDone).Says("forcing a reschedule")
		tasks.Want(lab.Counts{"v1": 2})
		stillRun(t, tasks, []int{survivor})()
		untouched()
	})
}

func TestAHealDoesNotAdvanceARollout(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Middle)
	tasks := p.watch("ingress")
	job := lab.Job{ID: "ingress", Type: "system", Update: lab.Update{Stagger: time.Hour}}
	p.apply(job).Want(exitDone)
	p.repo.CommitJob(job.At("v2"))
	p.cluster.Register(t, job.At("v2"))
	tasks.WaitFor(lab.Counts{"v1": 1, "v2": 1})
	crashOn(p, tasks, tasks.Live()[1].Node)

	p.run("apply").Want(exitFailed)
	tasks.Want(lab.Counts{"v1": 1})

	// What jobctl has spared the job: an evaluation moves the next node an hour early.
	evaluated(t, p.cluster, "ingress", false)
	tasks.WaitFor(lab.Counts{"v2": 2})
}
