package decide

import (
	"cmp"
	"time"

	"github.com/jobctl/jobctl/internal/ledger"
	"github.com/jobctl/jobctl/spec"
)

// OwnerOf returns who owns a project's jobs. The project's own name beats the source's.
func OwnerOf(project *spec.Project, name string) ledger.Owner {
	return ledger.Owner{Project: cmp.Or(project.Name, name), Target: project.Target.Name}
}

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
