package tui

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
)

const hostile = "a\x1b[2J\x1b]0;title\a\r\u202eb"

func nothing() rollout.Result { return rollout.Result{} }

// scenes are all the screens, each reached by keys from an empty monitor.
var scenes = map[string]func(*screen){
	"connecting": func(*screen) {},
	"overview": func(s *screen) {
		next := shop()
		next.Changed = []diff.Key{billing.Key, web.Key}
		s.gets(snapshotOf(next.Status.Jobs[1:5]...), next)
	},
	"no-repository": func(s *screen) {
		untracked := func(j *diff.Job) { j.Sync, j.File, j.Commit, j.Spec = diff.Untracked, "", "", nil }
		s.readOnly = true
		s.gets(diff.Snapshot{Status: &diff.Plan{Jobs: []*diff.Job{
			job("web", "service", diff.Healthy, diff.Progress{Desired: 2, Ready: 2}, untracked),
			job("web", "service", diff.Rolling, diff.Progress{Desired: 2, Starting: 1}, untracked, func(j *diff.Job) { j.Namespace = "staging" }),
		}}})
	},
	"filter": func(s *screen) { s.gets(shop()).types("/", "service heal") },
	"stale": func(s *screen) {
		away := shop()
		away.Stale, away.Since = errors.New("cannot reach Nomad at https://nomad.example.com:4646: connection refused; check NOMAD_ADDR and that the agent runs"), ago(75)
		s.gets(shop(), away)
	},
	"canaries": func(s *screen) { s.gets(shop()).opens(webDetail()) },
	"failed":   func(s *screen) { s.gets(shop()).opens(billingDetail()) },
	"system":   func(s *screen) { s.gets(shop()).opens(agentDetail()) },
	"periodic": func(s *screen) {
		d := backupDetail()
		s.gets(snapshotOf(d.Job)).opens(d)
	},
	"large": func(s *screen) {
		d := webDetail()
		d.Groups[0].Allocations = append(allocations(3, diff.RoleOld, 1, 400), allocations(4, diff.RoleHealthy, 1, 60)...)
		s.gets(shop()).opens(d)
	},
	"timeline": func(s *screen) { s.gets(shop()).opens(billingDetail()).types("t") },
	"confirm": func(s *screen) {
		steps := []string{"reschedule the 1 failed allocation", "start a new deployment of version 4, which keeps the healthy allocations, and follow it to its end"}
		s.gets(shop()).types("f").proposes(proposal{diagnosis: "the deployment failed", steps: steps, run: nothing})
	},
	"denied": func(s *screen) {
		s.gets(shop(), noticeOf(rollout.Result{Key: web.Key, Outcome: rollout.Errored, Reason: "promoting: Permission denied; check that NOMAD_TOKEN is a valid ACL token whose policy allows this"}))
	},
	"logs": func(s *screen) {
		s.gets(shop()).opens(billingDetail()).types("l")
		tails := s.top().(*logs).tails
		s.gets(written{to: tails[0], lines: []string{"listening on :8080", "GET /注文\t200", "\x1b[31mred\x1b[0m " + strings.Repeat("long ", 20)}},
			written{to: tails[1], lines: []string{"fatal: cannot reach the database"}, ended: true})
	},
	"diff": func(s *screen) {
		s.gets(shop()).types("d")
		s.gets(loaded{to: s.top().(*page), lines: []string{"update billing", "  ~ env.DSN  " + strings.Repeat("長い", 30)}})
	},
	"help": func(s *screen) { s.gets(shop()).types("?") },
	"hostile-list": func(s *screen) {
		s.gets(hostileSnapshot(), rollout.Event{Key: diff.Key{ID: hostile}, Message: hostile})
	},
	"hostile-problems": func(s *screen) { s.gets(hostileSnapshot()).types("e") },
	"hostile-job": func(s *screen) {
		snapshot := hostileSnapshot()
		a := diff.Allocation{ID: hostile, Node: hostile, Version: 4, Role: diff.RoleFailed, Created: noon, Tasks: []string{hostile}, Trouble: hostile}
		d := detailOf(snapshot.Status.Jobs[0], diff.Group{Name: hostile, Allocations: []diff.Allocation{a}}, diff.Group{Name: "b"})
		d.Timeline = []diff.Moment{{Time: noon, Allocation: hostile, Message: hostile}}
		s.gets(snapshot).types("enter")
		s.gets(inspected{to: s.top(), detail: d}).types("x").proposes(proposal{diagnosis: hostile, steps: []string{hostile}, run: nothing})
	},
}

func hostileSnapshot() diff.Snapshot {
	s := snapshotOf(job(hostile, "system", diff.Failed, diff.Progress{}, func(j *diff.Job) {
		j.Namespace, j.Cause, j.Commit, j.Lease, j.Missing = hostile, hostile, hostile, hostile+"!", []string{hostile}
	}))
	s.Status.Project, s.Status.Target = hostile, hostile
	s.Status.Errors = []diff.Problem{{File: hostile, Line: 3, Message: hostile, Excerpt: hostile}}
	return s
}

func draw(scene string, s size, color bool) string {
	screen := newScreen(s, color)
	scenes[scene](screen)
	return screen.View()
}

func TestScreens(t *testing.T) {
	for scene := range scenes {
		t.Run(scene, func(t *testing.T) { golden(t, scene+"-80x24", draw(scene, size{80, 24}, false)) })
	}
	for _, scene := range []string{"overview", "failed", "system"} {
		t.Run(scene+" wide", func(t *testing.T) { golden(t, scene+"-200x60", draw(scene, size{200, 60}, false)) })
	}
}

func TestEveryScreenFitsEverySizeAndIsOnlyText(t *testing.T) {
	for scene := range scenes {
		for _, s := range []size{{1, 1}, {12, 4}, {40, 10}, {61, 17}, {80, 24}, {120, 35}, {200, 60}} {
			plain := draw(scene, s, false)
			lines := strings.Split(plain, "\n")
			if len(lines) != s.height {
				t.Errorf("%s at %v has %d lines", scene, s, len(lines))
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > s.width || strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
					t.Errorf("%s at %v has the line %q", scene, s, line)
				}
			}
			colored := draw(scene, s, true)
			if got := styling.ReplaceAllString(colored, ""); strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(plain), " ") {
				t.Errorf("%s at %v says something else in colour:\n%s\nwithout:\n%s", scene, s, got, plain)
			}
		}
	}
}

func TestRolesDifferWithoutColour(t *testing.T) {
	taken := map[string]diff.Role{}
	for _, role := range roles {
		symbol := newTheme(false).role(role).symbol
		if other, ok := taken[symbol]; ok {
			t.Errorf("%s and %s are both %s", role, other, symbol)
		}
		taken[symbol] = role
	}
}

func TestBar(t *testing.T) {
	for want, p := range map[string]diff.Progress{
		"░░░░░░░░": {},
		"████████": {Desired: 3, Ready: 3},
		"██▒▒××░░": {Desired: 4, Ready: 1, Starting: 1, Failed: 1},
		"█░░░░░░░": {Desired: 1000, Ready: 1},
		"███████░": {Desired: 1000, Ready: 999},
		"××××××××": {Desired: 1, Failed: 5},
	} {
		if got := newTheme(false).bar(p, 8); got != want {
			t.Errorf("%+v is %s, want %s", p, got, want)
		}
	}
}

func TestInlineProgress(t *testing.T) {
	b := &board{theme: newTheme(false), size: size{80, 8}, now: func() time.Time { return noon }}
	event := func(id string, kind rollout.Kind, message string, p diff.Progress) {
		b.Update(rollout.Event{Time: ago(12), Key: diff.Key{ID: id}, Kind: kind, Message: message, Progress: p})
	}
	for i := range 3 {
		event(fmt.Sprint("later-", i), rollout.Waiting, "waiting for "+hostile, diff.Progress{})
	}
	event("db", rollout.Submitted, "submitted", diff.Progress{})
	event("注文", rollout.Progressed, "", diff.Progress{Desired: 4, Ready: 2, Starting: 1, Old: 1})
	event("web", rollout.Canaries, "2 canaries await promotion", web.Progress)
	event("db", rollout.Finished, "", diff.Progress{})
	golden(t, "progress", b.View())

	if b.Update(stopped{}); b.View() != "" {
		t.Errorf("the bars stay after the end:\n%s", b.View())
	}
}
