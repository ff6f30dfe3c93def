package tui

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"github.com/jobctl/jobctl/internal/text/printable"
)

// wrap makes foreign text printable and breaks it into styled lines.
func wrap(style lipgloss.Style, text string, width int) []string {
	if text == "" {
		return nil
	}
	text = strings.ReplaceAll(printable.Text(text), "\t", "    ")
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		for _, part := range breakAtSpaces(line, max(2, width)) {
			lines = append(lines, style.Render(part))
		}
	}
	return lines
}

// breakAtSpaces never breaks at a hyphen, which would tear flags and job names apart.
func breakAtSpaces(line string, width int) []string {
	const hyphenStandIn = "\uE000" // one cell wide, and for private use
	wrapped := ansi.Wrap(strings.ReplaceAll(line, "-", hyphenStandIn), width, "")
	return strings.Split(strings.ReplaceAll(wrapped, hyphenStandIn, "-"), "\n")
}

// fold breaks one line of a log wherever the width ends.
func fold(line string, width int) []string {
	return strings.Split(ansi.Hardwrap(strings.ReplaceAll(line, "\t", "    "), max(2, width), true), "\n")
}

var styling = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// hang breaks lines that are printable and styled already, and indents what runs over.
// Each part has its own style, since the terminal may get it without its neighbours.
func hang(lines []string, width int) []string {
	var out []string
	for _, line := range lines {
		if ansi.StringWidth(line) <= width {
			out = append(out, line)
			continue
		}
		text := strings.TrimLeft(line, " ")
		margin, open := line[:min(len(line)-len(text), max(0, width/4))], ""
		for i, part := range breakAtSpaces(text, max(2, width-len(margin)-4)) {
			part = open + part
			if styles := styling.FindAllString(part, -1); len(styles) > 0 {
				open, part = styles[len(styles)-1], part+ansi.ResetStyle
			}
			out = append(out, margin+strings.Repeat(" ", 4*min(i, 1))+part)
		}
	}
	return out
}
