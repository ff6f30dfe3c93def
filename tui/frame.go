package tui

import (
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/rollout"
)

// A frame is what surrounds every view: where this is and whether it is live
// above, the latest notice and the keys below.
type frame struct {
	*env
	address  string
	snapshot diff.Snapshot
	notice   notice
	noticed  time.Time
}

// A notice is a message to the operator. A bad one stays until a key is pressed.
type notice struct {
	text string
	bad  bool
}

const noticeTime = 10 * time.Second

func (f *frame) receive(msg tea.Msg) {
	switch msg := msg.(type) {
	case diff.Snapshot:
		f.snapshot = msg
	case notice:
		f.notice, f.noticed = msg, f.now()
	case rollout.Event:
		if !f.notice.bad && msg.Kind != rollout.Finished {
			f.receive(notice{text: msg.String() + ": " + msg.Message})
		}
	}
}

func (f *frame) pressed() { f.notice = notice{} }

func (f *frame) above(titles []string, width int) []string {
	left := f.key.Render(" jobctl")
	if s := f.snapshot.Status; s != nil && s.Source.Project != nil && len(titles) == 0 {
		left += "  " + f.dotted(ansi.TruncateLeft(printable.Line(s.Project), ansi.StringWidth(s.Project)-width/3, "…"), printable.Line(s.Target), shortCommit(s.Commit))
	}
	for _, title := range titles {
		left += f.faint.Render(" › ") + f.bold.Render(printable.Line(title))
	}
	right := f.connection() + " "
	if f.readOnly {
		right = f.warn.Render("read-only") + "  " + right
	}
	if address := f.faint.Render(printable.Line(f.address)) + "  "; ansi.StringWidth(left+address+right) < width {
		right = address + right
	}
	lines := []string{spread(left, right, width)}
	if f.snapshot.Stale != nil {
		lines = append(lines, indent(clip(wrap(f.bad, f.snapshot.Stale.Error()+". Trying again.", width-4), 3))...)
	}
	return lines
}

func (f *frame) connection() string {
	switch {
	case f.snapshot.Stale != nil:
		return f.bad.Inherit(f.selected).Render(" ✗ stale for " + brief(f.now().Sub(f.snapshot.Since)) + " ")
	case f.snapshot.Status == nil:
		return badge{"◐", "connecting", f.busy}.String()
	}
	return badge{"●", "live", f.good}.String()
}

func (f *frame) below(hints []hint, width int) []string {
	var lines []string
	if f.notice.bad {
		lines = f.noticeLines(f.bad, "✗ ", width)
	} else if f.notice.text != "" && f.now().Sub(f.noticed) < noticeTime {
		lines = f.noticeLines(f.busy, "» ", width)
	}
	return append(lines, f.keyLine(hints, width))
}

func (f *frame) noticeLines(style lipgloss.Style, mark string, width int) []string {
	return indent(clip(wrap(style, mark+f.notice.text, width-4), 5))
}

// keyLine drops hints from the end, but never the last: the way to the others, or out.
func (f *frame) keyLine(hints []hint, width int) string {
	parts := make([]string, len(hints))
	for i, h := range hints {
		parts[i] = f.key.Render(h.key) + " " + f.faint.Render(h.does)
	}
	for len(parts) > 1 && ansi.StringWidth(strings.Join(parts, "  ")) >= width {
		parts = append(parts[:len(parts)-2], parts[len(parts)-1])
	}
	return " " + strings.Join(parts, "  ")
}

func indent(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = " " + line
	}
	return out
}
