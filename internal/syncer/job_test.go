package syncer

import (
	"testing"
	"time"

	"github.com/jobctl/jobctl/diff"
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
	now, arrived time.Time
}

func newStory(t *testing.T) *story {
	start := time.Unix(1e9, 0)
	return &story{T: t, commit: "c1", spec: "v1", now: start, arrived: start}
}

func (s *story) sees(status diff.Job) *story {
	status.Spec = &spec.Spec{}
	s.observe(&status, s.spec, stateOf(&status), s.now)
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
	s.submitted, s.healed = outcome == rollout.Succeeded, outcome == rollout.Healed
	s.finish(rollout.Result{Outcome: outcome}, s.now)
	return s
}

func (s *story) push(commit, spec string) *story {
	s.commit, s.spec, s.arrived = commit, spec, s.now
	return s
}

func TestASettledJobIsRunOncePerCommit(t *testing.T) {
	s := newStory(t).sees(settled).waits(coverDelay).runs(rollout.Unchanged).waits(never)
	s.push("c2", "v1").waits(coverDelay).runs(rollout.Errored).waits(firstRepeat).runs(rollout.Unchanged).waits(never)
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
			if s.sees(broken).flapping(s.now) {
				t.Errorf("flapping after %d heals", s.heals)
			}
			s.waits(time.Duration(pause) * time.Second).runs(outcome).sees(settled)
		}
		if !s.flapping(s.now) {
			t.Error("not flapping")
		}
		s.sees(broken).push("c2", "v1").waits(80 * time.Second).runs(outcome).sees(settled)

		s.now = s.now.Add(calm)
		if s.flapping(s.now) {
			t.Error("still flapping after a calm")
		}
		s.sees(broken).waits(0).runs(outcome).sees(settled).sees(broken).waits(firstHealPause)
	}
}

func TestAnExhaustedHealWaitsLongButNotForANewSpec(t *testing.T) {
	s := newStory(t).sees(degraded)
	for _, pause := range []int{0, 5, 10, 20, 40, 60, 60} {
		s.waits(time.Duration(pause) * time.Minute).runs(rollout.Exhausted)
	}
	if s.succeeded() {
		t.Error("an exhausted job lets pruning go ahead")
	}
	s.push("c2", "v2").sees(changed).waits(0)
}

func TestAMomentOfHealthDoesNotEndAnExhaustedHeal(t *testing.T) {
	s := newStory(t).sees(degraded).runs(rollout.Exhausted).sees(settled)
	s.sees(diff.Job{Action: diff.None, Health: diff.Rolling, Sync: diff.Synced}).waits(exhaustedPause)
	if s.sees(settled); !s.stillExhausted(s.now) || s.stillExhausted(s.now.Add(steady)) {
		t.Errorf("it must end after %v of health", steady)
	}
}

func TestAJobThatSomeoneHasMendedIsRecordedSoon(t *testing.T) {
	s := newStory(t).sees(degraded).runs(rollout.Exhausted)
	s.sees(diff.Job{Action: diff.None, Health: diff.Healthy, Sync: diff.Synced}).waits(steady).runs(rollout.Unchanged).sees(settled)
	s.now = s.now.Add(steady)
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
	s.push("c2", "v1").observe(broken, "", stateOf(broken), s.now)
	s.push("c3", "v1").sees(degraded).waits(exhaustedPause)
}

func TestAnInterruptedJobIsRunAgainAtOnce(t *testing.T) {
	s := newStory(t).sees(changed)
	s.start(&pass{commit: s.commit})
	s.interrupt()
	s.waits(0)
}
