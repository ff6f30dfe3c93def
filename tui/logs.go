package tui

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
)

// A logs view follows the stdout and stderr of one task, and steps through the job's others.
type logs struct {
	*env
	job    diff.Key
	detail *diff.Detail
	// first is the allocation to begin with, if any.
	first string
	err   error

	tasks []task
	at    int
	tails []*tail
	// only is the one tail on screen, counted from 1; 0 shows both.
	only int
	// outage says that Nomad was last heard to be away.
	outage bool

	ctx  context.Context
	stop context.CancelFunc
}

type task struct {
	placed
	name string
}

// written carries new lines of a log, or says that it has ended.
type written struct {
	to    *tail
	lines []string
	ended bool
	err   error
}

func newLogs(e *env, job diff.Key, detail *diff.Detail, first string) *logs {
	return &logs{env: e, job: job, detail: detail, first: first, stop: func() {}}
}

func (l *logs) trail() []string { return []string{l.job.String(), "logs"} }

func (l *logs) start(ctx context.Context) tea.Cmd {
	l.ctx = ctx
	if l.detail != nil {
		return l.begin()
	}
	return func() tea.Msg {
		d, err := l.cluster.inspect(ctx, l.job)
		return inspected{l, d, err}
	}
}

func (l *logs) begin() tea.Cmd {
	for _, a := range allocationsOf(l.detail) {
		for _, name := range a.Tasks {
			l.tasks = append(l.tasks, task{a, name})
		}
	}
	return l.choose(max(0, slices.IndexFunc(l.tasks, func(t task) bool { return t.ID == l.first })))
}

func (l *logs) choose(at int) tea.Cmd {
	if len(l.tasks) == 0 {
		return nil
	}
	l.stop()
	ctx, stop := context.WithCancel(l.ctx)
	l.stop, l.at = stop, (at+len(l.tasks))%len(l.tasks)
	l.tails = []*tail{{name: "stdout"}, {name: "stderr"}}
	chosen := l.tasks[l.at]
	read := func(to *tail, stderr bool) tea.Cmd {
		return func() tea.Msg {
			log := diff.Log{Allocation: chosen.ID, Task: chosen.name, Stderr: stderr}
			err := l.detail.FollowLog(ctx, log, func(lines []string) { l.send(written{to: to, lines: lines}) })
			return written{to: to, ended: true, err: err}
		}
	}
	return tea.Batch(read(l.tails[0], false), read(l.tails[1], true))
}

func (l *logs) receive(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case inspected:
		if msg.to != l {
			break
		}
		if l.detail, l.err = msg.detail, msg.err; l.err == nil {
			return l.begin()
		}
	case diff.Snapshot:
		over := l.outage && msg.Stale == nil
		if l.outage = msg.Stale != nil; over && l.detail == nil {
			return l.start(l.ctx)
		} else if over {
			return l.choose(l.at)
		}
	case written:
		if slices.Contains(l.tails, msg.to) {
			msg.to.add(msg.lines)
			msg.to.ended, msg.to.err = msg.ended, msg.err
		}
	}
	return nil
}

func (l *logs) shown() []*tail {
	if l.only == 0 || len(l.tails) == 0 {
		return l.tails
	}
	return l.tails[l.only-1 : l.only]
}

func (l *logs) press(key tea.KeyMsg) (tea.Cmd, bool) {
	switch name := key.String(); name {
	case "right", "n":
		return l.choose(l.at + 1), true
	case "left", "N":
		return l.choose(l.at - 1), true
	case "tab":
		l.only = (l.only + 1) % 3
		return nil, true
	default:
		moved := false
		for _, t := range l.shown() {
			moved = t.move(name)
		}
		return nil, moved
	}
}

func (l *logs) hints() []hint {
	hints := []hint{{"↑↓", "scroll"}, {"G", "follow"}, {"tab", []string{"stdout only", "stderr only", "both"}[l.only]}}
	if len(l.tasks) > 1 {
		hints = append(hints, hint{"←→", "other tasks"})
	}
	return append(hints, hint{"q", "quit"}, hint{"esc", "back"})
}

func (l *logs) draw(room size) []string {
	switch {
	case l.err != nil:
		return indent(wrap(l.bad, l.err.Error(), room.width-2))
	case l.detail == nil:
		return []string{l.faint.Render(" Reading…")}
	case l.detail.Job.Health == diff.Absent:
		return []string{" Nomad does not have " + printable.Line(l.job.String()) + ", so there is no log."}
	case l.detail.Job.Type == "periodic":
		return []string{" Nomad has no run of " + printable.Line(l.job.String()) + ", so there is no log."}
	case l.detail.Job.Type == "parameterized":
		return indent(wrap(l.plain, "Each run of "+l.job.String()+" is a job of its own. `nomad job status` lists them, and `jobctl watch` opens one by its ID.", room.width-2))
	case len(l.tasks) == 0:
		return []string{" " + printable.Line(l.job.String()) + " has no task that has started, so there is no log."}
	}
	t := l.tasks[l.at]
	about := l.dotted(l.bold.Render(printable.Line(l.job.String()+"/"+t.name)), shortID(t.ID)+" on "+printable.Line(t.Node), fmt.Sprint("version ", t.Version), l.role(t.Role).String())
	lines := []string{spread(" "+about, l.faint.Render(fmt.Sprintf("%d of %d ", l.at+1, len(l.tasks))), room.width)}
	shown := l.shown()
	for i, tail := range shown {
		lines = append(lines, tail.draw(l.theme, size{room.width, (room.height - len(lines)) / (len(shown) - i)})...)
	}
	return lines
}
