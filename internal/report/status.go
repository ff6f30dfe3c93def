package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jobctl/jobctl/diff"
)

var statusTitles = []string{"JOB", "TYPE", "HEALTH", "READY", "SYNC", "VERSION", "COMMIT"}

func underWay(h diff.Health) bool {
	return h == diff.Rolling || h == diff.AwaitingPromotion || h == diff.Paused
}

// Unwell reports whether a health is shown as trouble.
func Unwell(h diff.Health) bool { return h.Troubled() || h == diff.Failing }

func healthTone(h diff.Health) tone {
	switch {
	case Unwell(h):
		return red
	case underWay(h) || h == diff.Running:
		return yellow
	case h == diff.Healthy || h == diff.Complete:
		return green
	}
	return dim
}

func syncTone(s diff.Sync) tone {
	switch s {
	case diff.Synced:
		return plain
	case diff.Untracked:
		return dim
	case diff.Held:
		return red
	}
	return yellow
}

func statusRow(j *diff.Job) []span {
	ready, version := "-", "-"
	if j.Index != 0 {
		version = strconv.FormatUint(j.Version, 10)
	}
	if j.Progress.Desired+j.Progress.Ready > 0 {
		ready = fmt.Sprintf("%d/%d", j.Progress.Ready, j.Progress.Desired)
	}
	if j.Progress.Old > 0 {
		ready += fmt.Sprintf(" +%d old", j.Progress.Old)
	}
	return []span{
		text(j.String()), text(j.Type), {healthTone(j.Health), Spoken(j.Health)}, text(ready),
		{syncTone(j.Sync), Spoken(j.Sync)}, text(version), {dim, shortCommit(j.Commit)},
	}
}

// statusNotes say what the job's row cannot.
func statusNotes(j *diff.Job) notes {
	var n notes
	if j.Health != diff.Absent {
		n.add(healthTone(j.Health), Spoken(j.Health), j.Cause)
	}
	explained := slices.Contains([]diff.Sync{diff.Drifted, diff.Held, diff.Ahead, diff.Removed}, j.Sync)
	if explained && j.Reason != j.Cause {
		n.add(syncTone(j.Sync), Spoken(j.Sync), j.Reason)
	}
	n.add(dim, "runs", Runs(j.Runs, timestamp))
	return n.withCommon(j, "")
}

// status puts the notes under the table, where a long list leaves them on screen.
func (p *page) status(jobs []*diff.Job) {
	if len(jobs) == 0 {
		return
	}
	rows := [][]span{heading(statusTitles...)}
	for _, j := range jobs {
		rows = append(rows, statusRow(j))
	}
	p.table(rows)
	p.gap()
	p.statusNotes(jobs)
	p.gap()
}

func (p *page) statusNotes(jobs []*diff.Job) {
	for _, j := range jobs {
		for i, n := range statusNotes(j) {
			if i == 0 {
				p.line(span{bold, j.String()})
			}
			p.note("  ", n.label, n.message)
		}
	}
}

// statusTotal reads "1 failed, 2 healthy; 1 drifted."
func statusTotal(plan *diff.Plan) string {
	healths, syncs := map[diff.Health]int{}, map[diff.Sync]int{}
	for _, j := range plan.Jobs {
		healths[j.Health]++
		if j.Sync != diff.Synced && j.Sync != diff.Untracked {
			syncs[j.Sync]++
		}
	}
	first, rest := tallyOf(healths), tallyOf(syncs)
	rest.count(len(plan.Errors), "error")
	parts := []string{first.or(""), rest.or(""), objectsTotal(plannedObjects(plan))}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return cmp.Or(strings.Join(parts, "; "), "no jobs") + "."
}

func tallyOf[T ~string](counts map[T]int) tally {
	var t tally
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.add(counts[name], Spoken(name))
	}
	return t
}
