package syncer

import (
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

var (
	settled  = diff.Job{Action: diff.None, Health: diff.Healthy, Sync: diff.Synced, Settled: true}
	changed  = diff.Job{Action: diff.Update, Health: diff.Healthy, Sync: diff.Changed}
	atGate   = diff.Job{Action: diff.Update, Health: diff.AwaitingPromotion, Sync: diff.Changed}
	degraded = diff.Job{Action: diff.Heal, Health: diff.Degraded, Sync: diff.Synced}
	drifted  = diff.Job{Action: diff.Update, Health: diff.Healthy, Sync: diff.Drifted}
)

const never = time.Duration(-1)

// story moves one job through time.
type story struct {
	*testing.T
	job
	commit, spec string
	record       record.Record
	now, arrived time.Time
}

func newStory(t *testing.T) *story {
	start := time.Unix(1e9, 0)
	return &story{T: t, commit: "c1", spec: "v1", now: start, arrived: start}
}

func (s *story) sees(status diff.Job) *story {
	if !unloaded(&status) {
		status.Spec = &spec.Spec{Job: &api.Job{Meta: map[string]string{"version": s.spec}}}
	}
	s.observe(&status, []view{viewOf(&status)}, s.record, s.now)
	return s
}

// waits checks how long the next run is off, and lets that time pass.
func (s *story) waits(want time.Duration) *story {
	s.Helper()
	got := never
	if at, ok := s.due(s.commit, s.arrived); ok {
		got = max(0, at.Sub(s.now))
		s.now = s.now.Add(got)
	}
	if got != want {
		s.Fatalf("the next run is in %v, want %v", got, want)
	}
	return s
}

func (s *story) runs(outcome rollout.Outcome) *story {
	s.Helper()
	s.start(&pass{commit: s.commit})
	s.waits(never)
	s.last.submitted, s.last.healed = outcome == rollout.Succeeded, outcome == rollout.Healed
	s.finish(rollout.Result{Outcome: outcome}, s.now)
	return s
}

func (s *story) push(commit, spec string) *story {
	s.commit, s.spec, s.arrived = commit, spec, s.now
	return s
}

func TestASettledJobIsRunOncePerCommit(t *testing.T) {
	s := newStory(t).sees(settled).waits(coverDelay).runs(rollout.Unchanged).waits(never)
	s.push("c2", "v1").waits(coverDelay).runs(rollout.Errored).waits(5 * time.Second).runs(rollout.Unchanged).waits(never)
	s.push("c3", "v2").sees(changed).waits(0).runs(rollout.Succeeded).sees(settled).waits(never)
}

func TestABlockedJobIsRunWhenItsStatusChanges(t *testing.T) {
	s := newStory(t).sees(atGate).waits(0)
	for _, pause := range []int{5, 10, 20, 40, 80, 160, 320, 640, 1280, 1800, 1800} {
		s.runs(rollout.Blocked).waits(time.Duration(pause) * time.Second)
	}
	s.runs(rollout.Blocked).sees(changed).waits(catchUp)
	if !s.needsConfirmation(s.commit) || s.needsConfirmation("c2") {
		t.Error("only a commit that was run before needs confirming")
	}
}

func TestErrorsAreTriedAgainSoonerThanThat(t *testing.T) {
	s := newStory(t).sees(changed)
	for _, pause := range []int{5, 10, 20, 40, 80, 160, 300, 300} {
		s.runs(rollout.Errored).waits(time.Duration(pause) * time.Second)
	}
}

func TestHealsAndCorrectionsBackOff(t *testing.T) {
	for outcome, broken := range map[rollout.Outcome]diff.Job{rollout.Healed: degraded, rollout.Succeeded: drifted} {
		s := newStory(t)
		for _, pause := range []int{0, 5, 10, 20, 40} {
			if policy.Flapping(s.sees(broken).heals) {
				t.Errorf("flapping after %d heals", s.heals.Count)
			}
			s.waits(time.Duration(pause) * time.Second).runs(outcome).sees(settled)
		}
		if !policy.Flapping(s.heals) {
			t.Error("not flapping")
		}
		s.sees(broken).push("c2", "v1").waits(80 * time.Second).runs(outcome).sees(settled)

		s.now = s.now.Add(policy.HealsReset)
		s.age(s.now)
		if policy.Flapping(s.heals) {
			t.Error("still flapping after a calm")
		}
		s.sees(broken).waits(0).runs(outcome).sees(settled).sees(broken).waits(5 * time.Second)
	}
}

func TestAnExhaustedHealWaitsLongButNotForANewSpec(t *testing.T) {
	s := newStory(t).sees(degraded)
	for _, pause := range []int{0, 5, 10, 20, 40, 60, 60} {
		s.waits(time.Duration(pause) * time.Minute).runs(rollout.Exhausted)
	}
	if policy.Finished(s.outcome(s.commit)) {
		t.Error("an exhausted job lets pruning go ahead")
	}
	s.push("c2", "v2").sees(changed).waits(0)
}

func TestAMomentOfHealthDoesNotEndAnExhaustedHeal(t *testing.T) {
	s := newStory(t).sees(degraded).runs(rollout.Exhausted).sees(settled)
	s.sees(diff.Job{Action: diff.None, Health: diff.Rolling, Sync: diff.Synced}).waits(5 * time.Minute)
	s.sees(settled).age(s.now.Add(policy.RecoveryTime - time.Second))
	if s.heals.Exhausted || !s.exhausted {
		t.Error("the long pause must be over, and the alert not yet")
	}
	s.age(s.now.Add(policy.RecoveryTime))
	if s.exhausted {
		t.Error("it has recovered")
	}
}

func TestAJobThatSomeoneHasFixedIsRecordedSoon(t *testing.T) {
	s := newStory(t).sees(degraded).runs(rollout.Exhausted)
	s.sees(diff.Job{Action: diff.None, Health: diff.Healthy, Sync: diff.Synced}).waits(policy.Steady).runs(rollout.Unchanged).sees(settled)
	s.now = s.now.Add(policy.Steady)
	s.sees(drifted).waits(0)
}

func TestHealsBackOffAlsoWhileANewSpecWaits(t *testing.T) {
	waiting := diff.Job{Action: diff.Update, Health: diff.Degraded, Sync: diff.Changed, Waits: []string{"db to be healthy"}}
	s := newStory(t).sees(waiting)
	for _, pause := range []int{0, 5, 10, 20} {
		s.waits(time.Duration(pause) * time.Second).runs(rollout.Healed)
	}
	s.sees(changed).waits(catchUp)
}

func TestABrokenFileDoesNotResetTheBackOff(t *testing.T) {
	s := newStory(t).sees(degraded).runs(rollout.Exhausted)
	broken := withHeal(&diff.Job{Action: diff.None, Health: diff.Degraded, Sync: diff.Untracked, Settled: true})
	s.push("c2", "v1").sees(*broken).waits(5 * time.Minute).runs(rollout.Exhausted)
	s.push("c3", "v1").sees(degraded).waits(10 * time.Minute)
}

func TestAnInterruptedJobIsRunAgainAtOnce(t *testing.T) {
	s := newStory(t).sees(changed)
	s.start(&pass{commit: s.commit})
	s.interrupt(s.now)
	s.waits(0)
}

func TestTheBackOffIsTakenOverFromTheLedger(t *testing.T) {
	before := newStory(t).sees(degraded).runs(rollout.Exhausted)
	stored := record.Record{Applied: record.Applied{Hash: before.hash}, Notes: record.Notes{Heals: before.heals}}
	broken := *withHeal(&diff.Job{Health: diff.Degraded, Sync: diff.Untracked})
	for _, tc := range []struct {
		spec   string
		status diff.Job
		want   time.Duration
	}{{"v1", degraded, 5 * time.Minute}, {"", broken, 5 * time.Minute}, {"v2", degraded, 0}} {
		s := newStory(t).push("c1", tc.spec)
		s.record = stored
		s.sees(tc.status).waits(tc.want)
	}
}

func TestASpecThatAnotherCommitKeepsReplacingIsGivenUp(t *testing.T) {
	s := newStory(t).sees(changed).waits(0).runs(rollout.Succeeded)
	for _, pause := range []time.Duration{catchUp, 5 * time.Second} {
		s.sees(settled).sees(changed).waits(pause).runs(rollout.Succeeded)
	}
	s.sees(settled).sees(changed).waits(never)
	if alert, reason := s.condition(s.now.Add(policy.Steady)).Alert(); alert != policy.AlertFailed || reason != policy.ContestedReason {
		t.Errorf("the alert is %q: %s", alert, reason)
	}
}

func TestEachRelapseStartsTheRecoveryAgain(t *testing.T) {
	failing := settled
	failing.Health = diff.Failing
	s := newStory(t)
	for _, relapse := range []diff.Job{failing, degraded, failing} {
		s.sees(relapse).sees(settled)
		s.now = s.now.Add(policy.RecoveryTime - time.Second)
		if alert, _ := s.condition(s.now).Alert(); alert != "" {
			t.Fatalf("the alert is %q", alert)
		}
	}
	if alert, _ := s.condition(s.now.Add(time.Second)).Alert(); alert != policy.AlertRecovered {
		t.Errorf("the alert is %q", alert)
	}
}
