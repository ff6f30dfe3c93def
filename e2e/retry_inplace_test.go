package e2e

import (
	"testing"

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
		"count":      func(j *lab.Job) { j.Count = 2 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, web := withLockedCrash(t, lab.Latest)
			edit(&web)
			p.apply(web).Want(exitDone)
			p.watch("web").WaitFor(lab.Counts{"v1": max(1, web.Count)})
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
