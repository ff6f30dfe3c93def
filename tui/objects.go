package tui

import (
	"cmp"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/internal/text/words"
)

// An objectsView lists the project's objects, those that differ from Git first.
type objectsView struct {
	*page
	objects []*diff.Object
}

func newObjectsView(e *env, status *diff.Plan) *objectsView {
	v := &objectsView{objects: status.Objects}
	v.page = &page{env: e, name: "objects", lay: v.list}
	return v
}

func (v *objectsView) receive(msg tea.Msg) tea.Cmd {
	if snapshot, ok := msg.(diff.Snapshot); ok && snapshot.Stale == nil {
		v.objects, v.width = snapshot.Status.Objects, 0
	}
	return nil
}

func (v *objectsView) list(width int) (lines []string) {
	synced := func(o *diff.Object) int {
		if o.Sync == diff.Synced {
			return 1
		}
		return 0
	}
	const syncWidth = 10
	for _, o := range slices.SortedStableFunc(slices.Values(v.objects), func(a, b *diff.Object) int { return cmp.Compare(synced(a), synced(b)) }) {
		style := v.warn
		switch {
		case o.Sync == diff.Synced:
			style = v.faint
		case o.Action == diff.Hold:
			style = v.bad
		}
		name := v.dotted(v.bold.Render(printable.Line(o.String())), v.faint.Render(printable.Line(o.File)))
		lines = append(lines, fit(style.Render(report.Spoken(o.Sync)), syncWidth)+name)
		if o.Sync == diff.Synced {
			continue
		}
		for _, line := range wrap(v.plain, o.Reason, width-syncWidth) {
			lines = append(lines, fit("", syncWidth)+line)
		}
	}
	return lines
}

// objectsTally counts the objects for the overview's first line.
func (t *theme) objectsTally(objects []*diff.Object) string {
	all, differing := words.Count(len(objects), "object", "objects"), 0
	for _, o := range objects {
		if o.Sync != diff.Synced {
			differing++
		}
	}
	if differing == 0 {
		return t.faint.Render(all + " synced")
	}
	return t.warn.Render(fmt.Sprintf("%d of %s not synced (press o)", differing, all))
}
