package e2e

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestPauseAndResumeWhileApplyWatches(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks, pulling := p.watch("web"), lab.NewFlag(t).Set()
	p.repo.CommitJob(lab.Job{ID: "web", PendingWhile: pulling.Path})
	apply := p.start("apply")
	p.cluster.WaitDeployment(t, "web", api.DeploymentStatusRunning)

	// The commands need no repository.
	outside := p.jobctl.In(t.TempDir())
	for _, step := range [][2]string{{"pause", api.DeploymentStatusPaused}, {"resume", api.DeploymentStatusRunning}} {
		outside.Run(step[0], "web").Want(exitDone)
		if d := p.cluster.Deployment(t, "web"); d.Status != step[1] {
			t.Fatalf("after %s the deployment is %s", step[0], d.Status)
		}
	}
	pulling.Clear()
	apply.Wait().Want(exitDone)
	tasks.Want(lab.Counts{"v1": 1})
}

func TestAbortHoldsTheSpec(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p, tasks := withNextCanary(t, version)
		same := samePIDs(t, tasks)
		p.run("apply").Want(exitDone)
		p.run("abort", "web").Want(exitDone)
		tasks.WaitFor(lab.Counts{"v1": 1})

		p.wantAction("web", "hold")
		p.run("apply").Want(exitFailed)
		wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1})
		same()
	})
}

func TestRollbackHoldsTheSpec(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks := p.watch("web")
	job := lab.Job{ID: "web"}
	p.apply(job).Want(exitDone)
	p.apply(job.At("v2")).Want(exitDone)
	p.run("rollback", "web").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v1": 1})

	untouched := p.untouched("web")
	p.wantAction("web", "hold")
	p.run("apply").Want(exitFailed)
	untouched()
	p.apply(job.At("v3")).Want(exitDone)
	tasks.WaitFor(lab.Counts{"v3": 1})
}

func TestSteeringWorksWhileAnotherRunWaitsAtTheGate(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"promote", "abort"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p, tasks := withNextCanary(t, lab.Latest)
			p.run("apply").Want(exitDone)
			p.repo.CommitJob(gateV3)
			apply := p.start("apply")
			apply.WaitFor(saysWaiting)

			p.run("status", "web").Want(exitDone)
			p.run(command, "web").Want(exitDone)
			apply.Wait().Want(exitDone)
			tasks.WaitFor(lab.Counts{"v3": 1})
			wantAtMostTwoVersions(t, tasks)
		})
	}
}

func TestHistoryNamesEachVersionsCommit(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	job := lab.Job{ID: "web"}
	good := p.repo.CommitJob(job)
	p.run("apply").Want(exitDone)
	bad := p.repo.CommitJob(job.At("v2").Crashing())
	p.run("apply").Want(exitFailed)

	p.run("history", "web").Want(exitDone).Says(good[:7], bad[:7]+`.*(?i:fail)|(?i:fail).*`+bad[:7])
	p.run("history", "web", "--output", "json").Want(exitDone).Says(good[:12], bad[:12]).JSON(new(any))
}

func TestSteeringAnUnknownJob(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.apply(lab.Job{ID: "web", Count: lab.Zero}).Want(exitDone)
	for _, command := range []string{"promote", "abort", "pause", "resume", "rollback", "status", "history"} {
		p.run(command, "missing").Want(exitError).Says("missing")
	}
}

func TestRollbackPassesOverASpecThatFailed(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		version string
		job     lab.Job
	}{
		"a service without deployments": {lab.Latest, lab.Job{ID: "web", Update: lab.Update{MaxParallel: lab.Zero}}},
		"a system job":                  {lab.Middle, lab.Job{ID: "web", Type: api.JobTypeSystem, Constraints: onFirstClient}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, tc.version)
			p.apply(tc.job).Want(exitDone)
			p.apply(tc.job.At("v2").Crashing()).Want(exitFailed).Says("jobctl rollback")
			p.apply(tc.job.At("v3")).Want(exitDone)
			p.run("rollback", "web").Want(exitDone).Omits(lab.CrashMessage)
			p.watch("web").WaitFor(lab.Counts{"v1": 1})
		})
	}
}

func TestADeploymentThatEndsShortIsNoSuccess(t *testing.T) {
	t.Parallel()
	s := newFailedScene(t, lab.Latest, func(j *lab.Job) { j.NoReschedule = true })
	s.job.Count = 2
	s.apply(s.job).Want(exitFailed)
	s.run("history", "web").Says(`(?m)^2 .* failed`)
	s.apply(lab.Job{ID: "web", Version: "v3"}).Want(exitDone)
	s.run("rollback", "web", "--dry-run").Want(exitDone).Says("reverting to version 0")
}
