package e2e

import (
	"slices"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A stallScene is the job "web" at v1, with two auto-promoted canaries of v2 that
// someone else has started. They are placed, and wait for the test to let them start.
type stallScene struct {
	*project
	tasks      *lab.Watcher
	deployment *api.Deployment
	pending    lab.Flag
}

func newStallScene(t *testing.T, version string, change func(v2 *lab.Job)) *stallScene {
	t.Helper()
	p := newProject(t, version)
	s := &stallScene{project: p, tasks: p.watch("web"), pending: lab.NewFlag(t).Set()}
	v1 := lab.Job{ID: "web", Version: "v1", Groups: []lab.Group{{Name: "a"}, {Name: "b"}}}
	p.cluster.Deploy(t, v1)
	v2 := v1.At("v2")
	v2.Update, v2.PendingWhile = lab.Update{Canary: 1, AutoPromote: true}, s.pending.Path
	change(&v2)
	p.repo.CommitJob(v2)
	p.cluster.Register(t, v2)
	s.deployment = p.cluster.WaitDeployment(t, "web", api.DeploymentStatusRunning)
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

func (s *stallScene) healthyWhilePaused() {
	s.pause(true)
	s.pending.Clear()
	s.waitCanariesPassedOver()
}

// waitCanariesPassedOver waits until the canaries of "web" are healthy, and an evaluation has
// seen that. Nomad makes one when it looks at them, unless an earlier one ran late enough.
func (p *project) waitCanariesPassedOver() *api.Deployment {
	p.t.Helper()
	d := p.cluster.WaitCanaries(p.t, "web")
	var judged uint64
	for _, a := range p.cluster.Allocs(p.t, "web") {
		judged = max(judged, ptr.Value(a.DeploymentStatus).ModifyIndex)
	}
	lab.Eventually(p.t, "an evaluation has seen the healthy canaries", func() bool {
		evals, _, err := p.cluster.API.Jobs().Evaluations("web", nil)
		return err == nil && slices.ContainsFunc(evals, func(e *api.Evaluation) bool { return e.SnapshotIndex >= judged })
	})
	return d
}

// crashAHealthyCanary uses a pause to get in between the canary's health and its promotion.
func (s *stallScene) crashAHealthyCanary() {
	s.healthyWhilePaused()
	live := s.tasks.Live()
	lab.Must(s.t, live[len(live)-1].Kill())
	s.canaries(1)
	s.pause(false)
}

// holdGroupB keeps the promotion back until the test marks that group's canary healthy.
func holdGroupB(v2 *lab.Job) {
	v2.Groups = []lab.Group{{Name: "a"}, {Name: "b", Update: &lab.Update{Canary: 1, AutoPromote: true, MinHealthy: lab.UntilMarked}}}
}

func (s *stallScene) replaceAHealthyCanary() {
	s.pending.Clear()
	healthy := func(n int) {
		lab.Eventually(s.t, "a canary of group a is healthy", func() bool { return s.cluster.Deployment(s.t, "web").TaskGroups["a"].HealthyAllocs == n })
	}
	healthy(1)
	for _, a := range s.canaries(2) {
		if a.TaskGroup == "a" {
			_, err := s.cluster.API.Allocations().Stop(&api.Allocation{ID: a.ID}, nil)
			lab.Must(s.t, err)
		}
	}
	healthy(2)
	s.cluster.MarkHealthy(s.t, s.deployment)
}

func TestStalledPromotions(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		for name, tc := range map[string]struct {
			change  func(v2 *lab.Job)
			stall   func(*stallScene)
			cause   string
			command []string
		}{
			"a healthy canary was stopped and replaced": {holdGroupB, (*stallScene).replaceAHealthyCanary, "replaced", []string{"apply"}},
			"canaries became healthy during a pause": {func(*lab.Job) {}, func(s *stallScene) {
				s.healthyWhilePaused()
				s.pause(false)
			}, "pause", []string{"force", "web"}},
			"a healthy canary crashed": {func(*lab.Job) {}, (*stallScene).crashAHealthyCanary, "crashed", []string{"apply"}},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := newStallScene(t, version, tc.change)
				tc.stall(s)

				// The trap: status only says so once Nomad has had its time.
				lab.Eventually(t, "status shows the stall", func() bool { return s.promoted() || s.entry("status", "web").Health == "stalled" })
				if s.promoted() {
					t.Fatal("Nomad promoted by itself, so there is no trap")
				}
				s.run("status", "--detailed-exitcode").Want(exitChanges).Says("stalled", tc.cause)

				s.run(tc.command...).Want(exitDone)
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
	s.run("apply").Want(exitDone)
	if s.promoted() {
		t.Error("the deployment with the dead canary was promoted")
	}
	s.tasks.WaitFor(lab.Counts{"v2": 2})
	wantAtMostTwoVersions(t, s.tasks)
	wantSettled(s.project, "web", s.tasks)
}

func TestADeploymentThatMiscountsIsReplaced(t *testing.T) {
	t.Parallel()
	s := newFailedScene(t, lab.Latest, func(*lab.Job) {})
	s.cause.Clear()
	evaluated(t, s.cluster, "web", true)

	// The trap: a lower count and a canary meet an allocation that is due for rescheduling.
	v3 := lab.Job{ID: "web", Version: "v3", Update: lab.Update{Canary: 1, AutoPromote: true}}
	s.repo.CommitJob(v3)
	s.cluster.Register(t, v3)
	s.tasks.WaitFor(lab.Counts{"v3": 1})
	if total := s.cluster.Deployment(t, "web").TaskGroups["main"].DesiredTotal; total <= 1 {
		t.Fatalf("the deployment wants %d allocation, so there is no trap", total)
	}
	lab.Eventually(t, "status shows the stall", func() bool { return s.entry("status", "web").Health == "stalled" })

	unrestarted := stillRun(t, s.tasks, s.tasks.PIDs())
	s.run("apply").Want(exitDone)
	unrestarted()
	wantSettled(s.project, "web", s.tasks)
}

func TestAPausedDeploymentIsNeverPromoted(t *testing.T) {
	t.Parallel()
	s := newStallScene(t, lab.Latest, func(*lab.Job) {})
	s.pause(true)
	s.pending.Clear()
	s.cluster.WaitCanaries(t, "web")
	s.runOutOfTime(`out of time.*paused`, "apply", "--promote")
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
