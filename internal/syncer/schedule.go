package syncer

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/jobctl/jobctl/diff"
)

// schedule starts the runs that are due, and returns when to look again.
func (l *loop) schedule(ctx context.Context, now time.Time) time.Time {
	next := now.Add(heartbeat)
	if l.o.DryRun || !l.current() {
		return next
	}
	var work, cover []diff.Key
	var own *diff.Job
	for _, listed := range l.snapshot.Status.Jobs {
		j := l.jobs[listed.Key]
		status := j.status
		if status.Settled && j.stillExhausted(now) {
			next = earlier(next, j.changed.Add(steady))
		}
		at, ok := l.due(j)
		switch {
		case !ok:
		case at.After(now):
			next = earlier(next, at)
		case status.Settled:
			cover = append(cover, status.Key)
		case unloaded(status):
			l.startHeal(ctx, status)
		case l.isOwn(status.Key):
			own = status
		case status.Action == diff.Heal || !l.needsRunningJob(status):
			work = append(work, status.Key)
		}
	}
	l.start(ctx, work, false)
	l.start(ctx, cover, false)
	if own != nil && !l.busy() {
		l.start(ctx, []diff.Key{own.Key}, false)
	}
	if at, ok := l.pruneDue(now); ok && at.After(now) {
		next = earlier(next, at)
	} else if ok {
		l.startPrune(ctx, now)
	}
	return next
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func (l *loop) due(j *job) (time.Time, bool) {
	commit := l.poll.revision.source.Commit
	at, ok := j.due(commit, l.arrived)
	if ok && j.needsConfirmation(commit) && l.poll.fetchErr == nil && l.poll.started.Before(j.changed) {
		l.git.wake()
		if limit := j.changed.Add(confirmWait); limit.After(at) {
			at = limit
		}
	}
	return at, ok
}

func (l *loop) isOwn(key diff.Key) bool {
	own := l.o.Engine.Last
	return key.ID == own.ID && key.Namespace == own.Namespace && (key.Region == own.Region || key.Region == "")
}

// busy reports whether a job is being rolled. A batch job may run for days, and does not count.
func (l *loop) busy() bool {
	for _, j := range l.jobs {
		if j.pass != nil && j.status.Health != diff.Running {
			return true
		}
	}
	return false
}

// needs yields the jobs that a job depends on, directly or not.
func needs(status *diff.Job) iter.Seq[diff.Key] {
	return func(yield func(diff.Key) bool) {
		if status.Spec == nil || len(status.Spec.Needs()) == 0 {
			return
		}
		seen := map[diff.Key]bool{status.Key: true}
		for queue := slices.Clone(status.Spec.Needs()); len(queue) > 0; queue = queue[1:] {
			if key := diff.KeyOf(queue[0]); !seen[key] {
				if seen[key] = true; !yield(key) {
					return
				}
				queue = append(queue, queue[0].Needs()...)
			}
		}
	}
}

// needsRunningJob reports a dependency in another run, whose end the engine cannot wait for.
func (l *loop) needsRunningJob(status *diff.Job) bool {
	for key := range needs(status) {
		if other := l.jobs[key]; other != nil && other.pass != nil {
			return true
		}
	}
	return false
}
