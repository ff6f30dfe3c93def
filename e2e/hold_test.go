package e2e

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/lab"
)

// saysWhyItCrashed is what a failed run must print about a crashing lab.Job.
var saysWhyItCrashed = []string{lab.CrashMessage, `(?i)exit\D{0,12}` + strconv.Itoa(lab.CrashCode)}

// waitForAutoRevert waits until Nomad has put v1 back after a failed second version.
func waitForAutoRevert(p *project, id string) {
	p.t.Helper()
	lab.Eventually(p.t, "Nomad has reverted", func() bool { return p.version(id) == 2 })
	p.cluster.WaitDeployment(p.t, id, api.DeploymentStatusSuccessful)
}

func TestBadSpecIsTriedOnce(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		tasks := p.watch("web")
		job := lab.Job{ID: "web", Update: lab.Update{AutoRevert: true}}
		p.apply(job).Want(exitDone)
		p.apply(job.At("v2").Crashing()).Want(exitFailed).Says(saysWhyItCrashed...)
		waitForAutoRevert(p, "web")

		untouched := p.untouched("web")
		for range 5 {
			p.apply().Want(exitFailed).Says("--retry-failed|jobctl force")
		}
		p.wantAction("web", "hold")
		untouched()
		// v1 is not counted, since Nomad 1.9 at times places a revert's allocation twice.
		if n := tasks.Started()["v2"]; n != 1 {
			t.Errorf("the bad spec was started %d times", n)
		}

		p.apply(job.At("v3")).Want(exitDone)
		tasks.WaitFor(lab.Counts{"v3": 1})
	})
}

func TestAutoRevertThatNobodyWatchedHoldsTheSpec(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks, pulling, broken := p.watch("web"), lab.NewFlag(t).Set(), lab.NewFlag(t).Set()
	job := lab.Job{ID: "web", Update: lab.Update{AutoRevert: true}}
	p.apply(job).Want(exitDone)
	job.Version, job.PendingWhile, job.StartFailsWhile = "v2", pulling.Path, broken.Path
	p.repo.CommitJob(job)
	apply := p.start("apply")
	lab.Eventually(t, "v2 is submitted", func() bool { return p.version("web") == 1 })
	apply.Signal(os.Interrupt)
	apply.Wait()
	pulling.Clear()
	waitForAutoRevert(p, "web")

	untouched := p.untouched("web")
	p.wantAction("web", "hold")
	p.run("apply").Want(exitFailed)
	untouched()

	broken.Clear()
	p.run("apply", "--retry-failed").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v2": 1})
	p.run("plan", "--detailed-exitcode").Want(exitDone)
}

func TestFailedJobExitsThreeEachTime(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{api.JobTypeService, api.JobTypeBatch, api.JobTypeSysbatch} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			tasks, broken := p.watch("broken"), lab.NewFlag(t).Set()
			job := lab.Job{ID: "broken", Type: kind, StartFailsWhile: broken.Path, Constraints: onFirstClient}
			p.apply(job, lab.Job{ID: "sound"}).Want(exitFailed).Says(saysWhyItCrashed...)
			p.watch("sound").Want(lab.Counts{"v1": 1})

			untouched := p.untouched("broken")
			p.run("apply").Want(exitFailed)
			untouched()
			wantStarted(t, tasks, lab.Counts{"v1": 1})

			broken.Clear()
			p.run("apply", "--retry-failed").Want(exitDone)
			wantStarted(t, tasks, lab.Counts{"v1": 2})
		})
	}
}

func TestCrashingSystemJobNeverExitsZero(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		job := lab.Job{ID: "ingress", Type: api.JobTypeSystem, Crash: true, Constraints: onFirstClient}
		newProject(t, version).apply(job).Want(exitFailed).Says(saysWhyItCrashed...)
	})
}

func TestUnplaceableJobNeverExitsZero(t *testing.T) {
	t.Parallel()
	nowhere := []*api.Constraint{api.NewConstraint("${meta.rack}", "=", "r99")}
	for name, tc := range map[string]struct {
		job   lab.Job
		cause string
		// A job that the cluster may yet grow for is waited for, and that ends Blocked.
		code int
	}{
		"service":             {lab.Job{Constraints: nowhere}, "meta.rack", exitBlocked},
		"service, deadline":   {lab.Job{MemoryMB: 1 << 20, Update: lab.Update{ProgressDeadline: 6 * time.Second}}, "memory", exitFailed},
		"service, no rollout": {lab.Job{MemoryMB: 1 << 20, Update: lab.Update{MaxParallel: lab.Zero}}, "memory", exitBlocked},
		"service, in part":    {lab.Job{Count: lab.SharedClients + 1, Port: lab.FreePort(t)}, "port", exitBlocked},
		"batch":               {lab.Job{Type: api.JobTypeBatch, Constraints: nowhere}, "meta.rack", exitBlocked},
		"system":              {lab.Job{Type: api.JobTypeSystem, MemoryMB: 1 << 20}, "memory", exitFailed},
		"sysbatch":            {lab.Job{Type: api.JobTypeSysbatch, MemoryMB: 1 << 20}, "memory", exitFailed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			tc.job.ID = "big"
			p.repo.CommitJob(tc.job)
			if why := p.entry("plan", "big").Placement; !strings.Contains(strings.Join(why, " "), tc.cause) {
				t.Errorf("the plan's placement failures are %q", why)
			}
			trouble := `"kind":"trouble".*` + tc.cause
			for range 2 {
				apply := p.start("apply", "--output", "json")
				if apply.WaitFor(trouble); tc.code == exitBlocked {
					lab.Consistently(t, state.Grace+time.Second, "apply waits", apply.Running)
					apply.Signal(os.Interrupt)
				}
				apply.Wait().Want(tc.code)
			}
		})
	}
}
