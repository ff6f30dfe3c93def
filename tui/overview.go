package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/rollout"
)

// An overview lists every job, trouble first.
type overview struct {
	*env
	status *diff.Plan
	// jobs are all of them in order, and shown those that pass the filter.
	jobs, shown []*diff.Job
	list        jobList
	cursor      selection
	// pinned keeps the cursor on its job as rows move. Until a key is pressed it stays on top.
	pinned   bool
	filter   textinput.Model
	activity activity
	// zoom opens the first job as soon as there is one.
	zoom bool
}

func newOverview(e *env, zoom bool) *overview {
	filter := textinput.New()
	filter.Prompt, filter.CharLimit = "", 200
	filter.Cursor.SetMode(cursor.CursorStatic)
	filter.KeyMap.Paste.SetEnabled(false) // it would run a clipboard program
	return &overview{env: e, filter: filter, zoom: zoom, activity: activity{env: e}}
}

func (o *overview) trail() []string { return nil }

func (o *overview) receive(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case diff.Snapshot:
		if msg.Stale != nil && len(msg.Status.Jobs) == 0 {
			break
		}
		o.activity.compare(o.status, msg)
		o.status = msg.Status
		o.jobs = slices.SortedStableFunc(slices.Values(o.status.Jobs), byUrgency)
		o.list = newJobList(o.theme, o.status)
		o.refilter()
		if o.zoom && len(o.jobs) == 1 {
			o.zoom, o.next = false, newJobView(o.env, o.jobs[0])
		}
	case rollout.Event:
		o.activity.event(msg)
	}
	return nil
}

func (o *overview) selected() *diff.Job {
	if o.cursor.at >= len(o.shown) {
		return nil
	}
	return o.shown[o.cursor.at]
}

func (o *overview) refilter() {
	before := o.selected()
	words := strings.Fields(strings.ToLower(o.filter.Value()))
	o.shown = slices.DeleteFunc(slices.Clone(o.jobs), func(j *diff.Job) bool { return !o.matches(j, words) })
	at := 0
	if before != nil && o.pinned {
		if at = slices.IndexFunc(o.shown, func(j *diff.Job) bool { return j.Key == before.Key }); at < 0 {
			at = min(o.cursor.at, len(o.shown)-1)
		}
	}
	o.cursor.at = max(0, at)
}

func (o *overview) matches(j *diff.Job, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(fmt.Sprintln(j.Namespace+"/"+j.ID, j.Type, j.Health, o.health(j.Health).label, j.Sync))
	return !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) })
}

func (o *overview) press(key tea.KeyMsg) (tea.Cmd, bool) {
	o.pinned, o.zoom = true, false
	if o.filter.Focused() {
		return o.typeFilter(key), true
	}
	job := o.selected()
	switch name := key.String(); {
	case o.cursor.move(name, len(o.shown)):
	case name == "/":
		o.filter.Focus()
	case name == "esc":
		o.filter.Reset()
		o.refilter()
	case name == "e" && o.problems() > 0:
		o.next = newProblems(o.env, o.status)
	case name == "o" && o.hasObjects():
		o.next = newObjectsView(o.env, o.status)
	case job == nil:
		return nil, false
	case name == "enter":
		o.next = newJobView(o.env, job)
	case name == "l":
		o.next = o.logsOf(job)
	default:
		return o.jobKey(name, job)
	}
	return nil, true
}

func (o *overview) typeFilter(key tea.KeyMsg) (cmd tea.Cmd) {
	switch key.Type {
	case tea.KeyEnter:
		o.filter.Blur()
	case tea.KeyEsc:
		o.filter.Blur()
		o.filter.Reset()
	case tea.KeyUp, tea.KeyDown:
		o.cursor.move(key.String(), len(o.shown))
	default:
		o.filter, cmd = o.filter.Update(key)
		o.shown = nil
	}
	o.refilter()
	return cmd
}

func (o *overview) problems() int {
	if o.status == nil {
		return 0
	}
	return len(o.status.Errors) + len(o.status.Warnings)
}

func (o *overview) hasObjects() bool { return o.status != nil && len(o.status.Objects) > 0 }

func (o *overview) hints() []hint {
	if o.filter.Focused() {
		return []hint{{"enter", "keep the filter"}, {"esc", "clear it"}}
	}
	var hints []hint
	if job := o.selected(); job != nil {
		hints = append([]hint{{"enter", "open"}}, o.jobHints(job)...)
	}
	if o.hasObjects() {
		hints = append(hints, hint{"o", "objects"})
	}
	if o.filter.Value() != "" {
		hints = slices.Insert(hints, 0, hint{"esc", "clear filter"})
	}
	return append(hints, hint{"/", "filter"}, hint{"q", "quit"}, hint{"?", "help"})
}

func (o *overview) draw(room size) []string {
	if o.status == nil {
		return []string{"", o.faint.Render("  Reading the cluster…")}
	}
	head := o.tally(room.width)
	head = fill(head, max(2, len(head)))
	foot := o.about(room)
	rows := room.height - len(head) - len(foot) - 1
	// What the jobs leave free goes to the activity, and a tall screen always has some.
	if spare := max(rows-len(o.jobs)-1, min(8, rows-30)); spare >= 3 {
		past := o.activity.draw(size{room.width, spare})
		foot, rows = append(past, foot...), rows-len(past)
	}
	return slices.Concat(head, fill(o.table(size{room.width, rows}), rows+1), foot)
}

func (o *overview) table(room size) []string {
	switch {
	case len(o.jobs) == 0:
		return []string{o.faint.Render("  There are no jobs, or none that the token may list.")}
	case len(o.shown) == 0:
		return []string{o.faint.Render("  No job matches the filter.")}
	}
	from, to := o.cursor.window(len(o.shown), room.height)
	return o.list.draw(o.shown[from:to], o.selected(), room.width)
}

// tally counts the jobs by health, or shows the filter in its place.
func (o *overview) tally(width int) []string {
	parts := []string{o.bold.Render(words.Count(len(o.jobs), "job", "jobs"))}
	if o.filter.Focused() || o.filter.Value() != "" {
		parts = []string{o.key.Render("/") + o.filterText(), o.faint.Render(fmt.Sprintf("%d of %s", len(o.shown), words.Count(len(o.jobs), "job", "jobs")))}
	}
	counts := map[diff.Health]int{}
	for _, j := range o.shown {
		counts[j.Health]++
	}
	for _, h := range urgencies {
		if b := o.health(h); counts[h] > 0 {
			parts = append(parts, b.style.Render(fmt.Sprintf("%s %d %s", b.symbol, counts[h], report.Spoken(h))))
		}
	}
	if o.hasObjects() {
		parts = append(parts, o.objectsTally(o.status.Objects))
	}
	if n := len(o.status.Errors); n > 0 {
		parts = append(parts, o.bad.Render(words.Count(n, "error", "errors")+" (press e)"))
	} else if n := len(o.status.Warnings); n > 0 {
		parts = append(parts, o.warn.Render(words.Count(n, "warning", "warnings")+" (press e)"))
	}
	lines := flow(parts, "  ", width-1)
	// Each frozen job has its own freeze in its story, so one line is enough here.
	if freezes := o.status.Freezes; len(freezes) > 0 {
		lines = append(lines, clip(wrap(o.warn, freezes[0].Describe(), width-1), 1)...)
	}
	return indent(lines)
}

func (o *overview) filterText() string {
	text, at := []rune(o.filter.Value()), o.filter.Position()
	if !o.filter.Focused() {
		return printable.Line(string(text))
	}
	return printable.Line(string(text[:at])) + o.key.Render("▏") + printable.Line(string(text[at:]))
}

// about gives the selected job's story, for which its row has no room.
func (o *overview) about(room size) []string {
	height := min(4, room.height/6)
	job := o.selected()
	if job == nil || height == 0 {
		return fill(nil, height+1)
	}
	title := o.dotted(o.bold.Render(printable.Line(job.String())), o.facts(job))
	if len(o.shown) > o.cursor.page {
		title = o.dotted(fmt.Sprintf("%d of %d", o.cursor.at+1, len(o.shown)), title)
	}
	return append([]string{o.rule(title, room.width)}, fill(indent(clip(o.explain(job, room.width-4), height)), height)...)
}

// facts names a job's type, version, commit and file.
func (t *theme) facts(j *diff.Job) string {
	version := ""
	if j.Index > 0 {
		version = fmt.Sprint("version ", j.Version)
	}
	return t.dotted(printable.Line(j.Type), version, shortCommit(j.Commit), printable.Line(j.File))
}
