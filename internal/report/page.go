package report

import (
	"bytes"
	"io"
	"strings"

	"github.com/jobctl/jobctl/internal/text/printable"
)

// A tone is the parameter of an SGR sequence. The terminal's own palette reads
// well on light and dark themes alike.
type tone string

const (
	plain  tone = ""
	bold   tone = "1"
	dim    tone = "2"
	red    tone = "31"
	green  tone = "32"
	yellow tone = "33"
	cyan   tone = "36"
)

// A span is text in one tone.
type span struct {
	tone tone
	text string
}

func text(s string) span { return span{plain, s} }

// A page gathers lines. It is the only way to a terminal, and makes each span printable.
type page struct {
	color bool
	// brief shortens the long values of a new job, which its file shows better.
	brief bool
	buf   bytes.Buffer
}

func (p *page) line(spans ...span) {
	begun := false
	for _, s := range spans {
		visible := disarm(printable.Line(s.text), begun)
		blank := strings.TrimSpace(visible) == ""
		begun = begun || !blank
		if p.color && s.tone != plain && !blank {
			visible = "\x1b[" + string(s.tone) + "m" + visible + "\x1b[0m"
		}
		p.buf.WriteString(visible)
	}
	p.buf.Truncate(len(bytes.TrimRight(p.buf.Bytes(), " ")))
	p.buf.WriteByte('\n')
}

// disarm breaks what a CI runner would take for a command in its log: "::" at
// the start of a line, and "##[" anywhere.
func disarm(s string, begun bool) string {
	if !begun && strings.HasPrefix(strings.TrimSpace(s), "::") {
		s = strings.Replace(s, "::", `:\:`, 1)
	}
	return strings.ReplaceAll(s, "##[", `##\[`)
}

// note writes "label: message", with the message's further lines under its first.
func (p *page) note(indent string, label span, message string) {
	label.text += ": "
	for _, l := range lines(message) {
		p.line(text(indent), label, text(l))
		label = text(strings.Repeat(" ", width(label.text)))
	}
}

// quote sets off lines that jobctl did not write, such as a log.
func (p *page) quote(indent, s string) {
	for _, l := range lines(s) {
		p.line(text(indent), span{dim, "│ "}, text(l))
	}
}

// gap separates paragraphs.
func (p *page) gap() {
	if p.buf.Len() > 0 && !bytes.HasSuffix(p.buf.Bytes(), []byte("\n\n")) {
		p.buf.WriteByte('\n')
	}
}

func (p *page) writeTo(w io.Writer) error {
	_, err := p.buf.WriteTo(w)
	return err
}

// lines splits text for display, with spaces for tabs.
func lines(s string) []string {
	s = strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(s)
	return strings.Split(strings.TrimRight(s, "\n"), "\n")
}
