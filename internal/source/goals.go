package source

import (
	"cmp"
	"time"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/policy"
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
	Pacing       spec.Pacing
	AllowOlder   bool
	IgnoreFreeze bool

	source   Source
	head     policy.Head
	calendar calendarMemo
}

// NewGoals returns the goals of a source. shared lacks the owner and the commit.
func NewGoals(s Source, shared decide.Goal) *Goals {
	g := &Goals{Goal: shared, Project: s.Project, source: s}
	if s.Project != nil {
		g.Owner = record.Owner{Project: cmp.Or(s.Project.Name, s.Name), Target: s.Project.Target.Name}
	}
	if s.Commit != "" {
		g.Commit = record.Commit{ID: s.Commit, Time: s.Time.Unix()}
	}
	g.head.Commit = g.Commit
	if g.hasAncestry() {
		g.head.Parents, g.head.Branch = s.Ancestry.snapshot.Parents, s.Ancestry.snapshot.Branch
	}
	if g.hasAncestry() && s.Ancestry.snapshot.Tip {
		g.head.Remote = s.Ancestry.remote()
	}
	if s.Ancestry.checkout != nil && g.Owner.Project == s.Ancestry.snapshot.Project {
		g.AliasProject = s.Ancestry.snapshot.AliasProject
	}
	return g
}

// hasAncestry is false for a source that a Go program put together, or gave another commit.
func (g *Goals) hasAncestry() bool {
	return g.source.Ancestry.checkout != nil && g.source.Ancestry.snapshot.Commit == g.source.Commit
}

// For returns the goal for a job with that record. Its spec is nil if it is not in Git.
func (g *Goals) For(command decide.Command, id string, want *spec.Spec, r record.Record) decide.Goal {
	goal := g.Goal
	goal.Command = command
	goal.Settings = g.SettingsOf(id, want)
	goal.Settings.Pacing = cmp.Or(g.Pacing, goal.Settings.Pacing)
	goal.Behind = g.BehindRecord(r)
	goal.SuspensionOver = r.SuspensionOver(time.Now())
	if want != nil && g.hasAncestry() {
		checkout := g.source.Ancestry.checkout
		goal.Clean = g.Commit.ID != "" && checkout.edited() == nil
		goal.GivenVars = len(checkout.options.Vars)+len(checkout.options.VarFiles) > 0
	}
	if want != nil {
		goal.Origin = g.originOf(want, g.OwnerFor(r))
	} else if command == decide.Prune {
		goal.Origin = policy.CommitOrigin(g.head, g.OwnerFor(r), r.File)
	}
	return goal
}

// SettingsOf returns what the project says about a job. Its spec is nil if it is not in Git.
func (g *Goals) SettingsOf(id string, want *spec.Spec) spec.Settings {
	switch {
	case want != nil:
		return want.Settings
	case g.Project != nil:
		return g.Project.SettingsFor(id)
	}
	return spec.Settings{}
}

// BehindRecord says why the run's commit may not overwrite a record, or returns "".
func (g *Goals) BehindRecord(r record.Record) string {
	if g.AllowOlder || g.Foreign(r) {
		return ""
	}
	return policy.Behind(g.head, r, g.standing(r))
}

// standing asks the clone about a record's commit. Without one it takes the Go caller's word, or else the times.
func (g *Goals) standing(r record.Record) policy.Standing {
	s, recorded := policy.Standing{Order: policy.UnknownCommit}, r.Seen
	switch {
	case g.source.Older == nil && g.hasAncestry():
		return g.standingInClone(r)
	case g.Commit.ID == "" || recorded.ID == "" || recorded.ID == g.Commit.ID:
	case g.source.Older == nil:
		untimed := g.source.Time.IsZero() && recorded.Time == g.Commit.Time
		if untimed || g.Commit.Time > recorded.Time {
			s.Order = policy.NewerCommit
		}
	case g.source.Older(recorded.ID, time.Unix(recorded.Time, 0)):
		s.Order = policy.OlderCommit
	default:
		s.Order = policy.NewerCommit
	}
	return s
}

// standingInClone lets a fetched tip overrule only a commit that its own repository has dropped.
func (g *Goals) standingInClone(r record.Record) policy.Standing {
	s := g.source.Ancestry.standing(r.Seen.ID)
	inHistory := s.Order == policy.SameCommit || s.Order == policy.NewerCommit
	overrules := s.Tip == policy.FetchedTip && !inHistory && r.Seen.ID != ""
	if overrules && !g.AllowOlder && !g.source.Ancestry.hasShown(r, s.Order) {
		s.Tip = policy.MirrorTip
	}
	return s
}

// originOf returns no note for a spec that spec.Load did not make.
func (g *Goals) originOf(want *spec.Spec, owner record.Owner) record.Origin {
	project := g.identities()
	if project == nil {
		return record.Origin{}
	}
	j, found := project.Find(want.Namespace, want.ID)
	if !found {
		return record.Origin{}
	}
	origin := policy.JobOrigin(policy.CommitOrigin(g.head, owner, want.File), project, j)
	origin.Uncommitted = g.hasAncestry() && g.source.Ancestry.uncommitted(j)
	return origin
}

func (g *Goals) identities() *identity.Project {
	if g.Project == nil {
		return nil
	}
	return loaded.Of(g.Project).Identities
}

// Secrets returns a redactor that knows the project's secret names.
func (g *Goals) Secrets() *redact.Redactor { return redact.New(ptr.Value(g.Project).Sensitive) }

// Hint adds the run's flags to the commands that a message suggests.
func (g *Goals) Hint(message string) string {
	if g.source.Hint == nil {
		return message
	}
	return g.source.Hint(message)
}
