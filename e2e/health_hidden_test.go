package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// A poststart task takes the main task with it only once its restarts are used up.
func TestStrictPacingTurnsBackFromAPoststartTaskThatCrashes(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Middle} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, lab.Shared(t, version), ingressOn(2), 2)
			next := f.job.At("v2").With(lab.Task{Name: "announce", Kind: lab.Poststart, Crash: true})
			next.Restarts, next.RestartDelay = 5, 10*time.Minute
			next.Update.MinHealthy, next.Update.HealthyDeadline = shortDeadline/2, shortDeadline
			f.apply(next).Want(exitFailed).Says("announce")
			if started := f.tasks.Started()["v2"]; started > 1 {
				t.Errorf("the new spec reached %d nodes", started)
			}
			f.wantOnly(f.job.At("v1"))
		})
	}
}

func TestACanaryThatHasCrashedAndComeBackIsNotPromoted(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks, job := p.watch("web"), lab.Job{ID: "web", Restarts: 3, Update: lab.Update{Canary: 1}}
	p.apply(job).Want(exitDone)
	p.apply(job.At("v2")).Want(exitDone).Says("promote")
	lab.Must(t, tasks.Live()[1].Kill())
	lab.Eventually(t, "Nomad sees the canary run again", func() bool {
		return slices.ContainsFunc(p.cluster.Allocs(t, "web"), func(a *api.AllocationListStub) bool {
			return a.TaskStates[lab.MainTask].Restarts > 0 && a.TaskStates[lab.MainTask].State == "running"
		})
	})
	p.run("promote", "web").Want(exitBlocked).Says(saysMainTask, "--unverified")
	wantUnpromoted(p)
}

func TestASysbatchRunThatWasStoppedOnOneNodeIsNoSuccess(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Middle)
	tasks, working := p.watch("patch"), lab.NewFlag(t).Set()
	p.repo.CommitJob(lab.Job{ID: "patch", Type: api.JobTypeSysbatch, RunWhile: working.Path})
	apply := p.start("apply")
	tasks.WaitFor(lab.Counts{"v1": 2})
	stopped := tasks.Live()[0]
	_, err := p.cluster.API.Allocations().Stop(&api.Allocation{ID: stopped.AllocID}, nil)
	lab.Must(t, err)
	tasks.WaitFor(lab.Counts{"v1": 1})
	working.Clear()
	apply.Wait().Want(exitFailed).Says(stopped.Node + " was stopped before it had finished")
}

func TestForceStartsABatchTaskThatWaitsOutItsRestartDelay(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{api.JobTypeBatch, api.JobTypeSysbatch} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			broken := lab.NewFlag(t).Set()
			p.cluster.Register(t, lab.Job{ID: "report", Type: kind, Constraints: onFirstClient, CrashWhile: broken.Path, Restarts: 1, RestartDelay: 10 * time.Minute})
			p.waitRestartDelay("report", 1)
			broken.Clear()
			p.run("force", "report").Want(exitDone).Says("complete")
			wantStarted(t, p.watch("report"), lab.Counts{"v1": 2})
		})
	}
}

func TestForceNamesACheckThatFails(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	down := lab.NewFlag(t)
	p.apply(lab.Job{ID: "web", Checks: []lab.Check{{Name: "reaches-database", FailWhile: down.Path}}}).Want(exitDone)
	same := samePIDs(t, p.watch("web"))
	down.Set()
	p.cluster.WaitCheck(t, "web", "reaches-database", lab.CheckFails)
	p.run("force", "web").Want(exitDone).Says("reaches-database").Omits("is healthy")
	same()
}
