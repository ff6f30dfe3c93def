package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
)

// A Head is the commit that a run reads. Its ID is "" outside Git.
type Head struct {
	record.Commit
	Parents []string
	// Branch is "" if it is not known.
	Branch string
	// Remote is a digest of the repository, if the commit was fetched as its tip.
	Remote string
}

// A CommitOrder is where a run's commit stands relative to a recorded one.
type CommitOrder string

// The orders.
const (
	// UnknownCommit means that the clone lacks the recorded commit, or is too shallow to tell.
	UnknownCommit CommitOrder = "unknown"
	SameCommit    CommitOrder = "same"
	// OlderCommit means that the run's commit is an ancestor of the recorded one.
	OlderCommit CommitOrder = "older"
	// NewerCommit means that the recorded commit is an ancestor of the run's.
	NewerCommit CommitOrder = "newer"
	// DivergedCommit means that neither is an ancestor of the other.
	DivergedCommit CommitOrder = "diverged"
)

// A Tip says what a remote's branch or tag has to do with the run's commit.
type Tip int

// The kinds of tip.
const (
	NotTip Tip = iota
	// FetchedTip was fetched after the recorded commit was applied, so it overrules that.
	FetchedTip
	// StaleTip was fetched before, so the recorded commit may come from a later push.
	StaleTip
	// LaggingTip is behind the recorded commit, which another daemon follows.
	LaggingTip
	// MirrorTip is of a repository that is not known ever to have had the recorded commit on its
	// branch. It may be a mirror that lags, and so overrules nothing.
	MirrorTip
	// BeforeBrokenTip stands in for a tip that does not load.
	BeforeBrokenTip
)

// A Standing is what a clone knows of the run's commit and a recorded one.
type Standing struct {
	Order CommitOrder
	Tip   Tip
	// Shallow says that the clone lacks part of its own history.
	Shallow bool
}

// Follows reports whether the clone shows that the run's commit builds on the recorded one,
// or overrules it.
func (s Standing) Follows() bool {
	if s.Tip == LaggingTip {
		return false
	}
	return s.Order == SameCommit || s.Order == NewerCommit || s.Tip == FetchedTip
}

// Behind says why a run may not overwrite a record, or returns "".
func Behind(head Head, r record.Record, s Standing) string {
	if s.Tip == BeforeBrokenTip && r.Seen.ID == "" {
		return "the newest commit does not load, and this job has never been applied; fix that commit"
	}
	if head.ID == "" || r.Seen.ID == "" || s.Tip == FetchedTip {
		return ""
	}
	order := orderOf(head, r, s)
	theirs, ours := decide.Short(r.Seen.ID), decide.Short(head.ID)
	const override = "or override that with --allow-older"
	switch {
	case s.Tip == LaggingTip && order != SameCommit:
		return fmt.Sprintf("commit %s was applied by a sync that is ahead of this one (%s); wait for the mirror if this one follows one, give both the same --ref, %s", theirs, ours, override)
	case order == SameCommit || order == NewerCommit:
		return ""
	case s.Tip == StaleTip:
		return fmt.Sprintf("commit %s was applied, and may be newer than this one (%s); fetching again", theirs, ours)
	case order != OlderCommit && head.Time > r.Seen.Time:
		// So a branch can be rebased, amended or squashed.
		return ""
	case s.Tip == MirrorTip:
		return fmt.Sprintf("commit %s was applied, and the remote's tip (%s) is older; wait for the mirror if the remote is one; otherwise push a new commit, %s", theirs, ours, override)
	}
	origin, _ := r.Origin()
	branchesKnown := origin.Branch != "" && head.Branch != ""
	switch {
	case branchesKnown && origin.Branch != branchNote(head.Branch):
		return fmt.Sprintf("commit %s was applied from another branch (%q), so the cluster has diverged from this commit (%s); merge that branch, %s",
			theirs, origin.Branch, ours, override)
	case order == DivergedCommit:
		return fmt.Sprintf("commit %s was applied, and this one (%s) has diverged from it; run `git merge %[1]s`, %[3]s", theirs, ours, override)
	case order == OlderCommit && branchesKnown:
		return fmt.Sprintf("commit %s was applied, and this one (%s) is older; pull, %s", theirs, ours, override)
	case order == OlderCommit:
		return fmt.Sprintf("commit %s was applied, and this one (%s) is older; pull, merge it if it is on another branch, %s", theirs, ours, override)
	}
	return fmt.Sprintf("commit %s was applied and is not in this clone's history, so this one (%s) is older or has diverged; pull, merge it if it is on another branch, %s",
		theirs, ours, override)
}

// orderOf adds what the record knows of its commit's parents to what the clone knows.
func orderOf(head Head, r record.Record, s Standing) CommitOrder {
	origin, _ := r.Origin()
	parents := strings.Fields(origin.Parents)
	switch {
	case head.ID == r.Seen.ID:
		return SameCommit
	case s.Order != UnknownCommit:
		return s.Order
	case slices.Contains(parents, decide.Short(head.ID)):
		return OlderCommit
	case len(head.Parents) == 1 && slices.Contains(parents, decide.Short(head.Parents[0])):
		return DivergedCommit
	}
	return UnknownCommit
}

// follows reports whether the run's commit comes after the recorded one in one history.
func follows(head Head, r record.Record, s Standing) bool {
	s.Order = orderOf(head, r, s)
	switch {
	case s.Follows():
		return true
	case s.Tip == LaggingTip || r.Seen.ID == "":
		return false
	case s.Order != UnknownCommit || !s.Shallow:
		return false
	}
	// A shallow clone cannot see that far. A later commit of the same branch has to do.
	origin, noted := r.Origin()
	return noted && head.Branch != "" && origin.Branch == branchNote(head.Branch) && head.Time > r.Seen.Time
}

// branchNote bounds a branch's name, and keeps different names different.
func branchNote(name string) string {
	const longest, kept = 20, 11
	if len(name) <= longest && utf8.ValidString(name) {
		return name
	}
	return strings.ToValidUTF8(name[:min(kept, len(name))], "") + "~" + record.Digest(name)
}
