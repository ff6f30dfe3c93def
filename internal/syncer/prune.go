package syncer

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
)

// pruneAttempt is the wish to prune some jobs at one commit.
type pruneAttempt struct {
	commit string
	// jobs and objects have the index of each.
	objects      map[diff.ObjectKey]uint64
	jobs         map[diff.Key]uint64
	since, tried time.Time
	repeats      int
	// behind is the job that was last named as being in the way.
	behind obstacle
}

// An obstacle is a job that holds pruning back, while it rolls out or after that has ended.
type obstacle struct {
	key   diff.Key
	ended bool
}

func (l *loop) prunable() map[diff.Key]uint64 {
	jobs := map[diff.Key]uint64{}
	for _, status := range l.snapshot.Status.Jobs {
		if status.Action == diff.Prune && !l.isOwn(status.Key) {
			jobs[status.Key] = status.Index
		}
	}
	return jobs
}

// pruneDue returns when to prune, if policy allows it. It also wants a fresh fetch,
// since a stale commit may lack a job that Git has.
func (l *loop) pruneDue(now time.Time) (time.Time, bool) {
	if !l.o.Plan.Prune {
		return time.Time{}, false
	}
	commit, jobs, objects := l.snapshot.Status.Commit, l.prunable(), l.prunableObjects()
	if commit != l.prune.commit || !maps.Equal(jobs, l.prune.jobs) || !maps.Equal(objects, l.prune.objects) {
		l.prune = pruneAttempt{commit: commit, jobs: jobs, objects: objects, since: now}
	}
	if len(jobs)+len(objects) == 0 || l.poll.fetchErr != nil || !l.mayPrune(commit) || len(l.passes) > 0 {
		return time.Time{}, false
	}
	if l.poll.started.Before(l.prune.since) {
		l.git.wake()
		return time.Time{}, false
	}
	return l.prune.tried.Add(policy.RepeatPause(l.prune.repeats)), true
}

// mayPrune logs the job that is in the way.
func (l *loop) mayPrune(commit string) bool {
	var jobs []*diff.Job
	var outcomes []rollout.Outcome
	for _, status := range l.snapshot.Status.Jobs {
		if status.Spec != nil {
			jobs, outcomes = append(jobs, status), append(outcomes, l.jobs[status.Key].outcome(commit))
		}
	}
	ok, i := policy.MayPrune(len(l.errors()), outcomes)
	if i >= 0 {
		l.nameObstacle(jobs[i], outcomes[i])
	}
	return ok && l.objectsApplied()
}

// nameObstacle logs once that a job's rollout holds pruning back, and once that its outcome does.
func (l *loop) nameObstacle(j *diff.Job, outcome rollout.Outcome) {
	const message = "pruning waits until this job has succeeded"
	found := obstacle{j.Key, outcome != ""}
	switch {
	case l.prune.behind == found:
	case found.ended:
		l.prune.behind = found
		l.o.Log.Warn(message, append(jobAttrs(j.Key), "outcome", outcome)...)
	case !j.Settled && l.prune.behind.key != j.Key:
		l.prune.behind = found
		l.o.Log.Info(message, jobAttrs(j.Key)...)
	}
}

func (l *loop) startPrune(ctx context.Context, now time.Time) {
	l.prune.tried = now
	l.prune.repeats++
	l.start(ctx, slices.Collect(maps.Keys(l.prune.jobs)), true)
}
