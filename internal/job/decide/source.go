package decide

import (
	"cmp"
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/spec"
)

// OwnerOf returns who owns a project's jobs. The project's own name beats the source's.
func OwnerOf(project *spec.Project, name string) record.Owner {
	return record.Owner{Project: cmp.Or(project.Name, name), Target: project.Target.Name}
}

// Order returns the commit of a source and the function for Goal.Older. With no
// function of the source's own, the times are compared.
func Order(commit string, at time.Time, older func(string, time.Time) bool, allowOlder bool) (record.Commit, func(record.Commit) bool) {
	if commit == "" {
		return record.Commit{}, nil
	}
	own := record.Commit{ID: commit, Time: at.Unix()}
	switch {
	case allowOlder:
		return own, nil
	case older == nil:
		return own, func(other record.Commit) bool { return own.Time < other.Time }
	}
	return own, func(other record.Commit) bool { return older(other.ID, time.Unix(other.Time, 0)) }
}
