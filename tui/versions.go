package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/internal/text/words"
)

// A pane is one of the boxes that stand side by side.
type pane struct {
	title  string
	border lipgloss.Style
	cells  []string
	// legend counts the cells, and stays when some do not fit.
	legend string
}

const narrowestPane = 24

// versions draws a box for each running version with a cell for each of its
// allocations, and one for the nodes that lack a system job.
func (t *theme) versions(d *diff.Detail, room size) []string {
	count := len(d.Versions) + min(1, len(d.Job.Missing))
	if count == 0 || room.height < 4 {
		return nil
	}
	// The newest matter most when there are more than fit.
	shown := max(1, min(count, room.width/narrowestPane))
	width := (room.width - 2 - (shown - 1)) / shown
	var panes []pane
	for _, version := range d.Versions {
		panes = append(panes, t.versionPane(d, version, width-4))
	}
	if len(d.Job.Missing) > 0 {
		panes = append(panes, t.missingPane(d.Job.Missing, width-4))
	}
	panes = panes[count-shown:]

	rows := 1
	for _, p := range panes {
		rows = max(rows, min(len(p.cells), room.height-3))
	}
	var boxes [][]string
	for _, p := range panes {
		boxes = append(boxes, t.box(p.border, p.title, append(fill(clip(p.cells, rows), rows), p.legend), width))
	}
	return indent(beside(width, " ", boxes...))
}

func (t *theme) versionPane(d *diff.Detail, v diff.RunningVersion, width int) pane {
	p := pane{border: t.faint}
	var live, stable string
	if v.Live {
		live, p.border = "live", t.health(d.Job.Health).style
	}
	if v.Stable {
		stable = "stable"
	}
	p.title = t.dotted(t.bold.Render(fmt.Sprint("version ", v.Number)), shortCommit(v.Commit), live, stable)

	names := table{{}}
	for _, g := range d.Groups {
		names.grow(width/3, printable.Line(g.Name))
	}
	counts := map[diff.Role]int{}
	for _, g := range d.Groups {
		own := slices.DeleteFunc(slices.Clone(g.Allocations), func(a diff.Allocation) bool { return a.Version != v.Number || a.Role == diff.RoleEnded })
		for _, a := range own {
			counts[a.Role]++
		}
		label, margin := "", 0
		if len(d.Groups) > 1 {
			label, margin = t.faint.Render(printable.Line(g.Name)), names[0].width+1
		}
		for _, line := range t.cells(own, perNode(d.Job), width-margin) {
			p.cells, label = append(p.cells, fit(label, margin)+line), ""
		}
	}
	p.legend = t.legend(counts)
	return p
}

func perNode(j *diff.Job) bool { return j.Type == "system" || j.Type == "sysbatch" }

// mostNamed is how many nodes get their name beside their cell.
const mostNamed = 48

func (t *theme) cells(allocations []diff.Allocation, named bool, width int) []string {
	named = named && len(allocations) <= mostNamed
	names := table{{}}
	for _, a := range allocations {
		names.grow(width-2, printable.Line(a.Node))
	}
	cells := make([]string, len(allocations))
	for i, a := range allocations {
		b := t.role(a.Role)
		if cells[i] = b.style.Render(b.symbol); named {
			cells[i] += " " + fit(printable.Line(a.Node), names[0].width)
		}
	}
	switch {
	case named:
		return flow(cells, "  ", width)
	case len(cells) > width:
		return flow(cells, "", width)
	}
	return flow(cells, " ", width)
}

func (t *theme) legend(counts map[diff.Role]int) string {
	var parts []string
	for _, r := range roles {
		many := strings.Replace(string(r), "canary", "canaries", 1)
		if counts[r] > 0 {
			parts = append(parts, t.role(r).style.Render(words.Count(counts[r], string(r), many)))
		}
	}
	if len(parts) == 0 {
		return t.faint.Render("no allocations")
	}
	return t.dotted(parts...)
}

func (t *theme) missingPane(nodes []string, width int) pane {
	cells := make([]string, len(nodes))
	for i, node := range nodes {
		cells[i] = badge{"!", printable.Line(node), t.bad}.String()
	}
	return pane{title: t.bold.Render("missing"), border: t.bad, cells: flow(cells, "  ", width), legend: t.bad.Render(words.Count(len(nodes), "node", "nodes"))}
}
