package tui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/text/printable"
)

// A jobView follows one job.
type jobView struct {
	*env
	// job is the one on screen, and listed the watcher's latest.
	job, listed *diff.Job
	detail      *diff.Detail
	err         error
	rows        []placed
	cursor      selection
	pinned      bool
	// poke asks for another look at what a change of allocations does not announce.
	poke chan struct{}
}

// A placed allocation knows its group.
type placed struct {
	diff.Allocation
	group string
}

type inspected struct {
	to     view
	detail *diff.Detail
	err    error
}

func newJobView(e *env, job *diff.Job) *jobView {
	return &jobView{env: e, job: job, listed: job, poke: make(chan struct{}, 1)}
}

func (v *jobView) trail() []string { return []string{v.job.String()} }

func (v *jobView) start(ctx context.Context) tea.Cmd {
	key := v.job.Key
	return func() tea.Msg {
		v.cluster.follow(ctx, key, v.poke, func(d *diff.Detail, err error) { v.send(inspected{v, d, err}) })
		return nil
	}
}

func (v *jobView) receive(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case diff.Snapshot:
		var listed *diff.Job
		if at := slices.IndexFunc(msg.Status.Jobs, func(j *diff.Job) bool { return j.Key == v.job.Key }); at >= 0 {
			listed = msg.Status.Jobs[at]
		}
		if listed != v.listed {
			v.listed = listed
			select {
			case v.poke <- struct{}{}:
			default:
			}
		}
	case inspected:
		if msg.to == v {
			v.show(msg.detail, msg.err)
		}
	}
	return nil
}

func (v *jobView) show(d *diff.Detail, err error) {
	if v.err = err; err != nil {
		return
	}
	before := v.selectedID()
	v.detail, v.job, v.rows = d, d.Job, allocationsOf(d)
	v.cursor.at = 0
	if v.pinned {
		v.cursor.at = max(0, slices.Index(v.ids(), before))
	}
}

// interest orders allocations by how likely someone wants to look at them.
var interest = []diff.Role{
	diff.RoleFailed, diff.RoleStarting, diff.RoleCanary, diff.RoleHealthy, diff.RoleComplete, diff.RoleOld, diff.RoleStopping, diff.RoleStranded, diff.RoleEnded,
}

func allocationsOf(d *diff.Detail) []placed {
	var rows []placed
	for _, g := range d.Groups {
		for _, a := range g.Allocations {
			rows = append(rows, placed{a, g.Name})
		}
	}
	slices.SortStableFunc(rows, func(a, b placed) int { return slices.Index(interest, a.Role) - slices.Index(interest, b.Role) })
	return rows
}

func (v *jobView) listsRuns() bool { return v.detail != nil && len(v.detail.Runs) > 0 }

// ids returns what the cursor moves over: a periodic job's runs, or any other's allocations.
func (v *jobView) ids() (ids []string) {
	if v.listsRuns() {
		for _, r := range v.detail.Runs {
			ids = append(ids, r.ID)
		}
		return ids
	}
	for _, a := range v.rows {
		ids = append(ids, a.ID)
	}
	return ids
}

func (v *jobView) selectedID() string {
	if ids := v.ids(); v.cursor.at < len(ids) {
		return ids[v.cursor.at]
	}
	return ""
}

func (v *jobView) selectedLogs() *logs {
	if v.listsRuns() {
		return newLogs(v.env, runKey(v.job.Key, v.selectedID()), nil, "")
	}
	return newLogs(v.env, v.job.Key, v.detail, v.selectedID())
}

func (v *jobView) press(key tea.KeyMsg) (tea.Cmd, bool) {
	switch name := key.String(); {
	case v.cursor.move(name, len(v.ids())):
		v.pinned = true
	case name == "l", name == "enter":
		v.next = v.selectedLogs()
	case name == "t" && v.detail != nil:
		v.next = newTimeline(v.env, v.detail)
	default:
		return v.jobKey(name, v.job)
	}
	return nil, true
}

func (v *jobView) hints() []hint {
	return append(v.jobHints(v.job), hint{"t", "timeline"}, hint{"esc", "back"}, hint{"q", "quit"}, hint{"?", "help"})
}

func (v *jobView) draw(room size) []string {
	sync := ""
	if v.job.Sync != diff.Untracked {
		sync = v.sync(v.job.Sync).Render(string(v.job.Sync))
	}
	health := v.health(v.job.Health)
	health.label, health.style = report.Spoken(v.job.Health), health.style.Bold(true)
	lines := []string{" " + v.dotted(health.String(), sync, v.facts(v.job))}
	lines = append(lines, indent(clip(v.explain(v.job, room.width-4), max(2, room.height/5)))...)
	if v.err != nil {
		lines = append(lines, indent(clip(wrap(v.bad, v.err.Error(), room.width-4), 3))...)
	}
	if v.detail == nil {
		return lines
	}
	if room.height > 30 {
		lines = append(lines, "")
	}
	left := room.height - len(lines)
	groups := clip(v.groups(room.width), max(2, left/5))
	lines = slices.Concat(lines, v.versions(v.detail, size{room.width, left/2 - len(groups) + 1}), groups)
	return append(lines, v.lower(size{room.width, room.height - len(lines)})...)
}

// groups draws each group's progress and deadline.
func (v *jobView) groups(width int) []string {
	names := table{{}}
	for _, g := range v.detail.Groups {
		names.grow(width/5, printable.Line(g.Name))
	}
	var lines []string
	for _, g := range v.detail.Groups {
		if g.Progress.Desired > 0 || g.Progress.Old > 0 {
			line := "  " + fit(v.bold.Render(printable.Line(g.Name)), names[0].width) + "  " + v.bar(g.Progress, min(40, width/6)) + "  " + v.counts(g.Progress)
			deadline := v.deadline(g.Deadline)
			lines = append(lines, v.dotted(ansi.Truncate(line, width-4-ansi.StringWidth(deadline), "…"), deadline))
		}
	}
	return lines
}

func (v *jobView) deadline(at time.Time) string {
	switch left := at.Sub(v.now()); {
	case at.IsZero():
		return ""
	case left <= 0:
		return v.bad.Render("deadline passed")
	case left < time.Minute:
		return v.warn.Render("deadline in " + brief(left))
	default:
		return "deadline in " + brief(left)
	}
}

// lower shares what is left between the allocations, or runs, and the timeline.
func (v *jobView) lower(room size) []string {
	if room.height > 16 {
		return append([]string{""}, v.stacked(size{room.width, room.height - 1})...)
	}
	return v.stacked(room)
}

func (v *jobView) stacked(room size) []string {
	var lines []string
	list := size{room.width, max(1, room.height/2-1, room.height-3-len(v.detail.Timeline))}
	switch {
	case room.height < 3:
	case v.listsRuns():
		lines = v.runs(list)
	case len(v.rows) > 0:
		lines = v.allocations(list)
	}
	if left := room.height - len(lines) - 1; left > 0 && len(v.detail.Timeline) > 0 {
		lines = append(lines, v.rule("timeline", room.width))
		for _, m := range v.detail.Timeline[max(0, len(v.detail.Timeline)-left):] {
			lines = append(lines, " "+v.momentLabel(m)+v.momentStyle(m).Render(printable.Line(m.Message)))
		}
	}
	return lines
}
