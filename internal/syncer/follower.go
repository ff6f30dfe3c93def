package syncer

import (
	"context"
	"fmt"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/source/git"
)

const (
	fetchTimeout = 5 * time.Minute
	// A fetch starts when wake-ups pause for burstGap, or after burstLimit.
	burstGap   = 50 * time.Millisecond
	burstLimit = time.Second
	firstRetry = time.Second
)

// poll is the outcome of asking Git once.
type poll struct {
	started time.Time
	// revision is the last commit that loaded, or nil.
	revision *revision
	// rejudge says that the revision's order against the ledger may have changed.
	rejudge           bool
	fetchErr, loadErr error
	// headErr says that the other daemons could not be told of the commit, nor asked for theirs.
	headErr error
}

// follower polls Git and loads each new commit.
type follower struct {
	o       Options
	polls   chan poll
	wakeups chan struct{}
	current *revision
	// searched is the last commit for which fallBack has looked.
	searched string
	offer    offerFunc
}

// An offerFunc is sharedHead.follow.
type offerFunc func(ctx context.Context, source diff.Source, snapshot *git.Snapshot, fresh bool) (newer []string, unsure bool, err error)

func newFollower(o Options, offer offerFunc) *follower {
	return &follower{o: o, offer: offer, polls: make(chan poll), wakeups: make(chan struct{}, 1)}
}

// wake asks for a fetch that starts after this call. It never blocks.
func (f *follower) wake() {
	select {
	case f.wakeups <- struct{}{}:
	default:
	}
}

func (f *follower) run(ctx context.Context) {
	defer func() { f.current.close() }()
	for failures := 0; ; {
		p := f.poll(ctx)
		if ctx.Err() != nil {
			return
		}
		select {
		case f.polls <- p:
		case <-ctx.Done():
			return
		}
		pause := f.o.Interval
		if p.fetchErr == nil && p.headErr == nil {
			failures = 0
		} else {
			pause = policy.Doubled(firstRetry, failures, pause)
			failures++
		}
		select {
		case <-time.After(pause):
		case <-f.wakeups:
			f.outlastBurst()
		case <-ctx.Done():
			return
		}
	}
}

func (f *follower) outlastBurst() {
	for limit := time.Now().Add(burstLimit); time.Now().Before(limit); {
		select {
		case <-f.wakeups:
		case <-time.After(burstGap):
			return
		}
	}
}

func (f *follower) poll(ctx context.Context) poll {
	fetching, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	p := poll{started: time.Now()}
	snapshot, err := git.Open(fetching, f.o.Git)
	p.fetchErr = err
	if err != nil && f.current == nil {
		snapshot, _ = git.Cached(f.o.Git) // without one, the fetch's error says it all
	}
	tip := false
	if snapshot != nil {
		tip = snapshot.Tip
		p.loadErr = f.adopt(snapshot)
	}
	p.revision = f.current
	if p.revision == nil {
		return p
	}
	tip = tip && p.loadErr == nil
	newer, unsure, err := f.offer(ctx, p.revision.source, p.revision.snapshot, tip)
	if err != nil {
		p.headErr = err
		return p
	}
	if unsure {
		f.wake()
	}
	p.rejudge = p.revision.answer(p.started, tip, newer)
	return p
}

// adopt takes over the snapshot, and makes it current if it is new and loads.
func (f *follower) adopt(snapshot *git.Snapshot) error {
	// Errors may have come from the cache vanishing under the last load.
	if c := f.current; c != nil && c.source.Commit == snapshot.Commit && len(c.source.Project.Errors) == 0 {
		_ = snapshot.Close()
		return nil
	}
	loaded, err := f.load(snapshot)
	if err != nil {
		if f.current == nil {
			f.fallBack(snapshot)
		}
		_ = snapshot.Close()
		return fmt.Errorf("commit %.7s: %w", snapshot.Commit, err)
	}
	next := newRevision(loaded, snapshot, f.current, f.wake)
	f.current.close()
	f.current = next
	return nil
}

// load keeps a commit on which jobctl panics from ending the daemon at each start.
func (f *follower) load(snapshot *git.Snapshot) (_ diff.Source, err error) {
	defer contain.Panic(&err)
	return f.o.Load(snapshot)
}

// fallBack gives a daemon that starts on a broken jobctl.hcl the last commit that loads,
// so that it heals as one that had kept running would.
func (f *follower) fallBack(tip *git.Snapshot) {
	if f.searched == tip.Commit {
		return
	}
	f.searched = tip.Commit
	earlier := source.BeforeBrokenSettings(tip)
	if earlier == nil {
		return
	}
	loaded, err := f.load(earlier)
	if err != nil {
		_ = earlier.Close()
		return
	}
	f.current = newRevision(loaded, earlier, nil, f.wake)
	f.current.standIn = true
}
