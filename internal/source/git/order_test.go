package git

import (
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/policy"
)

func TestOrder(t *testing.T) {
	t.Parallel()
	// a - b - c - d - merge   (main)
	//      \        /
	//       `- side
	f := newFixture(t)
	a, b := f.commit("v", "a"), f.commit("v", "b")
	f.git("checkout", "-q", "-b", "side")
	side := f.commit("w", "side")
	f.git("checkout", "-q", "main")
	c, d := f.commit("v", "c"), f.commit("v", "d")
	f.git("branch", "before")
	f.git("merge", "-q", "--no-edit", "side")
	merge := f.git("rev-parse", "HEAD")
	tips := f.clone("--depth=1", "--no-single-branch")
	recent := f.clone("--depth=3", "--no-single-branch")
	if recent.git("rev-parse", "--is-shallow-repository") != "true" {
		t.Fatal("the clone is not shallow")
	}

	for name, tc := range map[string]struct {
		repo        fixture
		ours, other string
		want        policy.CommitOrder
	}{
		"itself":                       {f, c, c, policy.SameCommit},
		"an ancestor":                  {f, d, a, policy.NewerCommit},
		"a descendant":                 {f, a, d, policy.OlderCommit},
		"through a second parent":      {f, side, merge, policy.OlderCommit},
		"another branch":               {f, side, d, policy.DivergedCommit},
		"an absent commit":             {f, d, strings.Repeat("1", 40), policy.UnknownCommit},
		"no commit":                    {f, d, "", policy.UnknownCommit},
		"shallow: the absent parent":   {tips, d, c, policy.NewerCommit},
		"shallow: beyond the boundary": {tips, d, a, policy.UnknownCommit},
		"shallow: a gap between":       {tips, side, d, policy.UnknownCommit},
		"shallow: a common ancestor":   {recent, side, d, policy.DivergedCommit},
		"shallow: a descendant":        {recent, b, merge, policy.OlderCommit},
	} {
		s := open(t, Options{Dir: tc.repo.dir, Ref: tc.ours})
		for range 2 {
			if got := s.Order(tc.other); got != tc.want {
				t.Errorf("%s: got %v, want %v", name, got, tc.want)
			}
		}
	}
}
