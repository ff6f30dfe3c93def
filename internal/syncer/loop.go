package syncer

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/syncer/notify"
	"github.com/jobctl/jobctl/rollout"
)

// The loop turns at least this often, which is what /healthz goes by.
const heartbeat = 15 * time.Second

// loop owns the daemon's state. One goroutine runs it; the others send it
// messages, and read only the published status.
type loop struct {
	o          Options
	git        *follower
	head       *sharedHead
	planner    *diff.Planner
	engine     *rollout.Engine
	book       *ledger.Book
	background *group
	tell       teller
	announcer  *announcer
	metrics    *metrics
	status     atomic.Pointer[status]
	refusals   rate.Sometimes

	events  chan rollout.Event
	results chan passResults
	ended   chan *pass

	poll     poll
	arrived  time.Time // when poll.revision's commit did
	fetched  time.Time
	gitDown  time.Time // since when; zero while it answers
	behind   time.Time // since when a newer commit has had a job; zero while none has
	lag      string    // says so, once that has lasted
	synced   time.Time
	watcher  *diff.Watcher
	snapshot diff.Snapshot
	problems map[diff.Problem]bool // those already logged

	jobs    map[diff.Key]*job
	passes  map[*pass]bool
	prune   pruneAttempt
	objects objectSync
}

func newLoop(o Options, notifier *notify.Notifier, background *group) *loop {
	head := newSharedHead(o)
	l := &loop{
		o: o, git: newFollower(o, head.follow), head: head, planner: diff.NewPlanner(o.Nomad), tell: teller{Notifier: notifier, target: o.Target},
		background: background, events: make(chan rollout.Event), results: make(chan passResults), ended: make(chan *pass),
		refusals: rate.Sometimes{Interval: 10 * time.Second},
		jobs:     map[diff.Key]*job{}, passes: map[*pass]bool{},
	}
	l.announcer = newAnnouncer(o.NotifyOn)
	o.Engine.NoWait = true
	o.Engine.Events = func(e rollout.Event) { l.events <- e }
	l.engine = rollout.For(l.planner, o.Engine)
	l.book = hidden.Of(l.planner).Cluster.Book
	l.metrics = newMetrics(l.status.Load)
	l.publish(time.Now())
	return l
}

// run returns an error if the daemon cannot go on.
func (l *loop) run(ctx context.Context) error {
	var snapshots <-chan diff.Snapshot
	timer := time.NewTimer(heartbeat)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case p := <-l.git.polls:
			l.onPoll(ctx, p)
			if l.watcher != nil {
				snapshots = l.watcher.Snapshots()
			}
		case s, ok := <-snapshots:
			if !ok {
				return errors.New("the watch of the cluster has ended")
			}
			l.onSnapshot(s, time.Now())
		case e := <-l.events:
			l.announcer.onEvent(l.tell, e)
			// A thousand jobs can finish at once, and one turn serves them all.
			if l.onEvent(e) {
				timer.Reset(0)
			}
			continue
		case r := <-l.results:
			l.onResults(r, time.Now())
		case p := <-l.ended:
			l.onPassEnd(p, time.Now())
		case <-timer.C:
		}
		if ctx.Err() == nil {
			now := time.Now()
			timer.Reset(l.schedule(ctx, now).Sub(now))
			l.checkLag(now)
			l.notify(now)
			l.publish(now)
		}
	}
}

// drain waits for the runs to release their leases.
func (l *loop) drain() {
	for len(l.passes) > 0 {
		select {
		case <-l.events:
		case <-l.results:
		case p := <-l.ended:
			delete(l.passes, p)
		}
	}
}

func (l *loop) onPoll(ctx context.Context, p poll) {
	before := l.poll
	l.poll = p
	l.metrics.countFetch(p.fetchErr)
	l.logPoll(before, p)
	if p.fetchErr == nil {
		l.fetched, l.gitDown = p.started, time.Time{}
	} else if l.gitDown.IsZero() {
		l.gitDown = p.started
	}
	if p.revision == nil || (p.revision == before.revision && !p.rejudge) {
		return
	}
	source := p.revision.source
	if before.revision == nil || before.revision.source.Commit != source.Commit {
		l.arrived = time.Now()
	}
	l.tell.project, l.tell.target, l.tell.commit = projectName(source), source.Project.Target.Name, source.Commit
	if l.watcher != nil {
		l.cancelOutdated(source)
		l.watcher.SetSource(source)
		return
	}
	l.watcher = l.planner.Watch(ctx, source, diff.WatchOptions{Options: l.o.Plan})
	if !l.o.DryRun {
		l.tell.Share(ctx, nomad.New(l.o.Nomad), owner(source))
	}
}

func (l *loop) onSnapshot(s diff.Snapshot, now time.Time) {
	l.logSnapshot(s)
	if l.snapshot.Stale != nil && s.Stale == nil {
		for _, j := range l.jobs {
			j.last.views = nil // what failed in the outage is tried again at once
			if !j.wellSince.IsZero() {
				j.wellSince = now // nobody saw it meanwhile
			}
		}
		clear(l.objects.attempts)
		if l.poll.headErr != nil {
			l.git.wake()
		}
	}
	l.observeObjects(l.snapshot.Status, s.Status, now)
	l.snapshot = s
	statuses := make(map[diff.Key]*diff.Job, len(s.Status.Jobs))
	for _, status := range s.Status.Jobs {
		statuses[status.Key] = withHeal(status)
	}
	for key, j := range l.jobs {
		if statuses[key] == nil && j.pass == nil {
			delete(l.jobs, key)
		}
	}
	for key, status := range statuses {
		if l.jobs[key] == nil {
			l.jobs[key] = &job{}
		}
		j := l.jobs[key]
		before, views := j.status, []view{viewOf(status)}
		for _, need := range needs(status) {
			if other := statuses[need]; other != nil {
				views = append(views, viewOf(other))
			}
		}
		if before == status && slices.Equal(views, j.views) {
			continue
		}
		j.observe(status, views, l.stored(key), now)
		l.logStatus(before, status)
	}
}

// current reports whether the snapshot shows the cluster as it is, judged by the newest commit.
func (l *loop) current() bool {
	return l.snapshot.Status != nil && l.snapshot.Stale == nil &&
		l.snapshot.Status.Source.Project == l.poll.revision.source.Project
}

func projectName(source diff.Source) string {
	if source.Project.Name != "" {
		return source.Project.Name
	}
	return source.Name
}

func owner(source diff.Source) string {
	return projectName(source) + "\x00" + source.Project.Target.Name
}
