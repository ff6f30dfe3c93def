package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// wantUnpromoted checks that no deployment of "web" has had its canaries promoted.
func wantUnpromoted(p *project) {
	p.t.Helper()
	deployments, _, err := p.cluster.API.Jobs().Deployments("web", true, nil)
	lab.Must(p.t, err)
	for _, d := range deployments {
		for name, group := range d.TaskGroups {
			if group.Promoted {
				p.t.Fatalf("group %q of version %d was promoted", name, d.JobVersion)
			}
		}
	}
}

func TestCanariesAreNotPromotedWhileAnotherGroupCrashes(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"apply", "apply --promote"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			tasks := p.watch("web")
			p.apply(lab.Job{ID: "web", Groups: []lab.Group{{Name: "front", Version: "front1"}, {Name: "worker"}}}).Want(exitDone)
			frontStays := stillRun(t, tasks, pidsOf(tasks, "front1"))

			// With a progress deadline, Nomad lets the deployment run on after the crash.
			p.repo.CommitJob(lab.Job{ID: "web", Update: lab.Update{ProgressDeadline: 2 * shortDeadline}, Groups: []lab.Group{
				{Name: "front", Version: "front2", Update: &lab.Update{Canary: 1}},
				{Name: "worker", Version: "v2", Crash: true},
			}})
			p.run(strings.Fields(command)...).Want(exitFailed).Says("worker")
			p.run("promote", "web").WantFailure()
			wantUnpromoted(p)
			frontStays()
		})
	}
}

// withSickCanary returns a project whose canary fell ill after Nomad had called it healthy.
// Either its check "reaches-database" fails, or its main task is down beside a sidecar.
func withSickCanary(t *testing.T, checkFails bool) (*project, *lab.Watcher) {
	t.Helper()
	p := newProject(t, lab.Latest)
	tasks, sick := p.watch("web"), lab.NewFlag(t)
	p.apply(canaryJob).Want(exitDone)
	next := canaryJob.At("v2").With(logShipper)
	next.Restarts, next.RestartDelay = 1, 10*time.Minute
	next.HealthByChecks, next.Checks = true, []lab.Check{{Name: "reaches-database", FailWhile: sick.Path}}
	p.apply(next).Want(exitDone).Says("jobctl promote")

	if checkFails {
		sick.Set()
		p.cluster.WaitCheck(t, "web", "reaches-database", lab.CheckFails)
	} else {
		lab.Must(t, tasks.Live()[1].Kill())
		p.waitRestartDelay("web", 1)
	}
	return p, tasks
}

func TestACanaryThatFellIllIsNotPromoted(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		checkFails bool
		blame      string
	}{
		"its check fails":       {true, "reaches-database"},
		"its main task is down": {false, saysMainTask},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, tasks := withSickCanary(t, tc.checkFails)
			oldStays := stillRun(t, tasks, pidsOf(tasks, "v1"))
			p.run("promote", "web").WantFailure().Says(tc.blame, "--unverified")
			wantUnpromoted(p)
			p.run("apply", "--promote").WantFailure().Says(tc.blame)
			wantUnpromoted(p)
			oldStays()

			p.start("promote", "web", "--unverified")
			lab.Eventually(t, "the promotion has stopped v1", func() bool { return tasks.Running()["v1"] == 0 })
		})
	}
}

// Before Nomad 2.0.1 the progress deadline runs on during a pause.
func TestASpecIsNotBlamedForADeadlineThatPassedDuringAPause(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks, pulling := p.watch("web"), lab.NewFlag(t).Set()
	job := lab.Job{ID: "web", Count: 2}
	p.apply(job).Want(exitDone)
	job.PendingWhile, job.Update = pulling.Path, lab.Update{AutoRevert: true, HealthyDeadline: 24 * time.Second, ProgressDeadline: 25 * time.Second}
	p.repo.CommitJob(job.At("v2"))
	apply := p.start("apply")
	tasks.Task("prepare").WaitFor(lab.Counts{"v2": 1})

	p.run("pause", "web").Want(exitDone).Says("deadline")
	pulling.Clear()
	p.run("status", "web").Says("paused", "deadline")
	apply.Wait().WantFailure()
	waitForAutoRevert(p, "web")
	tasks.WaitFor(lab.Counts{"v1": 2})

	if entry := p.entry("plan", "web"); entry.Action == "hold" && !strings.Contains(entry.Reason, "pause") {
		t.Errorf("the spec is held, and not for the pause: %s", entry.Reason)
	}
}
