package tui

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/jobctl/jobctl/diff"
)

// A page is a text to scroll through.
type page struct {
	*env
	job, name string
	// load reads the text in the background; without it, lay makes it at once.
	load func(context.Context) ([]string, error)
	lay  func(width int) []string

	lines  []string
	width  int
	scroll scroller
}

type loaded struct {
	to    *page
	lines []string
	err   error
}

func newPage(e *env, job diff.Key, name string, load func(context.Context) ([]string, error)) *page {
	return &page{env: e, job: job.String(), name: name, load: load, lay: func(int) []string { return []string{e.faint.Render("Reading…")} }}
}

func newProblems(e *env, status *diff.Plan) *page {
	return &page{env: e, name: "errors and warnings", lay: func(width int) (lines []string) {
		for i, p := range append(status.Errors[:len(status.Errors):len(status.Errors)], status.Warnings...) {
			style, text := e.bad, "error: "
			if i >= len(status.Errors) {
				style, text = e.warn, "warning: "
			}
			lines = append(append(lines, wrap(style, text+place(p)+p.Message, width)...), wrap(e.faint, p.Excerpt, width)...)
		}
		return lines
	}}
}

func place(p diff.Problem) string {
	switch {
	case p.File != "" && p.Line > 0:
		return fmt.Sprintf("%s:%d: ", p.File, p.Line)
	case p.File != "":
		return p.File + ": "
	case p.Job != "":
		return diff.Key{Namespace: p.Namespace, ID: p.Job}.String() + ": "
	}
	return ""
}

func (p *page) trail() []string { return []string{p.job, p.name} }

func (p *page) start(ctx context.Context) tea.Cmd {
	if p.load == nil {
		return nil
	}
	return func() tea.Msg {
		lines, err := p.load(ctx)
		return loaded{p, lines, err}
	}
}

func (p *page) receive(msg tea.Msg) tea.Cmd {
	if msg, ok := msg.(loaded); ok && msg.to == p {
		p.width, p.lay = 0, func(width int) []string {
			if msg.err != nil {
				return wrap(p.bad, msg.err.Error(), width)
			}
			return hang(msg.lines, width)
		}
	}
	return nil
}

func (p *page) press(key tea.KeyMsg) (tea.Cmd, bool) {
	if p.name == helpTitle && key.String() == "?" {
		p.leave = true
		return nil, true
	}
	return nil, p.scroll.move(key.String())
}

func (p *page) hints() []hint {
	if p.scroll.rows > p.scroll.page {
		return []hint{{"↑↓", "scroll"}, {"g G", "top, end"}, {"q", "quit"}, {"esc", "back"}}
	}
	return []hint{{"q", "quit"}, {"esc", "back"}}
}

func (p *page) draw(room size) []string {
	if p.width != room.width {
		p.width, p.lines = room.width, indent(p.lay(room.width-2))
	}
	lines := p.scroll.window(p.lines, room.height-1)
	position := ""
	if len(lines) < len(p.lines) {
		position = fmt.Sprintf("lines %d–%d of %d", p.scroll.top+1, p.scroll.top+len(lines), len(p.lines))
	}
	return append([]string{p.rule(position, room.width)}, lines...)
}
