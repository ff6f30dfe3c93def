package git

import (
	"strings"
	"testing"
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
		want        Order
	}{
		"itself":                       {f, c, c, Same},
		"an ancestor":                  {f, d, a, Newer},
		"a descendant":                 {f, a, d, Older},
		"through a second parent":      {f, side, merge, Older},
		"another branch":               {f, side, d, Diverged},
		"an absent commit":             {f, d, strings.Repeat("1", 40), Unknown},
		"no commit":                    {f, d, "", Unknown},
		"shallow: the absent parent":   {tips, d, c, Newer},
		"shallow: beyond the boundary": {tips, d, a, Unknown},
		"shallow: a gap between":       {tips, side, d, Unknown},
		"shallow: a common ancestor":   {recent, side, d, Diverged},
		"shallow: a descendant":        {recent, b, merge, Older},
	} {
		s := open(t, Options{Dir: tc.repo.dir, Ref: tc.ours})
		for range 2 {
			if got := s.Order(tc.other); got != tc.want {
				t.Errorf("%s: got %v, want %v", name, got, tc.want)
			}
		}
	}
}
