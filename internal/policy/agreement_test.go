package policy

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestWhichTipBecomesTheHead(t *testing.T) {
	head := Agreement{Commits: []string{"first", "dropped", "second"}, Time: 20, Repos: []string{"origin"}}
	for name, tc := range map[string]struct {
		tip   Offer
		leads bool
	}{
		"a push":                            {Offer{Repo: "origin", Commit: "third", Descendant: true}, true},
		"a push that the mirror sees first": {Offer{Repo: "mirror", Commit: "third", Descendant: true}, true},
		"a mirror that lags":                {Offer{Repo: "mirror", Commit: "first", Time: 99, Fresh: true}, false},
		"a mirror at a commit in between":   {Offer{Repo: "mirror", Commit: "between", Time: 20, Fresh: true}, false},
		"a mirror before a force-push":      {Offer{Repo: "mirror", Commit: "dropped", Descendant: true, Fresh: true}, false},
		"a rewrite in another repository":   {Offer{Repo: "mirror", Commit: "amended", Time: 21}, true},
		"a force-push":                      {Offer{Repo: "origin", Commit: "first", Ancestor: true, Fresh: true}, true},
		"a fetch from before the push":      {Offer{Repo: "origin", Commit: "first"}, false},
		"a head that comes back":            {Offer{Repo: "origin", Commit: "first", Fresh: true, Contested: true}, false},
		"--allow-older":                     {Offer{Repo: "mirror", Commit: "first", AllowOlder: true}, true},
	} {
		next := head.Follow(tc.tip)
		if leads := next.Commit() == tc.tip.Commit; leads != tc.leads || leads == slices.Contains(next.After(tc.tip.Commit), "second") {
			t.Errorf("%s: got %+v", name, next)
		}
	}
}

// Commit n descends from all with a lower number.
func TestAMirrorNeverUndoesAPush(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var head Agreement
		look := func(repo string, commit int) {
			at, _ := strconv.Atoi(head.Commit())
			head = head.Follow(Offer{Repo: repo, Commit: strconv.Itoa(commit), Time: int64(commit), Descendant: commit > at, Fresh: true})
		}
		origin, mirror := 1, 1
		look("origin", origin)
		for range rapid.IntRange(1, 200).Draw(t, "steps") {
			if rapid.Bool().Draw(t, "push") {
				origin += rapid.IntRange(1, 3).Draw(t, "commits")
				look("origin", origin)
			} else {
				mirror = rapid.IntRange(mirror, origin).Draw(t, "mirrored")
				look("mirror", mirror)
			}
			if head.Commit() != strconv.Itoa(origin) || len(head.Commits) > keptHeads {
				t.Fatalf("origin is at %d and the mirror at %d: %+v", origin, mirror, head)
			}
		}
		back := rapid.IntRange(1, origin).Draw(t, "forced back to")
		if look("origin", back); head.Commit() != strconv.Itoa(back) {
			t.Fatalf("a force-push to %d gives %+v", back, head)
		}
	})
}
