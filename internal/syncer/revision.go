package syncer

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/source/git"
)

// revision is a loaded commit.
//
// The tip of a ref overrules a commit that a force-push has dropped, but only while
// it is fresh: another instance may have heard of a push first. So an unexpected
// commit in the ledger counts as newer until a later fetch finds the same tip,
// and for as long as a daemon with a newer repository follows it.
type revision struct {
	source   diff.Source
	snapshot *git.Snapshot
	refetch  func()

	mu        sync.Mutex
	met       map[string]time.Time // when each unexpected commit was first seen
	confirmed time.Time            // the start of the last fetch that found this tip
	tip       bool                 // the last fetch did
	standIn   bool                 // it was never the tip here, and stands in for one that does not load
	newer     []string             // the commits of daemons that this one lags behind
	waiting   bool                 // a commit was met since the last answer
}

func newRevision(loaded diff.Source, snapshot *git.Snapshot, previous *revision, refetch func()) *revision {
	r := &revision{source: loaded, snapshot: snapshot, refetch: refetch, met: map[string]time.Time{}}
	switch {
	case previous == nil:
	case previous.source.Commit == loaded.Commit:
		previous.mu.Lock()
		maps.Copy(r.met, previous.met)
		previous.mu.Unlock()
	default:
		r.met[previous.source.Commit] = time.Time{}
	}
	r.source.Ancestry = source.Following(loaded.Ancestry, r.tipFor)
	return r
}

// tipFor says whether the revision overrules a recorded commit.
func (r *revision) tipFor(recorded string, order policy.CommitOrder) policy.Tip {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.newer, recorded) {
		return policy.LaggingTip
	}
	if recorded == "" && r.standIn {
		return policy.BeforeBrokenTip
	}
	if recorded == "" || order == policy.NewerCommit {
		return policy.NotTip
	}
	met, ok := r.met[recorded]
	if !ok {
		met = time.Now()
		r.met[recorded] = met
	}
	if r.confirmed.After(met) {
		return policy.FetchedTip
	}
	r.waiting = true
	if !r.tip {
		return policy.NotTip
	}
	r.refetch()
	return policy.StaleTip
}

// answer takes in a fetch, and reports whether tipFor has to be asked again.
func (r *revision) answer(started time.Time, tip bool, newer []string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	again := r.waiting || !slices.Equal(r.newer, newer)
	r.tip, r.newer, r.waiting = tip, newer, false
	if tip {
		r.confirmed, r.standIn = started, false
	}
	return again
}

// fallBehind takes in the commits that other daemons have moved on to since the last fetch.
func (r *revision) fallBehind(newer []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.newer, newer) {
		r.newer, r.waiting = newer, true
		r.refetch()
	}
}

// close leaves tipFor usable by runs that are still under way.
func (r *revision) close() {
	if r != nil {
		r.mu.Lock()
		r.tip = false
		r.mu.Unlock()
		_ = r.snapshot.Close()
	}
}
