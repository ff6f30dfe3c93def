package syncer

import (
	"context"
	"slices"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/spec"
)

// confirmWait is how long a submission waits for Git to confirm the commit.
const confirmWait = 5 * time.Second

// schedule starts the runs that are due, and returns when to look again.
func (l *loop) schedule(ctx context.Context, now time.Time) time.Time {
	next := now.Add(heartbeat)
	for _, j := range l.jobs {
		j.age(now)
	}
	if l.o.DryRun || !l.current() || l.poll.headErr != nil {
		return next
	}
	next = l.scheduleObjects(ctx, now, next)
	var work, cover []diff.Key
	var own *diff.Job
	for _, listed := range l.snapshot.Status.Jobs {
		j := l.jobs[listed.Key]
		status := j.status
		at, ok := l.due(j)
		switch {
		case !ok:
		case at.After(now):
			next = earlier(next, at)
		case status.Settled:
			cover = append(cover, status.Key)
		case unloaded(status):
			l.startHeal(ctx, status)
		case l.objects.held[status.Key] && status.Action != diff.Heal:
		case l.isOwn(status.Key):
			own = status
		case status.Action == diff.Heal || !l.needsRunningJob(status):
			work = append(work, status.Key)
		}
	}
	l.storeNotes(ctx)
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

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (l *loop) due(j *job) (time.Time, bool) {
	commit := l.poll.revision.source.Commit
	at, ok := j.due(commit, l.arrived)
	unconfirmed := l.poll.fetchErr == nil && l.poll.started.Before(j.changed)
	if ok && unconfirmed && j.needsConfirmation(commit) {
		l.git.wake()
		at = later(at, j.changed.Add(confirmWait))
	}
	return at, ok
}

func (l *loop) isOwn(key diff.Key) bool {
	own := l.o.Engine.Last
	return key.ID == own.ID && key.Namespace == own.Namespace && (key.Region == own.Region || key.Region == "")
}

// busy reports whether a job is being rolled. A batch job may run for days, and does not count.
func (l *loop) busy() bool {
	if l.objects.pass != nil {
		return true
	}
	for _, j := range l.jobs {
		if j.pass != nil && j.status.Health != diff.Running {
			return true
		}
	}
	return false
}

// needs returns the jobs that a job depends on, directly or not.
func needs(status *diff.Job) (keys []diff.Key) {
	if status.Spec == nil || len(status.Spec.Needs()) == 0 {
		return nil
	}
	for need := range policy.Needs(status.Spec, (*spec.Spec).Needs) {
		keys = append(keys, diff.KeyOf(need))
	}
	return keys
}

// needsRunningJob reports a dependency in another run, whose end the engine cannot wait for.
func (l *loop) needsRunningJob(status *diff.Job) bool {
	return slices.ContainsFunc(needs(status), func(key diff.Key) bool { return l.jobs[key] != nil && l.jobs[key].pass != nil })
}
