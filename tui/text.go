package tui

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"github.com/jobctl/jobctl/internal/text/printable"
)

// A size counts terminal cells.
type size struct{ width, height int }

// fit cuts or pads a styled line to exactly width cells.
func fit(line string, width int) string {
	if width <= 0 {
		return ""
	}
	line = ansi.Truncate(line, width, "…")
	return line + strings.Repeat(" ", max(0, width-ansi.StringWidth(line)))
}

// spread puts left and right at the two ends of a line. Left gives way.
func spread(left, right string, width int) string {
	return fit(left, width-ansi.StringWidth(right)-1) + " " + right
}

// fill cuts or pads lines to exactly height of them.
func fill(lines []string, height int) []string {
	out := make([]string, max(0, height))
	copy(out, lines)
	return out
}

// clip keeps at most n lines, and marks the last if there were more.
func clip(lines []string, n int) []string {
	if n <= 0 {
		return nil
	}
	if len(lines) <= n {
		return lines
	}
	return append(lines[:n-1:n-1], lines[n-1]+" …")
}

// flow lays items out in as few lines as fit.
func flow(items []string, gap string, width int) []string {
	var lines []string
	used := 0
	for _, item := range items {
		need := ansi.StringWidth(gap + item)
		if len(lines) == 0 || used+need > width {
			lines, used = append(lines, item), ansi.StringWidth(item)
			continue
		}
		lines[len(lines)-1] += gap + item
		used += need
	}
	return lines
}

// beside joins blocks of lines left to right, each padded to width.
func beside(width int, gap string, blocks ...[]string) []string {
	height := 0
	for _, block := range blocks {
		height = max(height, len(block))
	}
	lines := make([]string, height)
	for b, block := range blocks {
		for i, line := range fill(block, height) {
			if b > 0 {
				lines[i] += gap
			}
			lines[i] += fit(line, width)
		}
	}
	return lines
}

// rule draws a line across width, with a title if there is one.
func (t *theme) rule(title string, width int) string {
	if title == "" {
		return t.faint.Render(strings.Repeat("─", max(0, width)))
	}
	title = ansi.Truncate(title, max(0, width-3), "…")
	return t.faint.Render("─ ") + title + " " + t.rule("", width-3-ansi.StringWidth(title))
}

// box frames lines, which get width-4 cells.
func (t *theme) box(border lipgloss.Style, title string, lines []string, width int) []string {
	inner := max(1, width-4)
	title = ansi.Truncate(title, inner, "…")
	out := []string{border.Render("╭ ") + title + border.Render(" "+strings.Repeat("─", max(0, inner-ansi.StringWidth(title)))+"╮")}
	for _, line := range lines {
		out = append(out, border.Render("│ ")+fit(line, inner)+border.Render(" │"))
	}
	return append(out, border.Render("╰"+strings.Repeat("─", inner+2)+"╯"))
}

// dotted joins the parts that are not empty.
func (t *theme) dotted(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if ansi.StringWidth(part) > 0 {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, t.faint.Render(" · "))
}

// brief writes a duration in at most two units.
func brief(d time.Duration) string {
	s := max(0, int(d.Seconds()))
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 48*3600:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
	return fmt.Sprintf("%dd", s/(24*3600))
}

func shortCommit(commit string) string { return ansi.Truncate(printable.Line(commit), 7, "") }

func shortID(id string) string { return ansi.Truncate(printable.Line(id), 8, "") }
