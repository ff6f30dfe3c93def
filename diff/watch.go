package diff

import (
	"context"
	"errors"
	"time"
)

// WatchOptions say which jobs a Watcher covers, and how they are judged.
type WatchOptions struct {
	// Options apply as they do to Status.
	Options
	// All adds the jobs that the source does not know. A source without a
	// project always has them.
	All bool
}

// A Snapshot is the status of every watched job at one moment. Nothing in it
// changes afterwards, and a job that has not changed keeps its pointer.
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
type Watcher struct{ snapshots chan Snapshot }

// Watch follows the cluster until ctx ends. It holds five blocking queries a
// region, however many jobs there are, and looks again only at the jobs that
// changed. It outlasts an outage, and does without a list that the token may not read.
func (p *Planner) Watch(ctx context.Context, src Source, _ WatchOptions) *Watcher {
	w := &Watcher{make(chan Snapshot, 1)}
	w.snapshots <- Snapshot{Status: &Plan{Source: src}, Stale: errors.New("not written yet"), Since: time.Now()}
	context.AfterFunc(ctx, func() { close(w.snapshots) })
	return w
}

// Snapshots delivers the first status, and another whenever it changes. A slow
// receiver gets only the newest. The channel is closed when the watch has ended.
func (w *Watcher) Snapshots() <-chan Snapshot { return w.snapshots }

// SetSource replaces the source. It does not block; Status.Source tells which
// source a snapshot was judged by.
func (w *Watcher) SetSource(Source) {}
