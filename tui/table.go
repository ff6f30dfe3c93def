package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A column is one of a table's. The last one takes the width that is left.
type column struct {
	title string
	width int
	// spare orders the columns that a narrow table does without, highest first; 0 stays.
	spare int
	// hidden columns get no room.
	hidden bool
}

type table []column

const (
	gutter    = 2
	columnGap = "  "
)

// grow widens the columns for a row of cells, each up to limit.
func (t table) grow(limit int, cells ...string) {
	for i, cell := range cells {
		t[i].width = max(t[i].width, len(t[i].title), min(limit, ansi.StringWidth(cell)))
	}
}

// within returns the table as it fits width.
func (t table) within(width int) table {
	t = slices.Clone(t)
	for t.width() > width {
		spare := 0
		for i, c := range t {
			if !c.hidden && c.spare > t[spare].spare {
				spare = i
			}
		}
		if t[spare].spare == 0 {
			break
		}
		t[spare].hidden = true
	}
	last := &t[len(t)-1]
	last.width = max(0, last.width+width-t.width())
	return t
}

func (t table) width() int {
	sum := gutter - len(columnGap)
	for _, c := range t {
		if !c.hidden {
			sum += c.width + len(columnGap)
		}
	}
	return sum
}

func (t table) heading(th *theme) string {
	titles := make([]string, len(t))
	for i, c := range t {
		titles[i] = c.title
	}
	return th.faint.Render(t.row(th, false, titles...))
}

// row draws one line. The selected one has a mark, and its first cell stands out.
func (t table) row(th *theme, selected bool, cells ...string) string {
	var shown []string
	for i, c := range t {
		if !c.hidden && c.width > 0 {
			shown = append(shown, fit(cells[i], c.width))
		}
	}
	if !selected {
		return "  " + strings.Join(shown, columnGap)
	}
	shown[0] = th.selected.Render(ansi.Strip(shown[0]))
	return th.key.Render("▸ ") + strings.Join(shown, columnGap)
}
