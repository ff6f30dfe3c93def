package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/diff"
)

var actionTones = map[diff.Action]tone{
	diff.Create: green, diff.Update: yellow, diff.Heal: cyan, diff.Prune: red, diff.Hold: red,
}

// Job writes what a plan says of one job: its action, reason, diff and notes.
func Job(w io.Writer, j *diff.Job, color bool) error {
	p := page{color: color}
	p.job(j)
	return p.writeTo(w)
}

func (p *page) job(j *diff.Job) {
	title := []span{{actionTones[j.Action], actionWord(j.Action)}, text(" "), {bold, j.String()}}
	if j.Reason != "" && (j.Action != diff.None || j.Sync != diff.Synced) {
		title = append(title, text(": "+oneLine(j.Reason)))
	}
	if j.File != "" {
		title = append(title, span{dim, "  (" + j.File + ")"})
	}
	p.line(title...)
	p.changes("  ", j.Changes)
	for _, n := range planNotes(j) {
		p.note("  ", n.label, n.message)
	}
}

func oneLine(s string) string { return strings.Join(lines(s), " ") }

func actionWord(a diff.Action) string {
	if a == diff.None {
		return "unchanged"
	}
	return string(a)
}

// worthShowing is false for a job that a reader can forget about.
func worthShowing(j *diff.Job) bool {
	return j.Pending() || j.Sync == diff.Drifted || len(j.Changes) > 0 || len(planNotes(j)) > 0
}

// A note is one labelled remark about a job.
type note struct {
	label   span
	message string
}

type notes []note

func (n *notes) add(t tone, label string, messages ...string) {
	for _, m := range messages {
		if m != "" {
			*n = append(*n, note{span{t, label}, m})
		}
	}
}

func planNotes(j *diff.Job) notes {
	var n notes
	n.add(dim, "allocations", estimate(j.Estimate))
	if j.Duration > 0 {
		n.add(dim, "takes", "at least "+duration(j.Duration))
	}
	if underWay(j.Health) || Unwell(j.Health) {
		if j.Cause != "" && !strings.Contains(j.Reason, j.Cause) {
			n.add(healthTone(j.Health), Spoken(j.Health), j.Cause)
		}
	}
	return n.withCommon(j, j.Reason)
}

// withCommon adds the notes that a plan and a status share, but for what the
// title or an earlier note has told.
func (n notes) withCommon(j *diff.Job, title string) notes {
	told := title
	for _, earlier := range n {
		told += "\n" + earlier.message
	}
	if slices.ContainsFunc(j.Missing, func(node string) bool { return !strings.Contains(told, node) }) {
		n.add(red, "missing on", strings.Join(j.Missing, ", "))
	}
	if s := j.Suspended; s != nil && !strings.Contains(told, s.By) {
		when := "since " + timestamp(s.Since)
		if !s.Until.IsZero() {
			when += " until " + timestamp(s.Until)
		}
		n.add(yellow, "suspended", strings.TrimSuffix(fmt.Sprintf("by %s %s: %s", s.By, when, s.Reason), ": "))
	}
	n.addVerifications(j.Verifications)
	n.add(cyan, "lease", j.Lease)
	n.add(cyan, "waits", j.Waits...)
	for _, why := range j.Placement {
		if !strings.Contains(told, why) {
			n.add(red, "placement", why)
		}
	}
	n.add(yellow, "warning", j.Warnings...)
	return n
}

func estimate(e *diff.Estimate) string {
	if e == nil {
		return ""
	}
	var t tally
	t.add(e.Create, "created")
	t.add(e.Replace, "replaced")
	t.add(e.InPlace, "updated in place")
	t.add(e.Stop, "stopped")
	switch s := t.or("none change"); e.Canaries {
	case 0:
		return s
	case 1:
		return s + " (1 canary first)"
	default:
		return fmt.Sprintf("%s (%d canaries first)", s, e.Canaries)
	}
}

// planTotal is the plan in one line.
func planTotal(plan *diff.Plan) string {
	actions, troubled, failing, unfinished := map[diff.Action]int{}, 0, 0, 0
	for _, j := range plan.Jobs {
		switch {
		case j.Action == diff.None && j.Health.Troubled():
			troubled++
		case j.Action == diff.None && j.Health == diff.Failing:
			failing++
		case j.Action == diff.None && underWay(j.Health):
			unfinished++
		default:
			actions[j.Action]++
		}
	}
	for _, o := range plannedObjects(plan) {
		actions[o.Action]++
	}
	prune := "to prune"
	if !plan.Options.Prune {
		prune += " (with --prune)"
	}
	var t tally
	t.add(actions[diff.Create], "to create")
	t.add(actions[diff.Update], "to update")
	t.add(actions[diff.Heal], "to heal")
	t.add(actions[diff.Prune], prune)
	t.add(actions[diff.Hold], "held")
	t.add(troubled, "in trouble")
	if len(t) == 0 && len(plan.Errors) == 0 && len(plan.Jobs)+len(plan.Objects) > 0 {
		t = tally{"no changes"}
	}
	t.add(failing, "failing")
	t.add(unfinished, "still rolling out")
	t.add(actions[diff.None], "unchanged")
	t.count(len(plan.Errors), "error")
	return t.or("no jobs") + "."
}
