//go:build unix

package cli

import (
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/source/git"
)

func TestOlder(t *testing.T) {
	repo := lab.NewRepo(t)
	first, second := repo.Commit("First"), repo.Commit("Second")
	repo.Git("reset", "--hard", first)
	repo.Push()
	const unseen = "0123456789012345678901234567890123456789"
	past, future := time.Unix(1, 0), time.Now().AddDate(100, 0, 0)
	for name, tc := range map[string]struct {
		source git.Options
		commit string
		at     time.Time
		want   bool
	}{
		"an ancestor, whatever the clocks say":  {git.Options{Dir: repo.Dir}, second, past, true},
		"a descendant, whatever the clocks say": {git.Options{Dir: repo.Dir, Ref: second}, first, future, false},
		"the same commit":                       {git.Options{Dir: repo.Dir}, first, future, false},
		"earlier than an unseen commit":         {git.Options{Dir: repo.Dir}, unseen, future, true},
		"later than an unseen commit":           {git.Options{Dir: repo.Dir}, unseen, past, false},
		"a remote's tip":                        {git.Options{Repo: repo.Origin, Ref: "main"}, unseen, future, false},
		"a remote's commit":                     {git.Options{Repo: repo.Origin, Ref: first}, unseen, future, true},
		"files outside Git":                     {git.Options{Dir: t.TempDir()}, unseen, future, false},
	} {
		snapshot, err := git.Open(t.Context(), tc.source)
		lab.Must(t, err)
		if got := sourceOf(snapshot, nil).Older(tc.commit, tc.at); got != tc.want {
			t.Errorf("%s: got %v", name, got)
		}
		lab.Must(t, snapshot.Close())
	}
}
