package decide

import (
	"time"

	"github.com/jobctl/jobctl/internal/ledger"
)

// Order returns the commit of a source and the function for Goal.Older. With no
// function of the source's own, the times are compared.
func Order(commit string, at time.Time, older func(string, time.Time) bool, allowOlder bool) (ledger.Commit, func(ledger.Commit) bool) {
	if commit == "" {
		return ledger.Commit{}, nil
	}
	own := ledger.Commit{ID: commit, Time: at.Unix()}
	switch {
	case allowOlder:
		return own, nil
	case older == nil:
		return own, func(other ledger.Commit) bool { return own.Time < other.Time }
	}
	return own, func(other ledger.Commit) bool { return older(other.ID, time.Unix(other.Time, 0)) }
}
