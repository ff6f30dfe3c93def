package feed

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/job"
)

// joinEvery gathers the jobs that begin to wait at about one time, since each change of the
// subject starts its lists anew.
const joinEvery = 300 * time.Millisecond

// A Tracker shares one Feed among all who wait for news of a few jobs. The feed runs while
// anyone waits. It is safe for concurrent use.
type Tracker struct {
	cluster *cluster.Cluster

	mu      sync.Mutex
	waiters map[*Waiter][]job.Key
	// round is nil while nobody waits.
	round *round
}

// A round lasts from the first waiter's coming to the last one's leaving. The Tracker's mutex guards it.
type round struct {
	stop context.CancelFunc
	// followed holds the feed's jobs, and joined has a value when a waiter needs another.
	followed map[job.Key]bool
	joined   chan struct{}
	// surveys are by region, and news is closed when they are replaced.
	surveys map[string]*cluster.Survey
	news    chan struct{}
}

// NewTracker returns a Tracker for which nobody waits yet.
func NewTracker(c *cluster.Cluster) *Tracker {
	return &Tracker{cluster: c, waiters: map[*Waiter][]job.Key{}}
}

// A Waiter is one goroutine's share of a Tracker.
type Waiter struct {
	tracker *Tracker
	seen    *cluster.Survey
}

// Waiter returns a share that costs nothing until it is awaited. The caller has to Leave.
func (t *Tracker) Waiter() *Waiter { return &Waiter{tracker: t} }

// Await returns the survey of the jobs' region as soon as there is a new one, and after
// longest as it is. It is nil while the region does not answer, and may not have the jobs yet.
func (w *Waiter) Await(ctx context.Context, keys []job.Key, longest time.Duration) (*cluster.Survey, error) {
	v, news := w.join(ctx, keys)
	if v == w.seen {
		select {
		case <-ctx.Done():
		case <-news:
		case <-time.After(longest):
		}
		v, _ = w.join(ctx, keys)
	}
	w.seen = v
	return v, context.Cause(ctx)
}

func (w *Waiter) join(ctx context.Context, keys []job.Key) (_ *cluster.Survey, news <-chan struct{}) {
	t := w.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiters[w] = keys
	if t.round == nil {
		// The feed serves other waiters too, so it outlives this one.
		shared, stop := context.WithCancel(context.WithoutCancel(ctx))
		t.round = &round{stop: stop, joined: make(chan struct{}, 1), surveys: map[string]*cluster.Survey{}, news: make(chan struct{})}
		go t.run(shared, t.round)
	}
	r := t.round
	if slices.ContainsFunc(keys, func(k job.Key) bool { return !r.followed[k] }) {
		signal(r.joined)
	}
	return r.surveys[keys[0].Region], r.news
}

// Leave gives the share up. Its jobs stay in the lists until those start anew.
func (w *Waiter) Leave() {
	t := w.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.waiters, w)
	if len(t.waiters) == 0 && t.round != nil {
		t.round.stop()
		t.round = nil
	}
}

func (t *Tracker) run(ctx context.Context, r *round) {
	feed := New(t.cluster)
	var gathering <-chan time.Time
	for wanted, heard := false, true; ; {
		select {
		case <-ctx.Done():
			return
		case <-r.joined:
			wanted = true
		case <-gathering:
			gathering = nil
		case <-feed.Changed():
			heard = t.publish(r, feed)
		}
		// Lists that are slow to come would never arrive if each newcomer started them anew.
		if wanted && heard && gathering == nil {
			feed.Follow(ctx, t.subjects(r))
			wanted, heard, gathering = false, t.publish(r, feed), time.After(joinEvery)
		}
	}
}

// subjects returns what the waiters need now, and notes it as followed.
func (t *Tracker) subjects(r *round) (subjects []cluster.Subject) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r.followed = map[job.Key]bool{}
	byRegion := map[string][]job.Key{}
	for _, keys := range t.waiters {
		for _, k := range keys {
			r.followed[k], byRegion[k.Region] = true, append(byRegion[k.Region], k)
		}
	}
	for _, keys := range byRegion {
		subjects = append(subjects, cluster.Closely(keys))
	}
	maps.DeleteFunc(r.surveys, func(region string, _ *cluster.Survey) bool { return byRegion[region] == nil })
	return subjects
}

// publish wakes the waiters, and reports whether every region has been heard from. One that
// has started anew keeps its last survey until then.
func (t *Tracker) publish(r *round, feed *Feed) (heard bool) {
	feed.mu.Lock()
	reading, heard := feed.reading()
	feed.mu.Unlock()

	t.mu.Lock()
	defer t.mu.Unlock()
	maps.Copy(r.surveys, reading.Surveys)
	for region := range reading.Failures {
		delete(r.surveys, region)
	}
	close(r.news)
	r.news = make(chan struct{})
	return heard
}
