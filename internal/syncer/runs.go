package syncer

import (
	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/record"
)

// runsOf returns what the ledger should keep of a periodic job's runs, or zero. It changes
// only when a run ends.
func runsOf(j *diff.Job) record.Runs {
	if j.Runs == nil || j.Runs.Last == nil {
		return record.Runs{}
	}
	last := j.Runs.Last
	runs := record.Runs{Ended: j.Runs.Ended, Last: last.Launched.Unix(), Cause: record.RunCause(last.Cause)}
	if !j.Runs.LastSuccess.IsZero() {
		runs.Success = j.Runs.LastSuccess.Unix()
	}
	return runs
}
