package tui

import (
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/rollout"
)

// An activity is what has happened since the monitor started.
type activity struct {
	*env
	entries []entry
}

type entry struct {
	at        time.Time
	job, text string
}

const activityKept = 100

func (a *activity) add(job fmt.Stringer, text string) {
	a.entries = append(a.entries[max(0, len(a.entries)+1-activityKept):], entry{a.now(), printable.Line(job.String()), text})
}

func (a *activity) event(e rollout.Event) {
	if e.Kind != rollout.Progressed && e.Kind != rollout.Verifying {
		a.add(e, a.busy.Render("» ")+printable.Line(e.Message))
	}
}

// compare notes the jobs whose health, sync state or version has changed.
func (a *activity) compare(before *diff.Plan, s diff.Snapshot) {
	if before == nil || len(s.Changed) == 0 {
		return
	}
	was, is := byKey(before.Jobs), byKey(s.Status.Jobs)
	for _, key := range s.Changed {
		switch old, j := was[key], is[key]; {
		case j == nil:
			a.add(key, a.faint.Render("· gone"))
		// After a push, every job is ahead of the monitor's commit for a moment.
		case old == nil || old.Health != j.Health || old.Version != j.Version || (old.Sync != j.Sync && old.Sync != diff.Ahead && j.Sync != diff.Ahead):
			a.add(key, a.state(j))
		}
	}
}

func (a *activity) state(j *diff.Job) string {
	version, sync := "", ""
	if j.Index > 0 {
		version = fmt.Sprint("version ", j.Version)
	}
	if j.Sync != diff.Untracked {
		sync = a.sync(j.Sync).Render(string(j.Sync))
	}
	return a.dotted(a.health(j.Health).String(), version, sync, printable.Line(j.Cause))
}

func byKey(jobs []*diff.Job) map[diff.Key]*diff.Job {
	m := make(map[diff.Key]*diff.Job, len(jobs))
	for _, j := range jobs {
		m[j.Key] = j
	}
	return m
}

func (a *activity) draw(room size) []string {
	if len(a.entries) == 0 {
		return nil
	}
	entries := a.entries[max(0, len(a.entries)+1-room.height):]
	names := 0
	for _, e := range entries {
		names = max(names, min(room.width/4, ansi.StringWidth(e.job)))
	}
	lines := []string{a.rule("activity", room.width)}
	for _, e := range entries {
		lines = append(lines, " "+a.clock(e.at)+"  "+fit(e.job, names)+"  "+e.text)
	}
	return fill(lines, room.height)
}

// clock gives the time of day, or the date of what is older than a day.
func (e *env) clock(at time.Time) string {
	now := e.now()
	layout := time.TimeOnly
	if now.Sub(at) > 24*time.Hour {
		layout = "Jan _2  "
	}
	return e.faint.Render(at.In(now.Location()).Format(layout))
}
