package tui

import (
	"math"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"github.com/jobctl/jobctl/diff"
)

// newTimeline returns a job's timeline with nothing cut off, scrolled to its end.
func newTimeline(e *env, d *diff.Detail) *page {
	return &page{env: e, name: "timeline", scroll: scroller{top: math.MaxInt32}, lay: func(width int) (lines []string) {
		for _, m := range d.Timeline {
			label := e.momentLabel(m)
			margin := ansi.StringWidth(label)
			for _, line := range wrap(e.momentStyle(m), m.Message, width-margin) {
				lines, label = append(lines, label+line), strings.Repeat(" ", margin)
			}
		}
		return lines
	}}
}

func (e *env) momentLabel(m diff.Moment) string {
	mark := "  "
	if m.Trouble {
		mark = e.bad.Render("✗ ")
	}
	return e.clock(m.Time) + "  " + e.faint.Render(fit(shortID(m.Allocation), 8)) + " " + mark
}

func (t *theme) momentStyle(m diff.Moment) lipgloss.Style {
	switch {
	case m.Trouble:
		return t.bad
	case m.Allocation == "":
		return t.bold
	}
	return t.plain
}
