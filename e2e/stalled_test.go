package e2e

import (
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// A stallScene is the job "web" at v1, with two auto-promoted canaries of v2 that
// someone else has started. The test says which of them are healthy, and when.
type stallScene struct {
	*project
	tasks      *lab.Watcher
	deployment *api.Deployment
}

func newStallScene(t *testing.T, version string, change func(v2 *lab.Job)) *stallScene {
	t.Helper()
	p := newProject(t, version)
	s := &stallScene{project: p, tasks: p.watch("web")}
	v1 := lab.Job{ID: "web", Version: "v1", Count: 2}
	p.cluster.Deploy(t, v1)
	v2 := v1.At("v2")
	v2.Update = lab.Update{Canary: 2, MaxParallel: 2, AutoPromote: true, MinHealthy: lab.UntilMarked}
	change(&v2)
	p.repo.CommitJob(v2)
	p.cluster.Register(t, v2)
	s.deployment = p.cluster.WaitDeployment(t, "web", api.DeploymentStatusRunning)
	s.canaries(2)
	return s
}

// canaries waits until n canaries run, and returns them.
func (s *stallScene) canaries(n int) (running []*api.AllocationListStub) {
	s.t.Helper()
	lab.Eventually(s.t, "the canaries run", func() bool {
		running = nil
		for _, a := range s.cluster.Allocs(s.t, "web") {
			if a.DeploymentStatus != nil && a.DeploymentStatus.Canary && a.ClientStatus == api.AllocClientStatusRunning && a.DesiredStatus == api.AllocDesiredStatusRun {
				running = append(running, a)
			}
		}
		return len(running) == n
	})
	return running
}

func (s *stallScene) markHealthy(a *api.AllocationListStub) {
	s.t.Helper()
	_, _, err := s.cluster.API.Deployments().SetAllocHealth(s.deployment.ID, []string{a.ID}, nil, nil)
	lab.Must(s.t, err)
}

func (s *stallScene) pause(pause bool) {
	s.t.Helper()
	_, _, err := s.cluster.API.Deployments().Pause(s.deployment.ID, pause, nil)
	lab.Must(s.t, err)
}

func (s *stallScene) promoted() bool {
	d, _, err := s.cluster.API.Deployments().Info(s.deployment.ID, nil)
	lab.Must(s.t, err)
	for _, group := range d.TaskGroups {
		if group.Promoted {
			return true
		}
	}
	return false
}

// finish runs jobctl, and passes whatever else Nomad starts as healthy.
func (s *stallScene) finish(args ...string) lab.Result {
	s.t.Helper()
	run := s.start(args...)
	lab.Eventually(s.t, "jobctl ends", func() bool {
		if d := s.cluster.Deployment(s.t, "web"); d != nil && d.ID != s.deployment.ID && d.Status == api.DeploymentStatusRunning {
			s.cluster.MarkHealthy(s.t, d)
		}
		return !run.Running()
	})
	return run.Wait()
}

func (s *stallScene) healthyWhilePaused() {
	s.pause(true)
	s.cluster.MarkHealthy(s.t, s.deployment)
	// Nomad looks at the canaries once more after that write, and must do so during the pause.
	lab.Consistently(s.t, time.Second, "a paused deployment is not promoted", func() bool { return !s.promoted() })
}

func (s *stallScene) crashAHealthyCanary() {
	both := s.canaries(2)
	s.markHealthy(both[0])
	for _, process := range s.tasks.Live() {
		if process.AllocID == both[0].ID {
			lab.Must(s.t, process.Kill())
		}
	}
	s.markHealthy(s.canaries(1)[0])
}

func TestStalledPromotions(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		for name, tc := range map[string]struct {
			stall   func(*stallScene)
			cause   string
			command []string
		}{
			"a healthy canary was stopped and replaced": {func(s *stallScene) {
				first := s.canaries(2)[0]
				s.markHealthy(first)
				_, err := s.cluster.API.Allocations().Stop(&api.Allocation{ID: first.ID}, nil)
				lab.Must(s.t, err)
				lab.Eventually(s.t, "the canary is replaced", func() bool { return s.tasks.Started()["v2"] == 3 })
				var ids []string
				for _, a := range s.canaries(2) {
					ids = append(ids, a.ID)
				}
				_, _, err = s.cluster.API.Deployments().SetAllocHealth(s.deployment.ID, ids, nil, nil)
				lab.Must(s.t, err)
			}, "replaced", []string{"apply"}},
			"canaries became healthy during a pause": {func(s *stallScene) {
				s.healthyWhilePaused()
				s.pause(false)
			}, "pause", []string{"force", "web"}},
			"a healthy canary crashed": {(*stallScene).crashAHealthyCanary, "crashed", []string{"apply"}},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := newStallScene(t, version, func(*lab.Job) {})
				tc.stall(s)

				// The trap: status only says so once Nomad has had its time.
				lab.Eventually(t, "status shows the stall", func() bool { return s.promoted() || s.entry("status", "web").Health == "stalled" })
				if s.promoted() {
					t.Fatal("Nomad promoted by itself, so there is no trap")
				}
				s.run("status", "--detailed-exitcode").Want(exitChanges).Says("stalled", tc.cause)

				s.finish(tc.command...).Want(exitDone)
				s.tasks.WaitFor(lab.Counts{"v2": 2})
				wantSettled(s.project, "web", s.tasks)
			})
		}
	})
}

func TestACrashedCanaryIsRetriedDespiteAutoRevert(t *testing.T) {
	t.Parallel()
	s := newStallScene(t, lab.Latest, func(v2 *lab.Job) { v2.Update.AutoRevert = true })
	s.crashAHealthyCanary()
	s.finish("apply").Want(exitDone)
	if s.promoted() {
		t.Error("the deployment with the dead canary was promoted")
	}
	s.tasks.WaitFor(lab.Counts{"v2": 2})
	wantAtMostTwoVersions(t, s.tasks)
	wantSettled(s.project, "web", s.tasks)
}

func TestAPausedDeploymentIsNeverPromoted(t *testing.T) {
	t.Parallel()
	s := newStallScene(t, lab.Latest, func(*lab.Job) {})
	s.healthyWhilePaused()
	s.run("apply", "--promote", "--timeout", "4s").Want(exitBlocked)
	s.run("force", "web").Want(exitBlocked).Says("jobctl resume")
	if s.promoted() {
		t.Fatal("the paused deployment was promoted")
	}
}

func TestAManualGroupIsNeverPromoted(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	job := lab.Job{ID: "web", Groups: []lab.Group{
		{Name: "auto", Update: &lab.Update{Canary: 1, AutoPromote: true}},
		{Name: "manual", Update: &lab.Update{Canary: 1}},
	}}
	tasks := p.watch("web")
	p.apply(job).Want(exitDone)
	p.apply(job.At("v2")).Want(exitDone).Says("jobctl promote")
	p.run("force", "web").Want(exitDone).Says("jobctl promote")
	if got := p.entry("status", "web").Health; got != "awaiting_promotion" {
		t.Errorf("status shows %s", got)
	}
	tasks.Want(lab.Counts{"v1": 2, "v2": 2})
}
