package syncer

import (
	"fmt"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

const (
	// A run that changed nothing in the job's status is repeated, in case the
	// cause was one that the watch cannot see.
	firstRepeat   = 5 * time.Second
	maxRepeat     = 30 * time.Minute
	maxErrorPause = 5 * time.Minute

	// Heals and corrections of drift that follow each other within calm wait
	// longer each time, and after maxHeals someone is told.
	firstHealPause = 5 * time.Second
	exhaustedPause = 5 * time.Minute
	maxHealPause   = time.Hour
	calm           = 10 * time.Minute
	maxHeals       = 5
	// A task that keeps crashing also runs for moments, which is no recovery.
	steady = 5 * time.Second

	// catchUp lets the status show what a run did, before it calls for another.
	catchUp = 500 * time.Millisecond
	// Recording a commit for unchanged jobs gives way to the changed ones.
	coverDelay = time.Second
	// confirmWait is how long a submission waits for Git to confirm the commit.
	confirmWait = 5 * time.Second
)

// doubled returns first, doubled n times, but at most limit.
func doubled(first time.Duration, n int, limit time.Duration) time.Duration {
	return min(first<<min(n, 20), limit)
}

// job is what the daemon remembers of one job. Its methods read no clock.
type job struct {
	status *diff.Job
	// goal identifies the spec and its settings; state adds what the cluster shows.
	goal, state string
	changed     time.Time // when state last did

	pass *pass // the run that has the job, or nil
	// began is when this goal's rollout or heal was first seen to act.
	began             time.Time
	submitted, healed bool
	drifted           bool // when the run started

	ranCommit, ranState string
	result              rollout.Result
	ended               time.Time
	repeats, errors     int

	heals     int
	lastHeal  time.Time
	exhausted bool
}

func goalOf(s *spec.Spec) string {
	if s == nil {
		return ""
	}
	return fmt.Sprint(s.Hash(), s.Settings)
}

// stateOf leaves out progress, which moves without calling for another run.
func stateOf(s *diff.Job) string {
	return fmt.Sprint(s.Action, " ", s.Health, " ", s.Sync, " ", s.Index, " ", s.Deployment, " ", s.Settled)
}

// unloaded reports whether a job's file is broken, since sync watches no other job that its source lacks.
func unloaded(s *diff.Job) bool { return s.Sync == diff.Untracked }

// withHeal asks for the heal of a job whose file is broken. No plan does, as apply leaves such a job alone.
func withHeal(s *diff.Job) *diff.Job {
	if !unloaded(s) || (s.Health != diff.Degraded && s.Health != diff.Stalled) {
		return s
	}
	healing := *s
	healing.Action, healing.Reason, healing.Settled = diff.Heal, s.Cause, false
	return &healing
}

func (j *job) observe(status *diff.Job, goal, state string, now time.Time) {
	// A file that breaks and is fixed brings no new spec.
	if goal != j.goal && !unloaded(status) {
		*j = job{pass: j.pass, goal: goal}
	}
	if j.status != nil && j.calm(now) {
		j.heals = 0
	}
	j.exhausted = j.stillExhausted(now)
	if state != j.state {
		j.changed = now
	}
	j.status, j.state = status, state
	if status.Settled && j.pass == nil {
		j.ranState = state
	}
}

// due returns when the job is to be run, given the current commit and when it
// arrived. It returns false if nothing calls for a run.
func (j *job) due(commit string, arrived time.Time) (time.Time, bool) {
	switch {
	case j.pass != nil || (j.status.Spec == nil && j.status.Action != diff.Heal):
		return time.Time{}, false
	case j.status.Settled && j.ranCommit != commit:
		return arrived.Add(coverDelay), true
	case j.status.Settled && j.errors == 0:
		return time.Time{}, false
	}
	var at time.Time
	switch {
	case j.ranCommit != commit:
	case j.ranState != j.state:
		at = j.ended.Add(catchUp)
	case j.errors > 0:
		at = j.ended.Add(doubled(firstRepeat, j.errors-1, maxErrorPause))
	default:
		at = j.ended.Add(doubled(firstRepeat, j.repeats, maxRepeat))
	}
	if resume := j.healsResume(); resume.After(at) {
		at = resume
	}
	return at, true
}

// healsResume holds back any run that may heal, which even a healthy job's may, since the status lags.
func (j *job) healsResume() time.Time {
	switch {
	case j.heals == 0 || (j.status.Sync == diff.Changed && len(j.status.Waits) == 0):
		return time.Time{}
	case j.status.Action == diff.None && j.status.Health == diff.Healthy:
		// Someone else has fixed it, and it is settled only once a run has recorded that.
		return j.changed.Add(steady)
	case j.exhausted:
		return j.lastHeal.Add(doubled(exhaustedPause, j.heals-1, maxHealPause))
	}
	return j.lastHeal.Add(doubled(firstHealPause, j.heals-1, maxHealPause))
}

func (j *job) stillExhausted(now time.Time) bool {
	return j.exhausted && (!j.status.Settled || now.Sub(j.changed) < steady)
}

// flapping reports whether heals keep succeeding and the job keeps breaking.
func (j *job) flapping(now time.Time) bool { return j.heals >= maxHeals && !j.calm(now) }

func (j *job) calm(now time.Time) bool { return j.status.Settled && now.Sub(j.changed) >= calm }

// needsConfirmation reports whether the job differs from a commit that it was
// already run for. That commit may be stale: someone else has applied another.
func (j *job) needsConfirmation(commit string) bool {
	return j.ranCommit == commit && (j.status.Action == diff.Create || j.status.Action == diff.Update)
}

func (j *job) start(p *pass) {
	if j.repeats++; j.ranState != j.state || j.ranCommit != p.commit {
		j.repeats = 0
	}
	j.pass, j.ranCommit, j.ranState = p, p.commit, j.state
	j.drifted = j.status.Sync == diff.Drifted
}

// interrupt frees the job as if it had not been run.
func (j *job) interrupt() { j.pass, j.ranCommit = nil, "" }

func (j *job) finish(result rollout.Result, now time.Time) {
	restored := j.healed || (j.submitted && j.drifted)
	if exhausted := result.Outcome == rollout.Exhausted; restored || exhausted {
		j.heals, j.lastHeal, j.exhausted = j.heals+1, now, exhausted
	}
	if j.errors++; result.Outcome != rollout.Errored {
		j.errors = 0
	}
	if result.Outcome != rollout.Unchanged || (j.result.Outcome != rollout.Succeeded && j.result.Outcome != rollout.Healed) {
		j.result = result
	}
	j.pass, j.ended = nil, now
	j.began, j.submitted, j.healed = time.Time{}, false, false
}

// succeeded reports whether the job is in nobody's way.
func (j *job) succeeded() bool {
	switch j.result.Outcome {
	case rollout.Failed, rollout.Exhausted, rollout.Blocked, rollout.Errored, "":
		return j.status.Settled
	}
	return true
}
