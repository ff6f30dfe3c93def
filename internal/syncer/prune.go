package syncer

import (
	"context"
	"fmt"
	"time"

	"github.com/jobctl/jobctl/diff"
)

// pruneAttempt is the wish to prune some jobs at one commit.
type pruneAttempt struct {
	what         string
	since, tried time.Time
	repeats      int
	// behind is the job that was last named as being in the way.
	behind diff.Key
}

func (l *loop) prunable() (keys []diff.Key, what string) {
	for _, status := range l.snapshot.Status.Jobs {
		if status.Action == diff.Prune && !l.isOwn(status.Key) {
			keys = append(keys, status.Key)
			what += fmt.Sprintln(l.snapshot.Status.Commit, status.Key, status.Index)
		}
	}
	return keys, what
}

// pruneDue keeps apply's rule, that every other job must have succeeded. It also
// wants a fresh fetch, since a stale commit may lack a job that Git has.
func (l *loop) pruneDue(now time.Time) (time.Time, bool) {
	if !l.o.Plan.Prune {
		return time.Time{}, false
	}
	if _, what := l.prunable(); what != l.prune.what {
		l.prune = pruneAttempt{what: what, since: now}
	}
	if l.prune.what == "" || len(l.passes) > 0 || len(l.errors()) > 0 || l.poll.fetchErr != nil {
		return time.Time{}, false
	}
	for _, status := range l.snapshot.Status.Jobs {
		if j := l.jobs[status.Key]; status.Spec != nil && !j.succeeded() {
			if j.result.Outcome != "" && l.prune.behind != status.Key {
				l.prune.behind = status.Key
				l.o.Log.Warn("pruning waits until this job has succeeded", append(jobAttrs(status.Key), "outcome", j.result.Outcome)...)
			}
			return time.Time{}, false
		}
	}
	if l.poll.started.Before(l.prune.since) {
		l.git.wake()
		return time.Time{}, false
	}
	return l.prune.tried.Add(doubled(firstRepeat, l.prune.repeats, maxRepeat)), true
}

func (l *loop) startPrune(ctx context.Context, now time.Time) {
	l.prune.tried = now
	l.prune.repeats++
	keys, _ := l.prunable()
	l.start(ctx, keys, true)
}
