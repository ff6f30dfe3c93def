package diff

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jobctl/jobctl/internal/cluster/feed"
)

// WatchOptions say which jobs a Watcher covers, and how they are judged.
type WatchOptions struct {
	// Options apply as they do to Status.
	Options
	// All adds the jobs that the source does not know, unless Only is set. A
	// source without a project always has them.
	All bool
}

// A Snapshot is the status of every watched job at one moment. Nothing in it
// changes afterwards, and a job keeps its pointer while it and its spec do not change.
type Snapshot struct {
	// Status is what Planner.Status would return. It has no jobs until Nomad
	// has answered once.
	Status *Plan
	// Changed lists the jobs that came, went or differ since the snapshot that
	// was received before.
	Changed []Key
	// Stale says why Status may be out of date, and Since from when. It is nil
	// while Nomad answers.
	Stale error
	Since time.Time
}

// A Watcher keeps the status of many jobs current. It is safe for concurrent use.
type Watcher struct {
	snapshots chan Snapshot
	source    atomic.Pointer[Source]
	replaced  chan struct{}
}

// Watch follows the cluster until ctx ends. It holds five blocking queries a
// region, however many jobs there are, and looks again only at the jobs that
// changed. It outlasts an outage, and needs no list but that of jobs.
func (p *Planner) Watch(ctx context.Context, source Source, options WatchOptions) *Watcher {
	w := &Watcher{snapshots: make(chan Snapshot), replaced: make(chan struct{}, 1)}
	w.source.Store(&source)
	loop := &watchLoop{Watcher: w, planner: p, options: options, feed: feed.New(p.cluster), reviews: make(chan review, 1)}
	go loop.run(ctx)
	return w
}

// Snapshots delivers the first status, and another whenever it changes. A slow
// receiver gets only the newest. The channel is closed when the watch has ended.
func (w *Watcher) Snapshots() <-chan Snapshot { return w.snapshots }

// SetSource replaces the source. It does not block; Status.Source tells which
// source a snapshot was judged by.
func (w *Watcher) SetSource(source Source) {
	w.source.Store(&source)
	select {
	case w.replaced <- struct{}{}:
	default:
	}
}
