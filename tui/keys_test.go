package tui

import (
	"fmt"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
)

func shopScreen() *screen { return newScreen(size{80, 24}, false).gets(shop()) }

func TestEachActionAsksAboutTheJobOnScreen(t *testing.T) {
	for _, tc := range []struct {
		job, key string
		want     rollout.Command
	}{
		{"web", "p", rollout.Promote}, {"web", "x", rollout.Abort}, {"billing", "f", rollout.Force}, {"db", "r", rollout.Rollback},
		{"checkout", "space", rollout.Pause}, {"mailer", "space", rollout.Resume}, {"search", "a", apply},
	} {
		c, ok := shopScreen().types("/", tc.job, "enter", tc.key).top().(*confirmation)
		if !ok || c.command != tc.want || c.seen.ID != tc.job {
			t.Errorf("%s on %s asks %+v, want %s", tc.key, tc.job, c, tc.want)
		}
	}
}

func TestOnlyAYForWhatWasShownActs(t *testing.T) {
	changed := *billing
	changed.Index++
	ready := proposal{steps: []string{"retry"}, run: nothing}
	for name, tc := range map[string]struct {
		steps func(*screen)
		acts  bool
	}{
		"y":                         {func(s *screen) { s.types("f").proposes(ready).types("y") }, true},
		"y after an unrelated push": {func(s *screen) { s.types("f").proposes(ready).gets(snapshotOf(billing)).types("y") }, true},
		"enter":                     {func(s *screen) { s.types("f").proposes(ready).types("enter") }, false},
		"n, then y":                 {func(s *screen) { s.types("f").proposes(ready).types("n", "y") }, false},
		"y typed ahead":             {func(s *screen) { s.types("fy") }, false},
		"nothing to do":             {func(s *screen) { s.types("f").proposes(proposal{diagnosis: "all is well"}).types("y") }, false},
		"the job changed":           {func(s *screen) { s.types("f").proposes(ready).gets(snapshotOf(&changed)).types("y") }, false},
		"the job went":              {func(s *screen) { s.types("f").proposes(ready).gets(snapshotOf(web)).types("y") }, false},
		"a pasted y": {func(s *screen) {
			_, s.last = s.types("f").proposes(ready).Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("y"), Paste: true})
		}, false},
	} {
		s := shopScreen()
		tc.steps(s)
		_, asking := s.top().(*confirmation)
		if acts := !asking && s.last != nil; acts != tc.acts {
			t.Errorf("%s: acts is %t", name, acts)
		}
	}
}

func TestReadOnlyOffersNoAction(t *testing.T) {
	for key := range commandKeys {
		s := shopScreen()
		s.readOnly = true
		s.gets(s.types(key).last()).shows(t, "start it without --read-only")
		if len(s.stack) != 1 || strings.Contains(s.View(), "f force") {
			t.Errorf("%q is offered:\n%s", key, s.View())
		}
	}
}

func TestCursorStaysOnItsJobWhenRowsMove(t *testing.T) {
	s := shopScreen().types("jj")
	s.shows(t, "▸ web")
	s.gets(snapshotOf(agent, billing, job("web", "service", diff.Healthy, diff.Progress{}), job("worse", "batch", diff.Failed, diff.Progress{})))
	s.shows(t, "▸ web")
}

func TestFilterTakesLettersThatAreOtherwiseKeys(t *testing.T) {
	s := shopScreen().types("/", "qpx")
	s.shows(t, "No job matches")
	s.types("esc").shows(t, "▸ billing")
}

func TestLongListScrolls(t *testing.T) {
	s := newScreen(size{80, 24}, false).gets(manyJobs(1000))
	s.types("G").shows(t, "▸ job-0999")
	s.shows(t, "1000 of 1000")
	s.types("g").shows(t, "▸ job-0000")
}

func TestOneNamedJobOpensOnce(t *testing.T) {
	s := newScreen(size{80, 24}, false)
	s.top().(*overview).zoom = true
	s.gets(snapshotOf(web)).shows(t, "jobctl › web")
	s.types("esc").gets(snapshotOf(web)).shows(t, "▸ web")
}

func TestLogHoldsStillWhileScrolledBack(t *testing.T) {
	s := shopScreen().opens(webDetail()).types("l", "tab")
	stdout := s.top().(*logs).tails[0]
	write := func(from, to int) {
		var lines []string
		for i := from; i < to; i++ {
			lines = append(lines, fmt.Sprint("line ", i, "."))
		}
		s.gets(written{to: stdout, lines: lines})
	}
	write(0, 100)
	s.types("g")
	write(100, 200)
	s.shows(t, "line 0.")
	s.types("G").shows(t, "line 199.")
	write(200, 3*tailLines)
	if len(stdout.lines) != tailLines {
		t.Errorf("%d lines are kept, want %d", len(stdout.lines), tailLines)
	}

	s.types("right")
	write(0, 1)
	s.shows(t, "nothing yet")
}

func manyJobs(n int) diff.Snapshot {
	jobs := make([]*diff.Job, n)
	for i := range jobs {
		jobs[i] = job(fmt.Sprintf("job-%04d", i), "service", diff.Rolling, diff.Progress{Desired: 5, Ready: i % 5, Starting: 1})
	}
	return snapshotOf(jobs...)
}

// BenchmarkKeyPress compares the work of one key at 10 and at 1,000 jobs.
func BenchmarkKeyPress(b *testing.B) {
	for _, jobs := range []int{10, 1000} {
		b.Run(fmt.Sprint(jobs, " jobs"), func(b *testing.B) {
			s := newScreen(size{200, 60}, true).gets(manyJobs(jobs))
			for b.Loop() {
				s.types("j")
			}
		})
	}
}
