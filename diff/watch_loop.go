package diff

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jobctl/jobctl/internal/cluster"
)

const (
	// gather lets one review serve the lists that one change moves.
	gather = 20 * time.Millisecond
	// hiccup is how long Nomad may be away before the status counts as stale.
	hiccup = 500 * time.Millisecond
)

// A watchLoop gathers readings, has them reviewed one round at a time, and offers
// the result. Only its own goroutine touches it, and it never waits for Nomad.
type watchLoop struct {
	*Watcher
	planner  *Planner
	options  WatchOptions
	feeds    map[string]*feed
	readings chan reading
	reviews  chan review

	// roster belongs to the review under way, if there is one.
	roster    *roster
	reviewing bool
	// due is when the next review is wanted; zero is never.
	due         time.Time
	ledgerMoved bool
	// reviewFailure is why the last review did not finish, and since when anything has been failing.
	reviewFailure error
	since         time.Time

	outbox outbox
}

func (l *watchLoop) run(ctx context.Context) {
	defer close(l.snapshots)
	alarm := time.NewTimer(0)
	for {
		var out chan<- Snapshot
		if l.outbox.waiting {
			out = l.snapshots
		}
		select {
		case <-ctx.Done():
			if l.reviewing {
				<-l.reviews
			}
			return
		case out <- l.outbox.next:
			l.outbox.sent()
		case r := <-l.readings:
			l.read(ctx, r)
		case r := <-l.reviews:
			l.reviewed(r)
		case <-l.replaced:
		case <-alarm.C:
		}
		alarm.Stop()
		if wake := l.turn(ctx, time.Now()); !wake.IsZero() {
			alarm.Reset(time.Until(wake))
		}
	}
}

func (l *watchLoop) read(ctx context.Context, r reading) {
	select {
	case <-r.void:
		return
	default:
	}
	failed := r.feed.failure() != nil
	if r.feed.take(r) {
		r.feed.start(ctx, l.planner.cluster, l.readings)
	}
	l.ledgerMoved = l.ledgerMoved || r.part == int(cluster.Variables)
	if r.update != nil || failed != (r.feed.failure() != nil) {
		l.due = earlier(l.due, time.Now().Add(gather))
	}
}

func (l *watchLoop) reviewed(r review) {
	l.reviewing, l.reviewFailure = false, r.err
	if r.err != nil {
		l.due, l.ledgerMoved = time.Now().Add(afterFailure), true
		return
	}
	l.due = earlier(l.due, r.again)
	l.outbox.setStatus(r.status, l.roster.source)
}

// turn does what is due, and returns when to turn again without news.
func (l *watchLoop) turn(ctx context.Context, now time.Time) (wake time.Time) {
	if source := l.source.Load(); !l.reviewing && (l.roster == nil || l.roster.source != source) {
		l.roster, l.due, l.ledgerMoved = newRoster(l.planner, source, l.options, l.roster), now, true
		l.followRegions(ctx)
	}
	if l.outbox.next.Status == nil {
		l.outbox.next.Status = l.roster.frame()
	}
	failure := l.failure()
	switch {
	case failure == nil:
		l.since = time.Time{}
		l.outbox.setStale(nil, l.since)
	case l.since.IsZero():
		l.since = now
		fallthrough
	case now.Sub(l.since) < hiccup:
		wake = l.since.Add(hiccup)
	default:
		l.outbox.setStale(failure, l.since)
	}
	if l.reviewing || l.due.IsZero() || !l.surveyed() {
		return wake
	}
	if l.due.After(now) {
		return earlier(wake, l.due)
	}
	l.startReview(ctx)
	return wake
}

func (l *watchLoop) followRegions(ctx context.Context) {
	for region, f := range l.feeds {
		if !slices.Contains(l.roster.regions, region) {
			f.stop()
			delete(l.feeds, region)
		}
	}
	for _, region := range l.roster.regions {
		if l.feeds[region] == nil {
			l.feeds[region] = &feed{survey: cluster.Survey{Region: region}}
			l.feeds[region].start(ctx, l.planner.cluster, l.readings)
		}
	}
}

// failure is nil while any region answers. One that does not fails only its own jobs.
func (l *watchLoop) failure() (err error) {
	for _, region := range slices.Sorted(maps.Keys(l.feeds)) {
		if err = l.feeds[region].failure(); err == nil {
			return l.reviewFailure
		}
	}
	return err
}

// surveyed reports whether every region has been heard from, and one has answered.
func (l *watchLoop) surveyed() (answered bool) {
	for _, f := range l.feeds {
		if f.failure() == nil && !f.complete() {
			return false
		}
		answered = answered || f.failure() == nil
	}
	return answered
}

func (l *watchLoop) startReview(ctx context.Context) {
	in := findings{surveys: map[string]*cluster.Survey{}, failures: map[string]error{}, ledgerMoved: l.ledgerMoved}
	for region, f := range l.feeds {
		if survey, err := f.survey, f.failure(); err != nil {
			in.failures[region] = err
		} else {
			in.surveys[region] = &survey
		}
	}
	l.reviewing, l.due, l.ledgerMoved = true, time.Time{}, false
	go func(r *roster) { l.reviews <- r.review(ctx, in) }(l.roster)
}

// earlier returns the earlier of two times, where zero is never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
