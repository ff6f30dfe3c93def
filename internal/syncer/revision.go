package syncer

import (
	"maps"
	"sync"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/source/git"
)

// revision is a loaded commit.
//
// The tip of a ref is never older than what the ledger records, but only while
// it is fresh: another instance may have heard of a push first. So an unexpected
// commit in the ledger counts as newer until a later fetch finds the same tip.
type revision struct {
	source   diff.Source
	snapshot *git.Snapshot
	refetch  func()

	mu        sync.Mutex
	met       map[string]time.Time // when each unexpected commit was first seen
	confirmed time.Time            // the start of the last fetch that found this tip
	tip       bool                 // the last fetch did
	waiting   bool                 // a commit was met since the last answer
}

func newRevision(source diff.Source, snapshot *git.Snapshot, previous *revision, refetch func()) *revision {
	r := &revision{source: source, snapshot: snapshot, refetch: refetch, met: map[string]time.Time{}}
	switch {
	case previous == nil:
	case previous.source.Commit == source.Commit:
		previous.mu.Lock()
		maps.Copy(r.met, previous.met)
		previous.mu.Unlock()
	default:
		r.met[previous.source.Commit] = time.Time{}
	}
	r.source.Older = r.older
	return r
}

func (r *revision) older(commit string, at time.Time) bool {
	order := r.snapshot.Order(commit)
	if commit == "" || order == git.Same || order == git.Newer {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	met, ok := r.met[commit]
	if !ok {
		met = time.Now()
		r.met[commit] = met
	}
	switch {
	case r.confirmed.After(met):
		return false
	case r.tip:
		r.waiting = true
		r.refetch()
		return true
	}
	r.waiting = true
	return order == git.Older || (order == git.Unknown && r.source.Time.Before(at))
}

// answer takes in a fetch, and reports whether older has to be asked again.
func (r *revision) answer(started time.Time, tip bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tip = tip; tip {
		r.confirmed = started
	}
	waited := r.waiting
	r.waiting = false
	return waited
}

// close leaves older usable by runs that are still under way.
func (r *revision) close() {
	if r != nil {
		r.answer(time.Time{}, false)
		_ = r.snapshot.Close()
	}
}
