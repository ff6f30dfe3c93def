package syncer

import (
	"context"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	jobs "github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
)

// stored returns a job's record. The status reports one that cannot be read.
func (l *loop) stored(key diff.Key) record.Record {
	r, _ := l.book.Cached(jobs.Key(key))
	return r
}

// storeNotes writes what only a daemon knows into the ledger, for the next one. A
// write that fails is tried again when there is more to write.
func (l *loop) storeNotes(ctx context.Context) {
	edits := map[jobs.Key]ledger.Edit{}
	for key, j := range l.jobs {
		if edit := j.unsentNotes(); edit != nil {
			edits[jobs.Key(key)] = edit
		}
	}
	if len(edits) == 0 {
		return
	}
	l.background.Go(func() {
		ctx, cancel := ledger.Linger(ctx, farewell)
		defer cancel()
		for key, err := range l.book.UpdateAll(ctx, edits) {
			if err != nil {
				l.o.Log.Warn("heals and periodic runs were not stored, so a restart would forget them", append(jobAttrs(diff.Key(key)), "error", err)...)
			}
		}
	})
}

// unsentNotes returns the edit that stores what is new, or nil, and counts that as sent.
func (j *job) unsentNotes() ledger.Edit {
	heals, runs := j.heals, runsOf(j.status)
	newHeals, newRuns := heals != j.sentHeals, runs != j.sentRuns && runs != record.Runs{}
	if !newHeals && !newRuns {
		return nil
	}
	latest := max(heals.Last, j.sentHeals.Last)
	j.sentHeals, j.sentRuns = heals, runs
	return func(r record.Record) (record.Record, error) {
		if r.Equal(record.Record{}) {
			return r, nil // notes alone are no record
		}
		// Another daemon may have healed the job since.
		if newHeals && r.Notes.Heals.Last <= latest {
			r.Notes.Heals = heals
		}
		if newRuns {
			r.Notes.Runs = runs
		}
		return r, nil
	}
}
