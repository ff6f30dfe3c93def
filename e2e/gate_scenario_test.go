package e2e

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// A gateScene is the job "web" with v1 and v2 running, and v3 about to arrive.
type gateScene struct {
	*project
	tasks *lab.Watcher
	// shape is that of v1 and v2.
	shape shape
	// linger keeps stopped tasks alive, in the scenes whose specs ask for it.
	linger lab.Flag
	// second is the deployment of v2.
	second *api.Deployment
}

// gateV3 starts its canaries at once, so a submission that comes too early always shows.
var gateV3 = lab.Job{ID: "web", Version: "v3", Update: lab.Update{Canary: 1, AutoPromote: true}}

// gateWaits are the states in which a new spec must wait. Each arranges its
// state without jobctl, and returns the way to let v2's rollout end.
var gateWaits = map[string]func(*gateScene) (finish func()){
	"rolling":            (*gateScene).rolling,
	"paused":             (*gateScene).paused,
	"canaries":           (*gateScene).canaries,
	"just promoted":      (*gateScene).justPromoted,
	"old tasks stopping": (*gateScene).oldTasksStopping,
	"old sidecar stopping": func(s *gateScene) func() {
		return s.oldTaskLeft(lab.Task{Name: "proxy", Kind: lab.PrestartSidecar, LingerWhile: s.linger.Path})
	},
	"old poststop task": func(s *gateScene) func() {
		return s.oldTaskLeft(lab.Task{Name: "flush", Kind: lab.Poststop, RunWhile: s.linger.Path})
	},
}

func newGateScene(t *testing.T, version string) *gateScene {
	t.Helper()
	p := newProject(t, version)
	return &gateScene{project: p, tasks: p.watch("web"), linger: lab.NewFlag(t).Set()}
}

// begin deploys v1, registers v2, and waits until these processes run.
func (s *gateScene) begin(v1, v2 lab.Job, running lab.Counts) {
	s.t.Helper()
	s.cluster.Deploy(s.t, s.shape.of(v1))
	s.cluster.Register(s.t, s.shape.of(v2))
	s.tasks.WaitFor(running)
	s.second = s.cluster.Deployment(s.t, "web")
}

func (s *gateScene) secondStatus() string {
	s.t.Helper()
	d, _, err := s.cluster.API.Deployments().Info(s.second.ID, nil)
	lab.Must(s.t, err)
	return d.Status
}

func (s *gateScene) finishSecond() {
	s.t.Helper()
	s.linger.Clear()
	lab.Eventually(s.t, "v2 is deployed", func() bool {
		s.cluster.MarkHealthy(s.t, s.second)
		return s.secondStatus() == api.DeploymentStatusSuccessful
	})
}

func (s *gateScene) promoteSecond() {
	s.t.Helper()
	lab.Until(s.t, func() error {
		s.cluster.MarkHealthy(s.t, s.second)
		_, _, err := s.cluster.API.Deployments().PromoteAll(s.second.ID, nil)
		return err
	})
}

func (s *gateScene) pauseSecond(pause bool) {
	s.t.Helper()
	_, _, err := s.cluster.API.Deployments().Pause(s.second.ID, pause, nil)
	lab.Must(s.t, err)
}

func steppedV2(count, canary int) lab.Job {
	return lab.Job{ID: "web", Version: "v2", Count: count, Update: lab.Update{Canary: canary, MinHealthy: lab.UntilMarked}}
}

func (s *gateScene) rolling() func() {
	s.begin(lab.Job{ID: "web", Count: 2}, steppedV2(2, 0), lab.Counts{"v1": 1, "v2": 1})
	return s.finishSecond
}

func (s *gateScene) paused() func() {
	s.rolling()
	s.pauseSecond(true)
	return func() {
		s.pauseSecond(false)
		s.finishSecond()
	}
}

func (s *gateScene) canaries() func() {
	v2 := lab.Job{ID: "web", Version: "v2", LingerWhile: s.linger.Path, Update: lab.Update{Canary: 1}}
	s.begin(lab.Job{ID: "web"}, v2, lab.Counts{"v1": 1, "v2": 1})
	s.cluster.WaitCanaries(s.t, "web")
	return func() {
		s.promoteSecond()
		s.finishSecond()
	}
}

func (s *gateScene) justPromoted() func() {
	s.begin(lab.Job{ID: "web", Count: 2, LingerWhile: s.linger.Path}, steppedV2(2, 1), lab.Counts{"v1": 2, "v2": 1})
	s.promoteSecond()
	return s.finishSecond
}

func (s *gateScene) oldTasksStopping() func() {
	v2 := lab.Job{ID: "web", Version: "v2", Update: lab.Update{Canary: 1, AutoPromote: true}}
	s.begin(lab.Job{ID: "web", LingerWhile: s.linger.Path}, v2, lab.Counts{"v1": 1, "v2": 1})
	s.cluster.WaitDeployment(s.t, "web", api.DeploymentStatusSuccessful)
	return s.linger.Clear
}

// oldTaskLeft rolls v2 out, after which all that runs of v1 is this task.
func (s *gateScene) oldTaskLeft(task lab.Task) func() {
	v2 := lab.Job{ID: "web", Version: "v2", Update: lab.Update{Canary: 1, AutoPromote: true}}
	s.begin(lab.Job{ID: "web"}.With(task), v2, lab.Counts{"v2": 1})
	s.cluster.WaitDeployment(s.t, "web", api.DeploymentStatusSuccessful)
	s.tasks.Task(task.Name).WaitFor(lab.Counts{"v1": 1})
	return s.linger.Clear
}

// failHalfway takes v1's three tasks to v2, whose first gets healthy and whose second dies.
func (s *gateScene) failHalfway(v1 lab.Job) {
	s.t.Helper()
	v1.ID, v1.Count = "web", 3
	s.begin(v1, steppedV2(3, 0), lab.Counts{"v1": 2, "v2": 1})
	lab.Eventually(s.t, "the first task of v2 is healthy", func() bool {
		s.cluster.MarkHealthy(s.t, s.second)
		return s.cluster.Deployment(s.t, "web").TaskGroups["main"].HealthyAllocs == 1
	})
	s.tasks.WaitFor(lab.Counts{"v1": 1, "v2": 2})
	lab.Must(s.t, s.tasks.Live()[2].Kill())
	s.cluster.WaitDeployment(s.t, "web", api.DeploymentStatusFailed)
	s.tasks.WaitFor(lab.Counts{"v1": 1, "v2": 1})
}

// wantThird checks that v3 runs, and that the way there kept the promise.
func (s *gateScene) wantThird() {
	s.t.Helper()
	if s.tasks.Running()["v3"] == 0 {
		s.t.Errorf("apply exited 0 while %v ran", s.tasks.Running())
	}
	s.tasks.WaitFor(lab.Counts{"v3": 1})
	wantAtMostTwoVersions(s.t, s.tasks)
}

func (s *gateScene) waitForThreeVersions() {
	s.t.Helper()
	lab.Eventually(s.t, "three versions run", func() bool { return s.tasks.Peak() == 3 })
}
