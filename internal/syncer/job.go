package syncer

import (
	"reflect"
	"slices"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

const (
	// catchUp lets the status show what a run did, before it calls for another.
	catchUp = 500 * time.Millisecond
	// Recording a commit for unchanged jobs gives way to the changed ones.
	coverDelay = time.Second
)

// job is what the daemon remembers of one job. Its methods read no clock.
type job struct {
	status *diff.Job
	// goal is the last spec that loaded. It stays while the job's file is broken.
	goal *spec.Spec
	// hash is the goal's or, without one, that of the spec in the ledger.
	hash string
	// wasSynced says that the cluster has had the goal.
	wasSynced bool
	// overwritten counts how often the goal was put back over the spec of another jobctl.
	overwritten int
	// sawDisplaced says that a status has shown such a spec since the last time.
	sawDisplaced bool

	// views are of the job and then of those that it depends on.
	views     []view
	changed   time.Time // when views last did
	wellSince time.Time // zero while it is not well
	// failing and exhausted stay set until the job has recovered.
	failing, exhausted bool
	// sawChecks says that the checks could be seen when the job was last failing.
	sawChecks bool

	pass *pass // the run that has the job, or nil
	last lastRun
	// heals is the back-off. The others are what was last read from the ledger, and sent to it.
	heals, storedHeals, sentHeals record.Heals
	sentRuns                      record.Runs
}

// lastRun is the run that has the job, or that had it last.
type lastRun struct {
	commit string
	views  []view
	// restores says that the job had the goal before, and someone changed it.
	restores          bool
	submitted, healed bool
	// began is when it first submitted or healed.
	began, ended time.Time
	result       rollout.Result
	// repeats counts the runs in a row that changed nothing, and errors those that ended in one.
	repeats, errors int
}

// A view is the part of a status in which a change calls for another run. Progress does not.
type view struct {
	action     diff.Action
	health     diff.Health
	sync       diff.Sync
	index      uint64
	deployment string
	settled    bool
}

func viewOf(s *diff.Job) view {
	return view{s.Action, s.Health, s.Sync, s.Index, s.Deployment, s.Settled}
}

func sameSpec(a, b *spec.Spec) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.Hash() == b.Hash() && reflect.DeepEqual(a.Settings, b.Settings)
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

// observe takes in a status. stored is the job's record.
func (j *job) observe(status *diff.Job, views []view, stored record.Record, now time.Time) {
	j.age(now)
	if !unloaded(status) && !sameSpec(status.Spec, j.goal) {
		j.wasSynced, j.sawDisplaced, j.overwritten, j.last = false, false, 0, lastRun{}
	}
	if !unloaded(status) {
		j.goal = status.Spec
	}
	j.hash = stored.Applied.Hash
	if j.goal != nil {
		j.hash = j.goal.Hash()
	}
	// An earlier process, or another daemon, may have healed it.
	heals := policy.HealsOf(stored.Notes.Heals, j.hash)
	if heals != j.storedHeals && heals.Last > j.heals.Last {
		j.heals = heals
	}
	j.heals, j.storedHeals = policy.HealsOf(j.heals, j.hash), heals

	if !slices.Equal(views, j.views) {
		j.changed = now
	}
	j.status, j.views = status, views
	j.wasSynced = j.wasSynced || status.Sync == diff.Synced
	j.sawDisplaced = j.sawDisplaced || j.displaced()
	if status.Health == diff.Failing {
		j.failing, j.sawChecks = true, status.UnseenChecks == ""
	}
	outOfSight := j.failing && j.sawChecks && status.UnseenChecks != ""
	j.exhausted = j.exhausted || j.heals.Exhausted
	switch {
	case !policy.Well(status.Health) || j.needsWrite() || outOfSight:
		j.wellSince = time.Time{}
	case j.wellSince.IsZero():
		j.wellSince = now
	}
	if status.Settled && j.pass == nil {
		j.last.views = views
	}
}

func (j *job) needsWrite() bool { return j.status.Action != diff.None && j.status.Action != diff.Hold }

func (j *job) wellFor(now time.Time) time.Duration {
	if j.wellSince.IsZero() {
		return 0
	}
	return now.Sub(j.wellSince)
}

// age forgets the troubles that the job has been well for long enough to be rid of.
func (j *job) age(now time.Time) {
	j.heals = policy.AgeHeals(j.heals, j.wellFor(now))
	if j.wellFor(now) >= policy.HealsReset {
		j.overwritten = 0
	}
	if j.status != nil && j.condition(now).Recovered() {
		j.failing, j.exhausted = false, false
	}
}

func (j *job) condition(now time.Time) policy.Condition {
	s := j.status
	return policy.Condition{
		Kind: state.Kind(s.Type), Health: state.Health(s.Health), Cause: s.Cause,
		// Right after its own last try, the status may still show the other spec.
		Contested: j.contested() && now.Sub(j.changed) >= policy.Steady,
		Failed:    j.last.result.Outcome == rollout.Failed && s.Sync == diff.Synced && s.Action == diff.Hold,
		Done:      s.Settled && s.Sync == diff.Synced && j.last.errors == 0, WellFor: j.wellFor(now), Heals: j.heals,
	}
}

// due returns when the job is to be run, given the current commit and when it
// arrived. It returns false if nothing calls for a run.
func (j *job) due(commit string, arrived time.Time) (time.Time, bool) {
	switch {
	case j.pass != nil || (j.status.Spec == nil && j.status.Action != diff.Heal):
		return time.Time{}, false
	case j.contested():
		return time.Time{}, false
	case j.status.Settled && j.last.commit != commit:
		return arrived.Add(coverDelay), true
	case j.status.Settled && j.last.errors == 0:
		return time.Time{}, false
	}
	var at time.Time
	switch last := j.last; {
	case last.commit != commit:
	case !slices.Equal(last.views, j.views):
		at = last.ended.Add(catchUp)
	case last.errors > 0:
		at = last.ended.Add(policy.ErrorPause(last.errors))
	default:
		at = last.ended.Add(policy.RepeatPause(last.repeats))
	}
	return later(at, j.healsResume()), true
}

// displaced reports whether another jobctl has replaced or pruned the goal.
func (j *job) displaced() bool {
	return j.wasSynced && (j.status.Sync == diff.Changed || j.status.Sync == diff.New)
}

func (j *job) contested() bool { return j.displaced() && policy.GivesWay(j.overwritten) }

// healsResume holds back any run that may heal, which even a healthy job's may, since the status lags.
func (j *job) healsResume() time.Time {
	newSpec := j.status.Sync == diff.Changed && !j.wasSynced && j.status.Frozen == ""
	switch {
	case j.heals.Count == 0 || (newSpec && len(j.status.Waits) == 0):
		return time.Time{}
	case j.status.Action == diff.None && j.status.Health == diff.Healthy:
		// Someone else has fixed it, and it is settled only once a run has recorded that.
		return j.changed.Add(policy.Steady)
	}
	return policy.NextHeal(j.heals)
}

// needsConfirmation reports whether the job differs from a commit that it was
// already run for. That commit may be stale: someone else has applied another.
func (j *job) needsConfirmation(commit string) bool {
	return j.last.commit == commit && (j.status.Action == diff.Create || j.status.Action == diff.Update)
}

// upToDate reports whether nothing has changed since the last run began.
func (j *job) upToDate(commit string) bool {
	return j.last.commit == commit && slices.Equal(j.last.views, j.views)
}

// outcome returns how an apply of the commit would end for the job, or "" until a run has shown that.
func (j *job) outcome(commit string) rollout.Outcome {
	switch {
	case j.status.Settled:
		return rollout.Unchanged
	case j.pass == nil && j.upToDate(commit):
		return j.last.result.Outcome
	}
	return ""
}

func (j *job) start(p *pass) {
	next := lastRun{commit: p.commit, views: j.views, result: j.last.result, errors: j.last.errors}
	if j.upToDate(p.commit) {
		next.repeats = j.last.repeats + 1
	}
	// The status lags, so any run may find the goal replaced.
	next.restores = j.status.Sync == diff.Drifted || j.wasSynced
	j.pass, j.last = p, next
}

// finish takes in how the run ended.
func (j *job) finish(result rollout.Result, now time.Time) {
	j.countHeal(result.Outcome == rollout.Exhausted, now)
	j.pass, j.last.ended = nil, now
	j.last.errors++
	if result.Outcome != rollout.Errored {
		j.last.errors = 0
	}
	// /status keeps showing the last run that did something.
	if previous := j.last.result.Outcome; result.Outcome != rollout.Unchanged || (previous != rollout.Succeeded && previous != rollout.Healed) {
		j.last.result = result
	}
}

// interrupt frees the job as if it had not been run, but what it has healed still counts.
func (j *job) interrupt(now time.Time) {
	j.countHeal(false, now)
	j.pass, j.last.commit = nil, ""
}

func (j *job) countHeal(exhausted bool, now time.Time) {
	// The spec may be replaced again before any status shows it.
	j.wasSynced = j.wasSynced || j.last.submitted
	if j.last.submitted && j.last.restores && j.sawDisplaced {
		j.overwritten, j.sawDisplaced = j.overwritten+1, false
	}
	if exhausted || j.last.healed || (j.last.submitted && j.last.restores) {
		j.heals = policy.CountHeal(j.heals, j.hash, exhausted, now)
		j.exhausted = j.exhausted || exhausted
	}
}
