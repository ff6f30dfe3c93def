package policy

import "slices"

// keptHeads is by how many pushes a mirror may lag before commit times have to tell.
const keptHeads = 50

// An Agreement is the head: the commit that the daemons of one project agree to apply. A daemon
// cannot tell by itself a mirror that lags from a branch that was forced back.
type Agreement struct {
	// Commits are the heads so far, each once. The present one is last.
	Commits []string `json:"commits"`
	// Time is the Unix time of the present commit.
	Time int64 `json:"time"`
	// Repos identify the repositories in which the present commit was the tip.
	Repos []string `json:"repos"`
}

// Commit returns the present head, or "" if there is none yet.
func (a Agreement) Commit() string {
	if len(a.Commits) == 0 {
		return ""
	}
	return a.Commits[len(a.Commits)-1]
}

// An Offer is the commit that one daemon follows.
type Offer struct {
	Repo, Commit string
	Time         int64
	// Descendant and Ancestor say what the commit is to the head, where Git can tell.
	Descendant, Ancestor bool
	// Fresh says that it was fetched after the present head had been seen.
	Fresh bool
	// Contested says that it has replaced this head before, and the head has come back.
	Contested bool
	// AllowOlder is the flag of that name.
	AllowOlder bool
}

// Follow returns the head once a daemon has found this tip. If its Commit is another,
// that daemon is behind.
func (a Agreement) Follow(tip Offer) Agreement {
	switch {
	case a.Commit() == tip.Commit && !slices.Contains(a.Repos, tip.Repo):
		a.Repos = append(slices.Clone(a.Repos), tip.Repo)
	case a.Commit() != tip.Commit && a.yieldsTo(tip):
		kept := slices.DeleteFunc(slices.Clone(a.Commits), func(c string) bool { return c == tip.Commit })
		kept = kept[max(0, len(kept)-keptHeads+1):]
		a = Agreement{Commits: append(kept, tip.Commit), Time: tip.Time, Repos: []string{tip.Repo}}
	}
	return a
}

func (a Agreement) yieldsTo(tip Offer) bool {
	// A repository that had the head, and now has another commit, was pushed to.
	pushed := tip.Fresh && slices.Contains(a.Repos, tip.Repo)
	switch {
	case a.Commit() == "":
		return true
	case pushed || tip.AllowOlder:
		return tip.Descendant || !tip.Contested
	case tip.Ancestor || slices.Contains(a.Commits, tip.Commit):
		return false
	}
	return tip.Descendant || tip.Time > a.Time
}

// After returns the heads that came after a commit: all of them if it never was one.
func (a Agreement) After(commit string) []string {
	return a.Commits[slices.Index(a.Commits, commit)+1:]
}
