package policy

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/job/record"
)

func commitAt(id string, time int64, branch string, parents ...string) Head {
	return Head{Commit: record.Commit{ID: id, Time: time}, Parents: parents, Branch: branch}
}

func appliedFrom(head Head) record.Record {
	r := record.Record{File: "web.nomad", Seen: head.Commit}
	r.Notes.Origin = CommitOrigin(head, r.Owner, r.File)
	return r
}

func TestBehind(t *testing.T) {
	applied := appliedFrom(commitAt("b", 20, "main", "a"))
	unnoted := record.Record{Seen: applied.Seen}
	rewritten := applied
	rewritten.Seen.ID = "z"
	const no = "^$"
	for name, tc := range map[string]struct {
		head   Head
		record record.Record
		order  CommitOrder
		tip    Tip
		says   string
	}{
		"outside Git":                      {Head{}, applied, UnknownCommit, NotTip, no},
		"never applied":                    {commitAt("a", 10, "main"), record.Record{}, UnknownCommit, NotTip, no},
		"the same commit":                  {commitAt("b", 20, ""), applied, UnknownCommit, NotTip, no},
		"a descendant with a slow clock":   {commitAt("c", 10, "main"), applied, NewerCommit, NotTip, no},
		"an ancestor with a fast clock":    {commitAt("x", 30, "main"), applied, OlderCommit, NotTip, `is older; pull, or override`},
		"a known parent with a fast clock": {commitAt("a", 30, "main"), applied, UnknownCommit, NotTip, `is older; pull, or override`},
		"the parent in a stale note":       {commitAt("a", 30, "main"), rewritten, UnknownCommit, NotTip, no},
		"an ancestor, with no note":        {commitAt("a", 10, "main"), unnoted, OlderCommit, NotTip, `is older; pull, merge it if`},
		"a tie":                            {commitAt("x", 20, "main"), applied, UnknownCommit, NotTip, `older or has diverged`},
		"unknown and later":                {commitAt("x", 30, "main"), applied, UnknownCommit, NotTip, no},
		"applied from another branch":      {commitAt("a", 10, "next"), applied, OlderCommit, NotTip, `another branch \("main"\).*diverged.*merge`},
		"diverged and earlier":             {commitAt("x", 10, "main"), applied, DivergedCommit, NotTip, `diverged.*git merge b`},
		"a sibling in a shallow clone":     {commitAt("x", 10, "main", "a"), applied, UnknownCommit, NotTip, `has diverged from it`},
		"squashed":                         {commitAt("x", 30, "main"), applied, DivergedCommit, NotTip, no},
		"a tip that was forced back":       {commitAt("a", 10, "main"), applied, OlderCommit, FetchedTip, no},
		"a tip from before the record":     {commitAt("x", 30, "main"), applied, UnknownCommit, StaleTip, `fetching again`},
		"a mirror's tip":                   {commitAt("c", 30, "main"), applied, NewerCommit, LaggingTip, `wait for the mirror`},
		"a new job before a broken tip":    {commitAt("a", 10, ""), record.Record{}, UnknownCommit, BeforeBrokenTip, `does not load`},
	} {
		if got := Behind(tc.head, tc.record, Standing{Order: tc.order, Tip: tc.tip}); !regexp.MustCompile(tc.says).MatchString(got) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// Two clones that see nothing of each other must not take turns at overwriting.
func TestOfTwoCommitsAtLeastOneIsBehind(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 500 {
		a := commitAt("a", random.Int64N(3), pick("", "main", "next"), "root")
		b := commitAt("b", random.Int64N(3), pick("", "main", "next"), pick("root", "a", "other"))
		blind := Standing{Order: UnknownCommit, Shallow: true}
		if Behind(a, appliedFrom(b), blind) == "" && Behind(b, appliedFrom(a), blind) == "" {
			t.Fatalf("%+v and %+v overwrite each other", a, b)
		}
	}
}

func TestLongBranchNamesStayShortAndDifferent(t *testing.T) {
	long := strings.Repeat("ü", 100)
	if a, b := branchNote(long+"a"), branchNote(long+"b"); a == b || len(a) > 20 {
		t.Errorf("got %q and %q", a, b)
	}
}
