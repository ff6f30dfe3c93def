package e2e

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// forwardV3 keeps the count of the half-failed job. If it fell while a failed allocation
// is due for replacement, Nomad would count that one too, and never end the deployment.
var forwardV3 = lab.Job{ID: "web", Version: "v3", Count: 3, Update: lab.Update{MaxParallel: 3}}

func TestGateRevertsAHalfFailedRolloutFirst(t *testing.T) {
	t.Parallel()
	eachShape(t, lab.Versions(), func(t *testing.T, version string, shape shape) {
		s := newGateScene(t, version)
		s.shape = shape
		s.failHalfway(lab.Job{Update: lab.Update{MaxParallel: 3}})
		s.repo.CommitJob(shape.of(gateV3))
		s.run("plan").Want(exitDone).Says(`(?i)\brevert`)
		s.run("apply").Want(exitDone)
		s.wantThird()
	})
}

func TestGateRevertsToASpecWithManualCanaries(t *testing.T) {
	t.Parallel()
	s := newGateScene(t, lab.Latest)
	s.failHalfway(lab.Job{Update: lab.Update{MaxParallel: 3, Canary: 1}})
	s.apply(gateV3).Want(exitDone)
	s.wantThird()
}

func TestFailedForwardNeverGoesBack(t *testing.T) {
	t.Parallel()
	s := newGateScene(t, lab.Latest)
	s.failHalfway(lab.Job{})
	s.settings(`rollout "web" { failed = "forward" }`)
	s.apply(forwardV3).Want(exitDone).Says(saysWarning)
	s.tasks.WaitFor(lab.Counts{"v3": 3})
	if n := s.tasks.Started()["v1"]; n != 3 {
		t.Errorf("v1 was started again: %d tasks in all", n)
	}
}

func TestFailedHoldChangesNothing(t *testing.T) {
	t.Parallel()
	s := newGateScene(t, lab.Latest)
	s.failHalfway(lab.Job{})
	untouched, same := s.untouched("web"), samePIDs(t, s.tasks)
	s.settings(`rollout "web" { failed = "hold" }`)
	s.apply(gateV3).Want(exitBlocked).Says("web")
	untouched()
	same()
}

func TestGateGoesForwardWithoutAStableVersion(t *testing.T) {
	t.Parallel()
	s := newGateScene(t, lab.Latest)
	s.cluster.Register(t, steppedV2(2, 0).At("v1"))
	s.tasks.WaitFor(lab.Counts{"v1": 2})
	s.cluster.Register(t, steppedV2(2, 0))
	s.tasks.WaitFor(lab.Counts{"v1": 1, "v2": 1})
	_, _, err := s.cluster.API.Deployments().Fail(s.cluster.WaitDeployment(t, "web", api.DeploymentStatusRunning).ID, nil)
	lab.Must(t, err)

	s.apply(gateV3).Want(exitDone).Says(saysWarning)
	s.tasks.WaitFor(lab.Counts{"v3": 1})
}

func TestGateGoesForwardWhenTheStableVersionFailsToo(t *testing.T) {
	t.Parallel()
	s := newGateScene(t, lab.Latest)
	broken := lab.NewFlag(t)
	// The revert's canary fails before any task of v2 is replaced.
	s.failHalfway(lab.Job{StartFailsWhile: broken.Path, Update: lab.Update{Canary: 1}})
	broken.Set()
	s.apply(forwardV3).Want(exitDone).Says(saysWarning)
	s.tasks.WaitFor(lab.Counts{"v3": 3})
	if s.tasks.Started()["v1"] == 3 {
		t.Error("the stable version was not tried")
	}
}
