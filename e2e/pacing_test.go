package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// TestPacing has one cluster a version. Of the tests that run together, only the one that drains client4 uses it.
func TestPacing(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		c := lab.New(t, lab.Options{Version: version, Clients: 4})
		tests := map[string]func(*testing.T, *lab.Cluster){
			"evaluations, a drain and a kill": pacesThroughDisturbances,
			"the trap":                        nativePaceBreaks,
			"a crash":                         func(t *testing.T, c *lab.Cluster) { crashReturnsEveryNode(t, c, plainShape) },
			"a long stagger and an abort":     longStaggerHoldsUntilAborted,
			"killed after each write":         survivesEachKill,
		}
		if version != lab.Middle {
			tests["force --replace"] = pacesReplacement
			tests["unwinding killed after each write"] = unwindingSurvivesEachKill
			tests["Git moves on"] = followsGitMidway
		}
		if version != lab.Oldest {
			tests["a realistic job under evaluations"] = pacesARealisticJob
			tests["a realistic job that crashes"] = func(t *testing.T, c *lab.Cluster) { crashReturnsEveryNode(t, c, realisticShape) }
			tests["no room"] = noRoomReturnsEveryNode
			tests["two at a time"] = movesWholeBatches
		}
		if version == lab.Oldest {
			tests["a failure on the way home"] = lateFailureReturnsEveryNode
		}
		if version == lab.Latest {
			tests["canaries"] = keepsCanaries
		} else {
			tests["groups, ports and job meta"] = func(t *testing.T, c *lab.Cluster) { pacesSeveralGroups(t, c, ingressOn(2)) }
		}
		together(t, "side by side", c, tests)
		if version != lab.Latest {
			return
		}
		// These disturb others: they collect garbage, drain, or block a node for a moment with a static port.
		apart := ingressOn(2)
		apart.Constraints[0].Operand = ">"
		together(t, "afterwards", c, map[string]func(*testing.T, *lab.Cluster){
			"where Nomad breaks it": func(t *testing.T, c *lab.Cluster) {
				t.Run("a failed deployment on record", func(t *testing.T) { failedDeploymentOnRecord(t, c) })
				t.Run("canaries behind it", func(t *testing.T) { canariesBehindFailedDeployment(t, c) })
				t.Run("a drain in transition", func(t *testing.T) { drainInTransitionIsReported(t, c) })
			},
			"static ports": func(t *testing.T, c *lab.Cluster) {
				t.Run("groups and job meta", func(t *testing.T) { pacesSeveralGroups(t, c, apart) })
				t.Run("service checks", func(t *testing.T) { pacesByChecks(t, c, apart) })
			},
		})
	})
}

func pacesThroughDisturbances(t *testing.T, c *lab.Cluster) {
	f := newFleet(t, c, ingressOn(4), 4)
	next := f.job.At("v2")
	f.repo.CommitJob(next)
	f.run("plan").Want(exitDone).Says(`takes: at least`).Omits(`(?i)warn`)
	f.evaluate()

	f.killOnceStarted("v2", 2, "apply")
	// The node to drain must not be the one in transition, where Nomad 1.11 goes on at once.
	drain := func() bool {
		moved := f.nodesThatRan("v2")
		if moved[len(moved)-1] == "client4" {
			return false
		}
		c.Drain(t, c.Clients[3])
		return true
	}
	drained := drain()
	for _, command := range []string{"plan", "status"} {
		if e := f.entry(command, "ingress"); e.Sync != "changed" || e.Health != "rolling" {
			t.Errorf("%s calls the unfinished rollout %s and %s", command, e.Sync, e.Health)
		}
		f.run(command, "--detailed-exitcode").Want(exitChanges).Says("unfinished").Omits("(?i)drift", "-jobctl")
	}

	if !drained {
		f.killOnceStarted("v2", 3, "apply")
		drain()
	}
	run := f.start("apply")
	lab.Eventually(t, "client4 is drained", func() bool {
		node, _, err := c.API.Nodes().Info(c.Clients[3].NodeID, nil)
		return err == nil && node.DrainStrategy == nil && !slices.ContainsFunc(f.tasks.Live(), func(p lab.Process) bool { return p.Node == "client4" })
	})
	c.Undrain(t, c.Clients[3])
	run.Wait().Want(exitDone).Omits("pace was broken")
	f.wantOnly(next)
	f.wantPaced("v2", "client4")
	restarts := map[bool]int{false: 1, true: 2}[f.fenced()]
	if n := len(slices.DeleteFunc(f.tasks.All(), func(p lab.Process) bool { return p.Node != "client1" })); n != 1+restarts {
		t.Errorf("client1 ran %d processes, want %d restarts", n, restarts)
	}
	unchanged := samePIDs(t, f.tasks)
	f.run("apply").Want(exitDone)
	f.wantAction("ingress", "none")
	unchanged()
}

func nativePaceBreaks(t *testing.T, c *lab.Cluster) {
	job := ingressOn(3)
	job.Update.Stagger = 30 * time.Minute
	f := newFleet(t, c, job, 3)
	f.settings("")
	f.evaluate()
	f.cluster.Register(t, job.At("v2"))
	f.tasks.WaitFor(lab.Counts{"v2": 3}) // an hour early

	f.repo.CommitJob(job.At("v3"))
	f.run("plan").Want(exitDone).Says(`Nomad `+c.Version+` (does not keep|ignores).*stagger`, `pacing = "strict"`)
	f.run("apply").Want(exitDone).Says("the pace was broken")
}

func pacesARealisticJob(t *testing.T, c *lab.Cluster) {
	f := newFleet(t, c, ingressOn(2).Realistic(), 2)
	f.evaluate()
	f.apply(f.job.At("v2")).Want(exitDone).Omits("pace was broken")
	f.wantOnly(f.job.At("v2"))
	f.wantPaced("v2")
}

func crashReturnsEveryNode(t *testing.T, c *lab.Cluster, shape shape) {
	job := shape.of(ingressOn(3))
	// From 1.11 jobctl has to turn back during the last restart's delay.
	job.Restarts, job.RestartDelay, job.Update.MinHealthy = 2, 8*time.Second, 2*time.Second
	f := newFleet(t, c, job, 3)
	before := f.tasks.PIDs()
	f.evaluate()
	f.apply(f.job.At("v2").Crashing()).Want(exitFailed).Says(lab.CrashMessage, "every node returns to the old spec")
	f.wantOnly(f.job.At("v1"))
	kept := slices.DeleteFunc(f.tasks.PIDs(), func(pid int) bool { return !slices.Contains(before, pid) })
	if nodes := f.nodesThatRan("v2"); len(nodes) != 1 || len(kept) != 2 {
		t.Errorf("the crash reached %v, and %d of 3 processes were kept", nodes, len(kept))
	}
	untouched := f.untouched("ingress")
	f.run("apply").Want(exitFailed)
	untouched()
	if !f.fenced() {
		// The crash has left no failed deployment in the way.
		f.apply(f.job.At("v3")).Want(exitDone)
		f.wantPaced("v3")
	}
}

func movesWholeBatches(t *testing.T, c *lab.Cluster) {
	job := ingressOn(3)
	job.Update.MaxParallel, job.Update.Stagger = 2, 30*time.Minute
	f := newFleet(t, c, job, 3)
	f.repo.CommitJob(job.At("v2"))
	f.evaluate()
	f.start("apply").WaitFor(`waiting out the stagger of 30m after client\d, client\d`)
	lab.Consistently(t, 2*time.Second, "two nodes have moved", func() bool { return f.tasks.Started()["v2"] == 2 && f.tasks.Running()["v1"] == 1 })
}

func noRoomReturnsEveryNode(t *testing.T, c *lab.Cluster) {
	f := newFleet(t, c, ingressOn(2), 2)
	huge := f.job.At("v2")
	huge.MemoryMB = 1 << 24
	f.apply(huge).Want(exitFailed).Says("does not fit on client.*not enough memory")
	f.wantOnly(f.job.At("v1"))
	if n := f.tasks.Started()["v1"]; n != 3 && f.fenced() {
		t.Errorf("the old spec was started %d times, want 3", n)
	}
}

func longStaggerHoldsUntilAborted(t *testing.T, c *lab.Cluster) {
	job := ingressOn(3)
	job.Update.Stagger = 30 * time.Minute
	job.Meta = map[string]string{"db_password": "correct-horse-battery"}
	f := newFleet(t, c, job, 3)
	f.repo.CommitJob(job.At("v2"))
	f.run("plan").Want(exitDone).Says(map[bool]string{false: `at least 1h0m`, true: `at least 2h30m`}[f.fenced()])
	f.evaluate()
	run := f.start("apply")
	run.WaitFor("waiting out the stagger of 30m")
	lab.Eventually(t, "the lease is free", func() bool {
		leases, _, err := f.cluster.API.Variables().PrefixList("jobctl/leases/", nil)
		return err == nil && len(leases) == 0
	})
	lab.Consistently(t, 3*time.Second, "one node has moved", func() bool { return f.tasks.Started()["v2"] == 1 && f.tasks.Running()["v1"] == 2 })
	f.run("history", "ingress").Want(exitDone).Omits("correct-horse", "H4sI")

	f.jobctl.In(t.TempDir()).Run("abort", "ingress").Want(exitDone)
	run.Wait().Want(exitFailed).Says("aborted")
	f.wantOnly(job.At("v1"))
	wantStarted(t, f.tasks, lab.Counts{"v1": 4, "v2": 1})
	f.wantAction("ingress", "hold")
}

func pacesSeveralGroups(t *testing.T, c *lab.Cluster, job lab.Job) {
	linger := lab.NewFlag(t)
	job.LingerWhile, job.Meta = linger.Path, map[string]string{"release": "1"}
	job.Groups = []lab.Group{{Name: "http", Port: lab.FreePort(t)}, {Name: "tcp", Port: lab.FreePort(t)}}
	f := newFleet(t, c, job, 4)
	next := job.At("v2")
	next.Meta, next.Datacenters = map[string]string{"release": "2"}, []string{"dc1", "dc2"}
	f.repo.CommitJob(next)
	f.evaluate()

	linger.Set()
	run := f.start("apply")
	run.WaitFor("waiting for .*client")
	lab.Consistently(t, time.Second, "nothing starts while the old tasks have the ports", func() bool { return f.tasks.Started()["v2"] == 0 })
	linger.Clear()
	run.Wait().Want(exitDone)
	f.wantOnly(next)
	f.wantPaced("v2")
	if n := f.tasks.Started()["v1"]; n != 4 {
		t.Errorf("the old spec was started %d times, want 4", n)
	}
}

func survivesEachKill(t *testing.T, c *lab.Cluster) {
	f := newFleet(t, c, ingressOn(2), 2)
	f.repo.CommitJob(f.job.At("v2"))
	last, kills := f.killAfterEachWrite("apply")
	last.Want(exitDone)
	f.wantOnly(f.job.At("v2"))
	f.wantPaced("v2")
	f.wantAction("ingress", "none")
	wantStarted(t, f.tasks, lab.Counts{"v1": 2, "v2": map[bool]int{false: 2, true: 4}[f.fenced()]})
	if kills < 5 {
		t.Errorf("jobctl was killed only %d times", kills)
	}
}

func unwindingSurvivesEachKill(t *testing.T, c *lab.Cluster) {
	f := newFleet(t, c, ingressOn(2), 2)
	f.repo.CommitJob(f.job.At("v2").Crashing())
	last, _ := f.killAfterEachWrite("apply")
	last.Want(exitFailed)
	f.wantOnly(f.job.At("v1"))
	f.wantAction("ingress", "hold")
	// From 1.11, a task that fails outright lets one more batch go.
	if nodes := f.nodesThatRan("v2"); len(nodes) != 1 && f.fenced() {
		t.Errorf("the crash reached %v", nodes)
	}
}

func pacesReplacement(t *testing.T, c *lab.Cluster) {
	f := newFleet(t, c, ingressOn(2), 2)
	before := f.tasks.All()
	f.evaluate()
	f.killOnceStarted("v1", 3, "force", "--replace", "ingress")
	f.run("force", "--replace", "ingress").Want(exitDone)
	f.wantOnly(f.job.At("v1"))
	wantStarted(t, f.tasks, lab.Counts{"v1": map[bool]int{false: 4, true: 6}[f.fenced()]})
	after := f.tasks.All()[len(before):]
	if gap := after[1].Started.Sub(after[0].Started); gap < pacedStagger {
		t.Errorf("the second node was replaced %s after the first", gap)
	}
	unchanged := samePIDs(t, f.tasks)
	f.wantAction("ingress", "none")
	f.job.Priority = 70
	f.apply(f.job).Want(exitDone)
	unchanged()
}

func followsGitMidway(t *testing.T, c *lab.Cluster) {
	f := newFleet(t, c, ingressOn(2), 2)
	interrupt := func(job lab.Job) {
		f.repo.CommitJob(job)
		f.killOnceStarted(job.Version, 1, "apply")
	}
	interrupt(f.job.At("v2"))
	f.apply(f.job).Want(exitDone)
	f.wantOnly(f.job.At("v1"))
	wantStarted(t, f.tasks, lab.Counts{"v1": 3, "v2": 1})

	interrupt(f.job.At("v3"))
	f.repo.CommitJob(f.job.At("v4"))
	f.run("apply", "--pacing", "native").Want(exitDone).Says("is seen through first")
	f.wantOnly(f.job.At("v4"))
	if nodes := f.nodesThatRan("v3"); len(nodes) != 2 {
		t.Errorf("the unfinished rollout ended after %v", nodes)
	}
}

// By then Nomad has dropped the old version, and no group of the live job has it.
func lateFailureReturnsEveryNode(t *testing.T, c *lab.Cluster) {
	f := newFleet(t, c, ingressOn(3), 3)
	broken := lab.NewFlag(t)
	next := f.job.At("v2")
	next.StartFailsWhile = broken.Path
	f.repo.CommitJob(next)
	// Three copies have started, and then the first node under its real name.
	f.killOnceStarted("v2", 4, "apply")
	broken.Set()
	f.run("apply").Want(exitFailed).Says("real group names on client2", "every node returns")
	f.wantOnly(f.job.At("v1"))
}
