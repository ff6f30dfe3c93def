package source

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

// Goals builds every goal of one run, for planning and applying alike.
type Goals struct {
	// Goal holds what is the same for every job.
	decide.Goal
	// Project is nil for a run that works from the cluster alone.
	Project *spec.Project
	// Pacing, if set, beats the setting of every job.
	Pacing spec.Pacing
	// Older reports whether the run's commit is older than a recorded one. If it is nil,
	// the times are compared.
	Older      func(commit string, at time.Time) bool
	AllowOlder bool
}

// For returns the goal for a job with that record. Its spec is nil if it is not in Git.
func (g *Goals) For(command decide.Command, id string, want *spec.Spec, r record.Record) decide.Goal {
	goal := g.Goal
	goal.Command = command
	if want != nil {
		goal.Settings = want.Settings
	} else if g.Project != nil {
		goal.Settings = g.Project.SettingsFor(id)
	}
	goal.Settings.Pacing = cmp.Or(g.Pacing, goal.Settings.Pacing)
	if !g.Foreign(r) && g.olderThan(r.Seen) {
		goal.Behind = fmt.Sprintf("commit %s was applied, and this one (%s) is older; pull, or override that with --allow-older", decide.Short(r.Seen.ID), decide.Short(g.Commit.ID))
	}
	return goal
}

func (g *Goals) olderThan(seen record.Commit) bool {
	switch {
	case g.AllowOlder || g.Commit.ID == "" || seen.ID == "" || seen.ID == g.Commit.ID:
		return false
	case g.Older == nil:
		return g.Commit.Time < seen.Time
	}
	return g.Older(seen.ID, time.Unix(seen.Time, 0))
}

// Secrets returns a redactor that knows the project's secret names.
func (g *Goals) Secrets() *redact.Redactor { return redact.New(ptr.Value(g.Project).Sensitive) }
