package syncer

import (
	"context"
	"fmt"
	"time"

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
}

// follower polls Git and loads each new commit.
type follower struct {
	o       Options
	polls   chan poll
	wakeups chan struct{}
	current *revision
}

func newFollower(o Options) *follower {
	return &follower{o: o, polls: make(chan poll), wakeups: make(chan struct{}, 1)}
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
		if p.fetchErr == nil {
			failures = 0
		} else {
			pause = doubled(firstRetry, failures, pause)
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
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	p := poll{started: time.Now()}
	snapshot, err := git.Open(ctx, f.o.Git)
	if p.fetchErr = err; err != nil && f.current == nil {
		snapshot, _ = git.Cached(f.o.Git) // without one, the fetch's error says it all
	}
	tip := false
	if snapshot != nil {
		tip = snapshot.Tip
		p.loadErr = f.adopt(snapshot)
	}
	if p.revision = f.current; p.revision != nil {
		p.rejudge = p.revision.answer(p.started, tip && p.loadErr == nil)
	}
	return p
}

// adopt takes over the snapshot, and makes it current if it is new and loads.
func (f *follower) adopt(snapshot *git.Snapshot) error {
	// Errors may have come from the cache vanishing under the last load.
	if c := f.current; c != nil && c.source.Commit == snapshot.Commit && len(c.source.Project.Errors) == 0 {
		_ = snapshot.Close()
		return nil
	}
	source, err := f.o.Load(snapshot)
	if err != nil {
		_ = snapshot.Close()
		return fmt.Errorf("commit %.7s: %w", snapshot.Commit, err)
	}
	next := newRevision(source, snapshot, f.current, f.wake)
	f.current.close()
	f.current = next
	return nil
}
