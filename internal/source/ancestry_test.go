//go:build unix

package source

import (
	"regexp"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/source/git"
)

func TestMain(m *testing.M) { lab.Main(m) }

func open(t *testing.T, o Options) Source {
	t.Helper()
	s, err := Open(t.Context(), o)
	lab.Must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func behind(s Source, commit string, at time.Time) string {
	return NewGoals(s, decide.Goal{}).BehindRecord(record.Record{Seen: record.Commit{ID: commit, Time: at.Unix()}})
}

func TestCommitsAreOrderedByTheirHistory(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	first, second := repo.Commit("First"), repo.Commit("Second")
	repo.Git("reset", "--hard", first)
	side := repo.Commit("Side")
	repo.Git("reset", "--hard", first)
	repo.Push()
	const unseen, no = "0123456789012345678901234567890123456789", "^$"
	past, future := time.Unix(1, 0), time.Now().AddDate(100, 0, 0)
	for name, tc := range map[string]struct {
		source git.Options
		commit string
		at     time.Time
		says   string
	}{
		"an ancestor, whatever the clocks say":  {git.Options{Dir: repo.Dir}, second, past, "is older; pull"},
		"a descendant, whatever the clocks say": {git.Options{Dir: repo.Dir, Ref: second}, first, future, no},
		"the same commit":                       {git.Options{Dir: repo.Dir}, first, future, no},
		"earlier than another branch":           {git.Options{Dir: repo.Dir, Ref: second}, side, future, "diverged.*git merge " + side[:8]},
		"earlier than an unseen commit":         {git.Options{Dir: repo.Dir}, unseen, future, "older or has diverged"},
		"later than an unseen commit":           {git.Options{Dir: repo.Dir}, unseen, past, no},
		"a remote's tip":                        {git.Options{Repo: repo.Origin, Ref: "main"}, second, future, "wait for the mirror"},
		"a remote's later tip":                  {git.Options{Repo: repo.Origin, Ref: "main"}, unseen, past, no},
		"a remote's commit":                     {git.Options{Repo: repo.Origin, Ref: first}, unseen, future, "older"},
		"files outside Git":                     {git.Options{Dir: t.TempDir()}, unseen, future, no},
	} {
		if got := behind(open(t, Options{Git: tc.source}), tc.commit, tc.at); !regexp.MustCompile(tc.says).MatchString(got) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAGoCallerOrdersItsOwnCommits(t *testing.T) {
	t.Parallel()
	now, earlier := time.Now(), time.Now().Add(-time.Hour)
	says := func(older bool) func(string, time.Time) bool { return func(string, time.Time) bool { return older } }
	for name, tc := range map[string]struct {
		source Source
		at     time.Time
		want   bool
	}{
		"later":                 {Source{Commit: "a", Time: now}, earlier, false},
		"earlier":               {Source{Commit: "a", Time: earlier}, now, true},
		"a tie":                 {Source{Commit: "a", Time: now}, now, true},
		"no times":              {Source{Commit: "a"}, time.Time{}, false},
		"later, but said older": {Source{Commit: "a", Time: now, Older: says(true)}, earlier, true},
		"earlier, but said not": {Source{Commit: "a", Time: earlier, Older: says(false)}, now, false},
	} {
		if got := behind(tc.source, "b", tc.at); (got != "") != tc.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
