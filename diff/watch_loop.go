package diff

import (
	"cmp"
	"context"
	"time"

	"github.com/jobctl/jobctl/internal/cluster/feed"
)

const (
	// gatherTime lets one review serve all the lists that one change moves.
	gatherTime = 20 * time.Millisecond
	// staleAfter is how long Nomad may be away before the status counts as stale.
	staleAfter  = 500 * time.Millisecond
	reviewRetry = time.Second
)

// A watchLoop has the feed's readings reviewed, one at a time, and offers
// the result. Only its own goroutine touches it, and it never waits for Nomad.
type watchLoop struct {
	*Watcher
	planner *Planner
	options WatchOptions
	feed    *feed.Feed
	reviews chan review

	// roster belongs to the review under way, if there is one.
	roster    *roster
	reviewing bool
	// due is when the next review is wanted; zero is never.
	due time.Time
	// readLedger has the next review read every record, whether or not the ledger has moved.
	readLedger bool
	// reviewFailure is why the last review did not finish, and since when anything has been failing.
	reviewFailure error
	since         time.Time

	pending pendingSnapshot
}

func (l *watchLoop) run(ctx context.Context) {
	defer close(l.snapshots)
	alarm := time.NewTimer(0)
	for {
		var out chan<- Snapshot
		if l.pending.differs {
			out = l.snapshots
		}
		select {
		case <-ctx.Done():
			if l.reviewing {
				<-l.reviews
			}
			return
		case out <- l.pending.next:
			l.pending.sent()
		case <-l.feed.Changed():
			l.due = earlier(l.due, time.Now().Add(gatherTime))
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

func (l *watchLoop) reviewed(r review) {
	l.reviewing, l.reviewFailure = false, r.err
	if r.err != nil {
		l.due, l.readLedger = time.Now().Add(reviewRetry), true
		return
	}
	l.due = earlier(l.due, r.again)
	l.pending.setStatus(r.status, l.roster.source)
}

// turn does what is due, and returns when to turn again without news.
func (l *watchLoop) turn(ctx context.Context, now time.Time) (wake time.Time) {
	if source := l.source.Load(); !l.reviewing && (l.roster == nil || l.roster.source != source) {
		l.roster, l.due, l.readLedger = newRoster(l.planner, source, l.options, l.roster), now, true
		l.feed.Follow(ctx, l.roster.surveyed())
	}
	if l.pending.next.Status == nil {
		l.pending.next.Status = l.roster.frame()
	}
	failure := cmp.Or(l.feed.Failure(), l.reviewFailure)
	switch {
	case failure == nil:
		l.since = time.Time{}
		l.pending.setStale(nil, l.since)
	case l.since.IsZero():
		l.since = now
		fallthrough
	case now.Sub(l.since) < staleAfter:
		wake = l.since.Add(staleAfter)
	default:
		l.pending.setStale(failure, l.since)
	}
	if l.reviewing || l.due.IsZero() {
		return wake
	}
	if l.due.After(now) {
		return earlier(wake, l.due)
	}
	l.startReview(ctx)
	return wake
}

// startReview leaves the review due if the feed has nothing to go on yet.
func (l *watchLoop) startReview(ctx context.Context) {
	reading, ok := l.feed.Read()
	if !ok {
		return
	}
	in := findings{surveys: reading.Surveys, failures: reading.Failures, ledgerMoved: reading.LedgerMoved || l.readLedger}
	l.reviewing, l.due, l.readLedger = true, time.Time{}, false
	go func(r *roster) { l.reviews <- r.review(ctx, in) }(l.roster)
}

// earlier returns the earlier of two times, where zero is never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
