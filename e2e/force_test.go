package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// A failedScene is the job "web", whose deployment has failed for a cause outside its spec.
type failedScene struct {
	*project
	tasks *lab.Watcher
	cause lab.Flag
	job   lab.Job
}

// newFailedScene rolls out v2 over v1 and lets its second allocation fail, which
// leaves one of v2 running, one missing, and one of v1.
func newFailedScene(t *testing.T, version string, change func(*lab.Job)) *failedScene {
	t.Helper()
	p := newProject(t, version)
	s := &failedScene{project: p, tasks: p.watch("web"), cause: lab.NewFlag(t)}
	s.job = lab.Job{ID: "web", Version: "v1", Count: 3, StartFailsWhile: s.cause.Path, SpareFirst: true}
	change(&s.job)
	p.apply(s.job).Want(exitDone)

	s.job.Version = "v2"
	s.cause.Set()
	p.apply(s.job).Want(exitFailed).Says("exited with code 42", lab.CrashMessage, "jobctl force")
	s.tasks.WaitFor(lab.Counts{"v1": 1, "v2": 1})
	return s
}

func pidsOf(tasks *lab.Watcher, version string) (pids []int) {
	for _, p := range tasks.Live() {
		if p.Version == version {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// stillRun returns a check that these processes are still alive.
func stillRun(t *testing.T, tasks *lab.Watcher, pids []int) (check func()) {
	return func() {
		t.Helper()
		for _, pid := range pids {
			if !slices.Contains(tasks.PIDs(), pid) {
				t.Fatalf("the healthy process %d was restarted; now running: %v", pid, tasks.PIDs())
			}
		}
	}
}

// wantSettled checks what every force has to leave behind.
func wantSettled(p *project, id string, tasks *lab.Watcher) {
	p.t.Helper()
	p.run("plan", "--detailed-exitcode").Want(exitDone)
	untouched, unrestarted := p.untouched(id), stillRun(p.t, tasks, tasks.PIDs())
	p.run("apply").Want(exitDone)
	untouched()
	unrestarted()
}

// evaluated runs the scheduler as `nomad job eval` does, and waits until it is through.
func evaluated(t *testing.T, c *lab.Cluster, id string, reschedule bool) {
	t.Helper()
	evalID, _, err := c.API.Jobs().EvaluateWithOpts(id, api.EvalOptions{ForceReschedule: reschedule}, nil)
	lab.Must(t, err)
	lab.Eventually(t, "the evaluation is through", func() bool {
		e, _, err := c.API.Evaluations().Info(evalID, nil)
		return err == nil && e.Status != api.EvalStatusPending
	})
}

func TestForceRetriesAFailedDeployment(t *testing.T) {
	t.Parallel()
	eachShape(t, lab.Versions(), func(t *testing.T, version string, shape shape) {
		for name, change := range map[string]func(*lab.Job){
			"with rescheduling":    func(*lab.Job) {},
			"without rescheduling": func(j *lab.Job) { j.NoReschedule = true },
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := newFailedScene(t, version, func(job *lab.Job) {
					change(job)
					*job = shape.of(*job)
				})
				healthyStay := stillRun(t, s.tasks, pidsOf(s.tasks, "v2"))
				s.cause.Clear()

				// The trap: with the cause gone, nothing that Nomad offers places the rest.
				placed := len(s.cluster.Allocs(t, "web"))
				s.cluster.Register(t, s.job)
				evaluated(t, s.cluster, "web", false)
				evaluated(t, s.cluster, "web", true)
				if now := len(s.cluster.Allocs(t, "web")); now != placed {
					t.Fatalf("Nomad placed %d allocations by itself, so there is no trap", now-placed)
				}
				s.run("apply").Want(exitFailed)

				untouched := s.untouched("web")
				s.run("force", "web", "--dry-run").Want(exitDone).Says("failed", "reschedul")
				untouched()

				s.run("force", "web").Want(exitDone)
				s.tasks.WaitFor(lab.Counts{"v2": 3})
				healthyStay()
				wantAtMostTwoVersions(t, s.tasks)
				wantSettled(s.project, "web", s.tasks)
			})
		}
	})
}

func TestForceFailsWhileTheCauseIsThere(t *testing.T) {
	t.Parallel()
	s := newFailedScene(t, lab.Latest, func(j *lab.Job) { j.NoReschedule = true })
	healthyStay := stillRun(t, s.tasks, pidsOf(s.tasks, "v2"))
	s.run("force", "web").Want(exitFailed).Says("exited with code 42", lab.CrashMessage)
	healthyStay()
	if attempts := *s.cluster.Job(t, "web").TaskGroups[0].ReschedulePolicy.Attempts; attempts != 0 {
		t.Fatalf("the interim spec was left behind: %d attempts", attempts)
	}

	// Outside the repository, from the live spec.
	s.cause.Clear()
	s.jobctl.In(t.TempDir()).Run("force", "web").Want(exitDone)
	s.tasks.WaitFor(lab.Counts{"v2": 3})
	healthyStay()
	wantSettled(s.project, "web", s.tasks)
}

func TestRetryFailedRetriesALiveSpec(t *testing.T) {
	t.Parallel()
	s := newFailedScene(t, lab.Latest, func(*lab.Job) {})
	s.cause.Clear()
	s.run("apply", "--retry-failed").Want(exitDone)
	s.tasks.WaitFor(lab.Counts{"v2": 3})
	wantSettled(s.project, "web", s.tasks)
}

func TestForceRetriesEveryGroup(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks, cause := p.watch("web"), lab.NewFlag(t).Set()
	p.apply(lab.Job{ID: "web", Groups: []lab.Group{
		{Name: "fine", Version: "fine"}, {Name: "a", Version: "a", CrashWhile: cause.Path}, {Name: "b", Version: "b", Count: 2, CrashWhile: cause.Path},
	}}).Want(exitFailed)
	lab.Eventually(t, "the other groups have failed", func() bool {
		return len(slices.DeleteFunc(p.cluster.Allocs(t, "web"), func(a *api.AllocationListStub) bool { return a.ClientStatus != api.AllocClientStatusFailed })) == 3
	})
	tasks.WaitFor(lab.Counts{"fine": 1})
	healthyStay := stillRun(t, tasks, tasks.PIDs())
	cause.Clear()
	p.run("force", "web").Want(exitDone)
	tasks.Want(lab.Counts{"fine": 1, "a": 1, "b": 2})
	healthyStay()
	wantSettled(p, "web", tasks)
}

func TestForceBringsBackASpecThatIsNotRunning(t *testing.T) {
	t.Parallel()
	v1 := lab.Job{ID: "web", Version: "v1", Count: 2}
	for name, trouble := range map[string]func(p *project, cause lab.Flag){
		"failed canaries": func(p *project, cause lab.Flag) {
			v2 := v1.At("v2")
			v2.CrashWhile, v2.Update = cause.Path, lab.Update{Canary: 1, AutoPromote: true}
			p.apply(v2).Want(exitFailed)
		},
		"auto_revert": func(p *project, cause lab.Flag) {
			v2 := v1.At("v2")
			v2.CrashWhile, v2.Update = cause.Path, lab.Update{AutoRevert: true}
			p.apply(v2).Want(exitFailed)
			wantRegistered(p, "web", "v1")
		},
		"abort": func(p *project, cause lab.Flag) {
			v2 := v1.At("v2")
			v2.PendingWhile = cause.Path
			p.repo.CommitJob(v2)
			run := p.start("apply")
			run.WaitFor("starting")
			p.run("abort", "web").Want(exitDone)
			run.Wait()
			p.run("apply").Want(exitFailed)
		},
		"stopped": func(p *project, _ lab.Flag) {
			p.apply(v1.At("v2")).Want(exitDone)
			_, _, err := p.cluster.API.Jobs().Deregister("web", false, nil)
			lab.Must(p.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			tasks, cause := p.watch("web"), lab.NewFlag(t).Set()
			p.apply(v1).Want(exitDone)
			trouble(p, cause)
			cause.Clear()
			p.run("force", "web").Want(exitDone)
			tasks.WaitFor(lab.Counts{"v2": 2})
			wantAtMostTwoVersions(t, tasks)
			wantSettled(p, "web", tasks)
		})
	}
}

func TestForceReplace(t *testing.T) {
	t.Parallel()
	eachShape(t, lab.Versions(), func(t *testing.T, version string, shape shape) {
		p := newProject(t, version)
		tasks := p.watch("web")
		job := shape.of(lab.Job{ID: "web", Count: 2})
		p.apply(job).Want(exitDone)

		untouched := p.untouched("web")
		p.run("force", "web").Want(exitDone).Says("nothing to do", "--replace")
		untouched()

		p.run("force", "--replace", "web").Want(exitDone)
		tasks.WaitFor(lab.Counts{"v1": 2})
		all := tasks.All()
		if len(all) != 4 || all[3].Started.Sub(all[2].Started) < time.Second {
			t.Fatalf("want two replacements, min_healthy_time apart: %+v", all)
		}
		wantSettled(p, "web", tasks)

		// A later change that is made in place must not drop the marker, which would restart it.
		unrestarted := stillRun(t, tasks, tasks.PIDs())
		job.Count = 3
		p.apply(job).Want(exitDone)
		unrestarted()
	})
}

func TestForceRunsAFinishedJobAgain(t *testing.T) {
	t.Parallel()
	eachShape(t, lab.Versions(), func(t *testing.T, version string, shape shape) {
		for name, tc := range map[string]struct {
			job          lab.Job
			first, perGo int
		}{
			"batch":    {lab.Job{ID: "task", Type: "batch", Count: 2}, 2, 2},
			"sysbatch": {lab.Job{ID: "task", Type: "sysbatch"}, lab.SharedClients, lab.SharedClients},
			"periodic": {lab.Job{ID: "task", Type: "batch", Cron: "0 0 29 2 *"}, 0, 1},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, version)
				tasks, cause := p.watch("task"), lab.NewFlag(t)
				tc.job.CrashWhile = cause.Path
				p.apply(shape.of(tc.job)).Want(exitDone)
				wantRuns := func(n int) {
					t.Helper()
					if got := len(tasks.All()); got != n || len(tasks.Live()) > 0 {
						t.Fatalf("%d tasks have started and %d still run, want %d and none", got, len(tasks.Live()), n)
					}
				}
				wantRuns(tc.first)

				cause.Set()
				p.run("force", "task").Want(exitFailed).Says("code 42", lab.CrashMessage)
				cause.Clear()
				failed := len(tasks.All())
				p.run("force", "task").Want(exitDone)
				wantRuns(failed + tc.perGo)
				wantSettled(p, "task", tasks)
				wantRuns(failed + tc.perGo)
			})
		}
	})
}

func TestForcePointsToDispatch(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.apply(lab.Job{ID: "render", Type: "batch", Parameterized: true}).Want(exitDone)
	p.run("force", "render").Want(exitError).Says("nomad job dispatch")
}

func TestForceSaysWhyAJobCannotBePlaced(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.cluster.Register(t, lab.Job{ID: "web", MemoryMB: 10_000_000})
	// On a busy cluster the scheduler keeps trying, so the job is never quiet.
	p.keepEvaluating("web")
	p.run("force", "web").Want(exitFailed).Says("not enough memory")
}

func TestForceSaysWhenItBringsBackASpecThatWasRolledBack(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.apply(idleWeb).Want(exitDone)
	job := idleWeb.At("v2")
	p.apply(job).Want(exitDone)
	p.run("rollback", "web", "--to", "0").Want(exitDone)
	p.run("force", "web", "--replace", "--dry-run").Want(exitDone).Says("held spec", "rolled back.*outside the repository")
	p.nomadCLI("job", "stop", "-detach", "web")
	p.run("force", "web", "--dry-run").Want(exitDone).Says("held spec", "rolled back.*outside the repository")
	p.jobctl.In(t.TempDir()).Run("force", "web").Want(exitDone)
	wantRegistered(p, "web", "v1")
}

func TestForceNamesADisabledPeriodicJob(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	job := lab.Job{ID: "report", Type: "batch", Cron: "@yearly"}.API()
	job.Periodic.Enabled = new(false)
	p.cluster.Store(t, job)
	p.run("force", "report").Want(exitError).Says("enabled = false")
}
