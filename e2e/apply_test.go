package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func everyJobType() []lab.Job {
	return []lab.Job{
		{ID: "service", Count: 2, Update: lab.Update{MaxParallel: 2}},
		{ID: "no-deployment", Update: lab.Update{MaxParallel: lab.Zero}},
		{ID: "idle", Count: lab.Zero},
		{ID: "system", Type: api.JobTypeSystem},
		{ID: "batch", Type: api.JobTypeBatch},
		{ID: "sysbatch", Type: api.JobTypeSysbatch},
		{ID: "periodic", Type: api.JobTypeBatch, Cron: "0 0 29 2 *"},
		{ID: "parameterized", Type: api.JobTypeBatch, Parameterized: true},
	}
}

func TestApplyEveryJobType(t *testing.T) {
	t.Parallel()
	running := map[string]int{"service": 2, "no-deployment": 1, "system": lab.SharedClients}
	completed := map[string]int{"batch": 1, "sysbatch": lab.SharedClients}
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		proxy := p.proxy()
		for _, marker := range []string{"v1", "v2"} {
			for _, job := range everyJobType() {
				p.repo.WriteJob(job.At(marker))
			}
			p.apply().Want(exitDone)
			for _, job := range everyJobType() {
				tasks := p.watch(job.ID)
				if n := tasks.Running()[marker]; n != running[job.ID] {
					t.Errorf("%s: %d tasks of %s run at exit 0, want %d", job.ID, n, marker, running[job.ID])
				}
				if n, want := tasks.Started()[marker], running[job.ID]+completed[job.ID]; n != want {
					t.Errorf("%s: %d tasks of %s started, want %d", job.ID, n, marker, want)
				}
				wantRegistered(p, job.ID, marker)
			}
		}

		proxy.Reset()
		p.run("apply").Want(exitDone)
		p.repo.Commit("Change no job")
		p.run("apply").Want(exitDone)
		p.run("plan", "--detailed-exitcode").Want(exitDone)
		if writes := proxy.Matching(lab.JobWrites); len(writes) > 0 {
			t.Errorf("applying again wrote: %v", writes)
		}
	})
}

func TestAdoptionRestartsNothing(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		nomad := lab.NewRunner(t, p.cluster.Program, p.repo.Dir, p.cluster.Env()...)
		jobs := []lab.Job{{ID: "web"}, {ID: "ingress", Type: api.JobTypeSystem}, {ID: "migrate", Type: api.JobTypeBatch}}
		p.repo.CommitJob(jobs...)
		for _, job := range jobs {
			nomad.Run("job", "run", "-detach", job.ID+".nomad.hcl").Want(0)
		}
		p.cluster.WaitDeployment(t, "web", api.DeploymentStatusSuccessful)
		p.watch("ingress").WaitFor(lab.Counts{"v1": lab.SharedClients})
		lab.Eventually(t, "migrate has finished", func() bool { return *p.cluster.Job(t, "migrate").Status == "dead" })
		var checks []func()
		for _, job := range jobs {
			checks = append(checks, p.untouched(job.ID), samePIDs(t, p.watch(job.ID)))
		}

		p.wantAction("web", "none")
		p.run("apply").Want(exitDone)
		for _, check := range checks {
			check()
		}
		wantStarted(t, p.watch("migrate"), lab.Counts{"v1": 1})
	})
}

func TestFinishedBatchJobStaysFinishedAfterGC(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{Clients: 1}))
	tasks := p.watch("migrate")
	job := lab.Job{ID: "migrate", Type: api.JobTypeBatch}
	p.apply(job).Want(exitDone)
	lab.Eventually(t, "the job is collected", func() bool {
		lab.Must(t, p.cluster.API.System().GarbageCollect())
		return p.cluster.Job(t, "migrate") == nil
	})

	p.wantAction("migrate", "none")
	p.apply(job).Want(exitDone)
	wantStarted(t, tasks, lab.Counts{"v1": 1})
	p.apply(job.At("v2")).Want(exitDone)
	wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1})
}

func TestApplyAcrossNamespaces(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	other := p.cluster.NewNamespace(t)
	p.repo.Write("other/web.nomad.hcl", lab.Job{ID: "web", Version: "other", Namespace: other.Namespace}.HCL())
	p.apply(lab.Job{ID: "web"}).Want(exitDone)
	p.watch("web").Want(lab.Counts{"v1": 1})
	other.Watch(t, "web").Want(lab.Counts{"other": 1})
}

func TestParallelLimitsTheJobsUnderWay(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	working := lab.NewFlag(t).Set()
	for i := range 3 {
		p.repo.WriteJob(lab.Job{ID: fmt.Sprint("task", i), PendingWhile: working.Path})
	}
	registered := func() int {
		jobs, _, err := p.cluster.API.Jobs().List(nil)
		lab.Must(t, err)
		return len(jobs)
	}
	apply := p.start("apply", "--parallel", "2")
	lab.Eventually(t, "two jobs are under way", func() bool { return registered() >= 2 })
	lab.Consistently(t, 1500*time.Millisecond, "the third job waits", func() bool { return registered() == 2 })
	working.Clear()
	apply.Wait().Want(exitDone)
	if n := registered(); n != 3 {
		t.Errorf("%d jobs were applied, want 3", n)
	}
}

func TestInterruptLeavesTheRolloutToNomad(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks, pulling := p.watch("web"), lab.NewFlag(t).Set()
	p.repo.CommitJob(lab.Job{ID: "web", PendingWhile: pulling.Path})
	apply := p.start("apply")
	p.cluster.WaitDeployment(t, "web", api.DeploymentStatusRunning)
	untouched := p.untouched("web")
	apply.Signal(os.Interrupt)
	if code := apply.Wait().Code; code <= 0 {
		t.Errorf("exit %d after Ctrl-C, want an orderly failure", code)
	}
	p.cluster.WaitDeployment(t, "web", api.DeploymentStatusRunning)

	again := p.start("apply")
	p.staysUntouched(untouched)
	if !again.Running() {
		t.Error("apply did not follow the rollout")
	}
	pulling.Clear()
	again.Wait().Want(exitDone)
	tasks.Want(lab.Counts{"v1": 1})
	untouched()
}

func TestInterruptReleasesTheLease(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.repo.CommitJob(lab.Job{ID: "web"})
	proxy := p.proxy()
	// The lease is held while the registration is on its way.
	registering := lab.Route(`^(PUT|POST) /v1/(jobs|job/web)$`)
	proxy.Inject(lab.Fault{Match: registering, Cut: true, Delay: time.Second})
	apply := p.start("apply")
	lab.Eventually(t, "apply registers", func() bool { return len(proxy.Matching(registering)) > 0 })
	if len(leases(p)) == 0 {
		t.Fatal("apply registers without a lease")
	}
	apply.Signal(os.Interrupt)
	apply.Wait()
	if held := leases(p); len(held) > 0 {
		t.Errorf("leases left after Ctrl-C: %v", held)
	}

	proxy.Reset()
	p.run("apply").Want(exitDone)
	p.watch("web").Want(lab.Counts{"v1": 1})
}

func leases(p *project) []*api.VariableMetadata {
	p.t.Helper()
	held, _, err := p.cluster.API.Variables().PrefixList("jobctl/lease", nil)
	lab.Must(p.t, err)
	return held
}

func TestApplyOutputSuitsACILog(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.apply(lab.Job{ID: "web"}).Want(exitDone).Says("web").Omits("\x1b", "\r")

	p.repo.CommitJob(lab.Job{ID: "web", Version: "v2"})
	events := p.run("apply", "--output", "json").Want(exitDone).Says(`"web"`).Stdout
	for line := range strings.Lines(events) {
		var event map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Errorf("%q is not an event: %v", line, err)
		}
	}
}

func TestDriftIsCorrectedOrReported(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks := p.watch("web")
	job := lab.Job{ID: "web"}
	p.apply(job).Want(exitDone)
	p.cluster.Deploy(t, job.At("by-hand"))
	p.run("status", "--detailed-exitcode").Want(exitChanges).Says(`(?i)drift`)

	untouched := p.untouched("web")
	p.settings(`rollout "web" { drift = "report" }`)
	p.apply().Says(`(?i)drift`)
	untouched()

	p.settings("")
	p.apply().Want(exitDone)
	tasks.WaitFor(lab.Counts{"v1": 1})
}

func TestAChangeThatNomadDoesNotRunASysbatchJobForKeepsItsResult(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		for id, want := range map[string]int{"sound": exitDone, "broken": exitFailed} {
			job := lab.Job{ID: id, Type: api.JobTypeSysbatch, Crash: want == exitFailed, Constraints: onFirstClient}
			for _, job.Priority = range []int{50, 60} {
				p.repo.CommitJob(job)
				p.run("apply", "--job", id).Want(want)
			}
		}
		if health := p.entry("status", "sound").Health; health != "complete" {
			t.Errorf("status shows %s", health)
		}
		// What it did on nodes that it no longer matches does not count.
		nowhere := []*api.Constraint{api.NewConstraint("${node.unique.name}", "=", "none")}
		p.repo.CommitJob(lab.Job{ID: "sound", Type: api.JobTypeSysbatch, Constraints: nowhere})
		p.run("apply", "--job", "sound").Want(exitFailed).Says("cannot be placed.*constraint")
	})
}
