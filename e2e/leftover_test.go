package e2e

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
)

// withLockedCrash has a job whose allocation has failed, may not be rescheduled, and would now run.
func withLockedCrash(t *testing.T, version string) (*project, lab.Job) {
	t.Helper()
	p, broken := newProject(t, version), lab.NewFlag(t).Set()
	web := lab.Job{ID: "web", CrashWhile: broken.Path, NoReschedule: true}
	p.apply(web).Want(exitFailed)
	broken.Clear()
	return p, web
}

// Nomad leaves a failed allocation where it is for a change that restarts no task.
func TestAChangeInPlaceIsTriedAfterAFailedDeployment(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(*lab.Job){
		"reschedule": func(j *lab.Job) { j.NoReschedule = false },
		"update":     func(j *lab.Job) { j.Update.AutoRevert = true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, web := withLockedCrash(t, lab.Latest)
			edit(&web)
			p.apply(web).Want(exitDone)
			p.watch("web").WaitFor(lab.Counts{"v1": 1})
			p.wantAction("web", "none")
		})
	}
}

func TestForceRetriesAFailedDeploymentAfterAChangeInPlace(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p, web := withLockedCrash(t, version)
		web.Priority = 60
		p.cluster.Register(t, web)
		p.outside().Run("force", "web").Want(exitDone)
		p.watch("web").WaitFor(lab.Counts{"v1": 1})
	})
}

func TestAChangeInPlaceThatCrashesAgainIsHeld(t *testing.T) {
	t.Parallel()
	p, web := newProject(t, lab.Latest), lab.Job{ID: "web", Crash: true, NoReschedule: true}
	p.apply(web).Want(exitFailed)
	web.Priority = 60
	p.apply(web).Want(exitFailed)
	untouched := p.untouched("web")
	p.run("apply").Want(exitFailed)
	untouched()
}

func TestOneForceSubmitsAHeldChangeInPlaceAndReplacesWhatFailed(t *testing.T) {
	t.Parallel()
	p, web := newProject(t, lab.Latest), lab.Job{ID: "web", NoReschedule: true}
	tasks := p.watch("web")
	p.apply(web).Want(exitDone)
	web.Priority = 60
	p.apply(web).Want(exitDone)
	p.run("rollback", "web").Want(exitDone)
	lab.Must(t, tasks.Live()[0].Kill())
	p.awaitHealth("web", diff.Degraded)
	p.run("force", "web").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v1": 1})
	p.wantAction("web", "none")
}

func TestASysbatchFailureStandsWhenTheJobReachesMoreNodes(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p, broken := newProject(t, version), lab.NewFlag(t).Set()
		patch := lab.Job{ID: "patch", Type: api.JobTypeSysbatch, CrashWhile: broken.Path, Constraints: onFirstClient}
		p.apply(patch).Want(exitFailed)
		broken.Clear()
		patch.Constraints = nil
		p.apply(patch).Want(exitFailed).Says("1 of 2 complete.*client1 exited")
		p.run("force", "patch").Want(exitDone)
	})
}

func TestForceDoesNotWaitOutABatchJobsRescheduleDelay(t *testing.T) {
	t.Parallel()
	p, broken := newProject(t, lab.Latest), lab.NewFlag(t).Set()
	p.cluster.Register(t, lab.Job{ID: "report", Type: api.JobTypeBatch, CrashWhile: broken.Path, Reschedules: 2})
	lab.Eventually(t, "a reschedule is planned", func() bool {
		allocs, _, err := p.cluster.API.Jobs().Allocations("report", false, nil)
		return err == nil && len(allocs) == 1 && allocs[0].FollowupEvalID != ""
	})
	broken.Clear()
	p.run("force", "report").Want(exitDone).Says("without its delay")
	wantStarted(t, p.watch("report"), lab.Counts{"v1": 2})
}

// An allocation that the abort has placed keeps the failed deployment from being collected.
func TestASystemJobsCanariesArePromotedAfterAnAbort(t *testing.T) {
	t.Parallel()
	p, agent := newProject(t, lab.Latest), lab.Job{ID: "agent", Type: api.JobTypeSystem, Update: lab.Update{Canary: 50}}
	tasks := p.watch("agent")
	p.apply(agent).Want(exitDone)
	p.apply(agent.At("v2")).Want(exitDone).Says("promote")
	p.run("abort", "agent").Want(exitDone)
	p.apply(agent.At("v3")).Want(exitFailed).Says("will find none", "does not move.*apply --promote")
	tasks.Want(lab.Counts{"v1": 1, "v3": 1})
	p.run("apply", "--promote").Want(exitDone)
	tasks.Want(lab.Counts{"v3": 2})

	agent.Update.AutoPromote = true
	p.apply(agent.At("v4")).Want(exitDone)
	tasks.Want(lab.Counts{"v4": 2})
	wantAtMostTwoVersions(t, tasks)
}
