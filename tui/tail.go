package tui

import (
	"slices"

	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/internal/text/words"
)

// A tail is the end of one log.
type tail struct {
	name  string
	lines []string
	bytes int
	// back is how many lines lie below the screen. At 0 it follows.
	back int
	// page is how many lines were last on screen.
	page  int
	ended bool
	err   error
}

const (
	tailLines = 5000
	tailBytes = 4 << 20
)

func (t *tail) add(lines []string) {
	for _, line := range lines {
		line = printable.Text(line)
		t.lines, t.bytes = append(t.lines, line), t.bytes+len(line)
	}
	for len(t.lines) > tailLines || t.bytes > tailBytes {
		t.lines, t.bytes = t.lines[1:], t.bytes-len(t.lines[0])
	}
	if t.back > 0 {
		t.back += len(lines)
	}
}

func (t *tail) move(key string) bool {
	steps, ok := stride(key, t.page, len(t.lines))
	t.back = max(0, min(t.back, len(t.lines))-steps)
	return ok
}

func (t *tail) draw(th *theme, room size) []string {
	var trouble []string
	if t.err != nil {
		trouble = clip(wrap(th.bad, t.err.Error(), room.width-2), 4)
	}
	height := max(1, room.height-1-len(trouble))
	// Scrolling up ends where the first line is at the top.
	first := 0
	for used := 0; first < len(t.lines) && used < height; first++ {
		used += len(fold(t.lines[first], room.width-2))
	}
	t.back = min(t.back, len(t.lines)-first)

	var rows []string
	end := len(t.lines) - t.back
	for t.page = 0; t.page < end && len(rows) < height; t.page++ {
		rows = append(fold(t.lines[end-t.page-1], room.width-2), rows...)
	}
	rows = rows[max(0, len(rows)-height):]
	title := th.rule(th.dotted(th.bold.Render(t.name), t.state(th)), room.width)
	return fill(slices.Concat([]string{title}, indent(rows), indent(trouble)), room.height)
}

func (t *tail) state(th *theme) string {
	switch {
	case t.back > 0:
		return th.warn.Render("↓ " + words.Count(t.back, "more line", "more lines"))
	case t.ended:
		return th.faint.Render("ended")
	case len(t.lines) == 0:
		return th.faint.Render("nothing yet")
	}
	return th.faint.Render("following")
}
