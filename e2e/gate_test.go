package e2e

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// What jobctl prints while it stands at the gate, and when it makes an exception.
const (
	saysWaiting = `\bwaiting\b`
	saysWarning = `(?i)warn`
)

// The control for the tests below: without the gate, each scene runs three versions.
func TestPlainRegistrationRunsThreeVersions(t *testing.T) {
	t.Parallel()
	scenes := maps.Clone(gateWaits)
	scenes["failed halfway"] = func(s *gateScene) func() {
		s.failHalfway(lab.Job{})
		return nil
	}
	for name, arrange := range scenes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newGateScene(t, lab.Latest)
			arrange(s)
			v3 := gateV3
			v3.Count = *s.cluster.Job(t, "web").TaskGroups[0].Count
			s.cluster.Register(t, v3)
			s.waitForThreeVersions()
		})
	}
}

func TestGateWaits(t *testing.T) {
	t.Parallel()
	onEveryVersion := map[string]bool{"canaries": true, "old tasks stopping": true}
	for name, arrange := range gateWaits {
		test := func(t *testing.T, version string, shape shape) {
			s := newGateScene(t, version)
			s.shape = shape
			finish := arrange(s)
			untouched := s.untouched("web")
			s.repo.CommitJob(shape.of(gateV3))
			if job := s.entry("plan", "web"); job.Action != "update" || len(job.Waits) == 0 {
				t.Errorf("the plan names nothing to wait for: %+v", job)
			}

			apply := s.start("apply")
			apply.WaitFor(saysWaiting)
			s.staysUntouched(untouched)
			finish()
			apply.Wait().Want(exitDone)
			s.wantThird()
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if onEveryVersion[name] {
				eachShape(t, lab.Versions(), test)
			} else {
				eachShape(t, onlyLatest, test)
			}
		})
	}
}

func TestGateRunsOutOfTime(t *testing.T) {
	t.Parallel()
	s := newGateScene(t, lab.Latest)
	s.canaries()
	untouched, same := s.untouched("web"), samePIDs(t, s.tasks)
	s.repo.CommitJob(gateV3)
	s.runOutOfTime(`web.*out of time.*(--supersede|promote)`, "apply")
	untouched()
	same()
}

func TestGateSubmitsOnlyTheNewestWaitingSpec(t *testing.T) {
	t.Parallel()
	s := newGateScene(t, lab.Latest)
	finish := s.canaries()
	s.repo.CommitJob(gateV3.At("overtaken"))
	older := s.jobctl.In(s.repo.Clone().Dir).Start("apply")
	older.WaitFor(saysWaiting)
	s.repo.CommitJob(gateV3)
	newer := s.start("apply")
	newer.WaitFor(saysWaiting)

	finish()
	older.Wait().Want(exitBlocked)
	newer.Wait().Want(exitDone)
	s.wantThird()
	if s.tasks.Started()["overtaken"] > 0 {
		t.Error("the spec that was overtaken at the gate ran")
	}
}

func TestSupersedeWaitsForCanariesToExit(t *testing.T) {
	t.Parallel()
	eachShape(t, lab.Versions(), func(t *testing.T, version string, shape shape) {
		s := newGateScene(t, version)
		s.shape = shape
		s.canaries()
		s.repo.CommitJob(shape.of(gateV3))
		apply := s.start("apply", "--supersede")
		lab.Eventually(t, "v2's deployment has failed", func() bool { return s.secondStatus() == api.DeploymentStatusFailed })
		lab.Consistently(t, 2*time.Second, "v3 has not started", func() bool { return s.tasks.Started()["v3"] == 0 })
		s.linger.Clear()
		apply.Wait().Want(exitDone)
		s.wantThird()
		if n := s.tasks.Started()["v1"]; n != 1 {
			t.Errorf("v1 started %d times, want once", n)
		}
	})
}

// Nomad would reschedule v1 beside the canary of v3.
func TestGateCountsACrashedVersionThatMayBeRescheduled(t *testing.T) {
	t.Parallel()
	p, linger := newProject(t, lab.Latest), lab.NewFlag(t).Set()
	tasks, web := p.watch("web"), lab.Job{ID: "web", Update: lab.Update{Canary: 1}}
	p.apply(web).Want(exitDone)
	first := tasks.Live()[0]
	second := web.At("v2")
	second.LingerWhile = linger.Path
	p.repo.CommitJob(second)
	p.run("apply").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v1": 1, "v2": 1})
	_, _, err := p.cluster.API.Deployments().Fail(p.cluster.Deployment(t, "web").ID, nil)
	lab.Must(t, err)
	lab.Must(t, first.Kill())
	lab.Eventually(t, "v1 has failed", func() bool {
		allocs, _, err := p.cluster.API.Jobs().Allocations("web", false, nil)
		return err == nil && slices.ContainsFunc(allocs, func(a *api.AllocationListStub) bool { return a.ClientStatus == api.AllocClientStatusFailed })
	})

	p.repo.CommitJob(web.At("v3"))
	apply := p.start("apply", "--promote")
	apply.WaitFor("of an older version to shut down")
	linger.Clear()
	apply.Wait().Want(exitDone)
	wantAtMostTwoVersions(t, tasks)
}

func TestGateWarnsOfAJobThatWasPurgedDuringItsRollout(t *testing.T) {
	t.Parallel()
	p, web := newProject(t, lab.Latest), lab.Job{ID: "web", Update: lab.Update{Canary: 1}}
	p.apply(web).Want(exitDone)
	p.apply(web.At("v2")).Want(exitDone).Says("promote")
	p.nomadCLI("job", "stop", "-purge", "-detach", "web")
	p.apply(web.At("v3")).Want(exitDone).Says("purged.*three may run")
}

func TestSupersedeEndsARollout(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		settings string
		args     []string
	}{
		"rolling": {args: []string{"apply", "--supersede"}},
		"paused":  {args: []string{"apply"}, settings: `rollout "web" { pending = "supersede" }`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newGateScene(t, lab.Latest)
			gateWaits[name](s)
			s.settings(tc.settings)
			s.repo.CommitJob(gateV3)
			s.run(tc.args...).Want(exitDone)
			s.wantThird()
		})
	}
}

func TestAllowMixedSkipsTheGate(t *testing.T) {
	t.Parallel()
	s := newGateScene(t, lab.Latest)
	s.canaries()
	s.repo.CommitJob(gateV3)
	apply := s.start("apply", "--allow-mixed")
	s.waitForThreeVersions()
	s.linger.Clear()
	apply.Wait().Want(exitDone).Says(saysWarning)
}

func TestGateWaitsForARunningBatchJob(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{api.JobTypeBatch, api.JobTypeSysbatch} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			tasks, working := p.watch("report"), lab.NewFlag(t).Set()
			job := lab.Job{ID: "report", Type: kind, Constraints: onFirstClient}
			first := job
			first.RunWhile = working.Path
			p.cluster.Register(t, first)
			tasks.WaitFor(lab.Counts{"v1": 1})
			untouched, same := p.untouched("report"), samePIDs(t, tasks)

			p.repo.CommitJob(job.At("v2"))
			apply := p.start("apply")
			apply.WaitFor(saysWaiting)
			p.staysUntouched(untouched)
			same()
			working.Clear()
			apply.Wait().Want(exitDone)
			wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1})
		})
	}
}

func TestSupersedeEndsARunningBatchJob(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks := p.watch("report")
	p.cluster.Register(t, lab.Job{ID: "report", Type: api.JobTypeBatch, RunFor: time.Hour})
	tasks.WaitFor(lab.Counts{"v1": 1})
	p.repo.CommitJob(lab.Job{ID: "report", Type: api.JobTypeBatch, Version: "v2"})
	p.run("apply", "--supersede").Want(exitDone)
	wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1})
	tasks.WaitFor(nil)
}
