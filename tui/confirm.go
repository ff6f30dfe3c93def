package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/rollout"
)

// A confirmation says what a command will do to the job that was on screen, and waits for y.
type confirmation struct {
	*env
	command  rollout.Command
	seen     *diff.Job
	proposal *proposal
	// refusal says why y does nothing.
	refusal string
	// shown keeps a y that was typed ahead from confirming what nobody has seen.
	shown  bool
	scroll scroller
}

// A proposal is a command that is ready to run.
type proposal struct {
	diagnosis       string
	steps, warnings []string
	// changes are lines to show as they are.
	changes []string
	// run is nil if there is nothing to do; the diagnosis says why.
	run func() rollout.Result
}

type proposed struct {
	to       *confirmation
	proposal proposal
	err      error
}

var errMoved = errors.New("the job has changed since it was on screen, so nothing was done; look at it again")

func newConfirmation(e *env, command rollout.Command, seen *diff.Job) *confirmation {
	return &confirmation{env: e, command: command, seen: seen}
}

func (c *confirmation) docks()          {}
func (c *confirmation) trail() []string { return nil }

func (c *confirmation) start(ctx context.Context) tea.Cmd {
	return func() tea.Msg {
		p, err := c.cluster.propose(ctx, c.command, c.seen)
		return proposed{c, p, err}
	}
}

func (c *confirmation) receive(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case proposed:
		if msg.to == c && msg.err != nil {
			c.refusal = msg.err.Error()
		} else if msg.to == c {
			c.proposal = &msg.proposal
		}
	case diff.Snapshot:
		at := slices.IndexFunc(msg.Status.Jobs, func(j *diff.Job) bool { return j.Key == c.seen.Key })
		if at < 0 || msg.Status.Jobs[at].Index > c.seen.Index {
			c.refusal = errMoved.Error()
		}
	}
	return nil
}

func (c *confirmation) ready() bool {
	return c.refusal == "" && c.proposal != nil && c.proposal.run != nil
}

func (c *confirmation) press(key tea.KeyMsg) (tea.Cmd, bool) {
	switch name := key.String(); {
	case c.scroll.move(name):
	case name == "y" && c.ready() && c.shown:
		c.leave = true
		return func() tea.Msg { return noticeOf(c.cluster.carryOut(c.command, c.proposal)) }, true
	case name == "n", name == "esc", name == "q", name == "enter" && !c.ready():
		c.leave = true
	}
	return nil, true
}

func noticeOf(r rollout.Result) notice {
	if r.Held {
		return notice{text: fmt.Sprintf("%s: held: %s", r.Key, r.Reason)}
	}
	return notice{text: fmt.Sprintf("%s: %s: %s", r.Key, report.Spoken(r.Outcome), r.Reason), bad: !policy.Succeeded(r.Outcome)}
}

func (c *confirmation) hints() []hint {
	if !c.ready() {
		return []hint{{"esc", "close"}}
	}
	if c.scroll.rows > c.scroll.page {
		return []hint{{"y", c.verb()}, {"↑↓", "read on"}, {"n", "cancel"}}
	}
	return []hint{{"y", c.verb()}, {"n", "cancel"}}
}

func (c *confirmation) verb() string {
	return strings.Replace(string(c.command), "rollback", "roll back", 1)
}

func (c *confirmation) draw(room size) []string {
	c.shown = c.ready()
	border, name := c.warn, c.verb()+" "+printable.Line(c.seen.String())
	if c.ready() {
		name += "?"
	} else if c.refusal != "" {
		border = c.bad
	}
	var version, deployment string
	if c.seen.Index > 0 {
		version = fmt.Sprint("version ", c.seen.Version)
	}
	if c.seen.Deployment != "" {
		deployment = "deployment " + shortID(c.seen.Deployment)
	}
	text := c.text(room.width - 4)
	lines := c.scroll.window(text, room.height-3)
	if more := len(text) - c.scroll.top - len(lines); more > 0 {
		lines = append(slices.Clip(lines), c.faint.Render("↓ "+words.Count(more, "more line", "more lines")))
	}
	return c.box(border, c.dotted(c.bold.Render(strings.ToUpper(name[:1])+name[1:]), version, deployment), lines, room.width)
}

func (c *confirmation) text(width int) []string {
	switch {
	case c.refusal != "":
		return wrap(c.bad, c.refusal, width)
	case c.proposal == nil:
		return []string{c.faint.Render("Looking at the job…")}
	}
	lines := wrap(c.plain, c.proposal.diagnosis, width)
	for i, step := range c.proposal.steps {
		if i == 0 && len(lines) > 0 {
			lines = append(lines, "")
		}
		label := fmt.Sprintf("%2d. ", i+1)
		for _, line := range wrap(c.bold, step, width-len(label)) {
			lines, label = append(lines, label+line), "    "
		}
	}
	for _, warning := range c.proposal.warnings {
		lines = append(lines, wrap(c.warn, "warning: "+warning, width)...)
	}
	return append(lines, hang(c.proposal.changes, width)...)
}
