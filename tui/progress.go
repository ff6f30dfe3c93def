package tui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/rollout"
)

// Progress draws a bar for each rollout under way at the foot of a terminal. It
// reads no input and leaves the terminal's mode alone, so ctrl+c stays a signal.
// It is safe for concurrent use.
type Progress struct {
	program *tea.Program
	done    chan struct{}
	out     io.Writer
}

// StartProgress begins to draw on terminal, which nothing else may write to
// until Stop.
func StartProgress(terminal io.Writer, color bool) *Progress {
	b := &board{theme: newTheme(color), size: size{80, 24}, now: time.Now}
	p := &Progress{out: terminal, done: make(chan struct{})}
	p.program = tea.NewProgram(b, tea.WithOutput(terminal), tea.WithInput(nil), tea.WithoutSignalHandler(), tea.WithoutBracketedPaste(), tea.WithFPS(30))
	go func() {
		defer close(p.done)
		_, _ = p.program.Run() // a rollout goes on without its picture
	}()
	return p
}

// Event moves the bar of the event's job. It suits rollout.Options.Events.
func (p *Progress) Event(e rollout.Event) { p.program.Send(e) }

// Write puts whole lines above the bars, where they stay in the scrollback.
func (p *Progress) Write(lines []byte) (int, error) {
	select {
	case <-p.done:
		return p.out.Write(lines)
	default:
	}
	if len(lines) > 0 {
		// A line that wraps would leave the end of a bar behind it, and an echoed ^C would indent it.
		p.program.Send(tea.Println("\r" + ansi.EraseScreenBelow + strings.TrimSuffix(string(lines), "\n"))())
	}
	return len(lines), nil
}

// Stop erases the bars.
func (p *Progress) Stop() {
	p.program.Send(stopped{})
	<-p.done
}

// A board is the model behind Progress.
type board struct {
	*theme
	size     size
	now      func() time.Time
	rows     []boardRow
	finished int
}

type boardRow struct {
	rollout.Event
	began time.Time
}

type stopped struct{}

const spin = 250 * time.Millisecond

func (b *board) Init() tea.Cmd { return tea.Every(spin, func(time.Time) tea.Msg { return tick{} }) }

func (b *board) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			b.size = size{msg.Width, msg.Height}
		}
	case rollout.Event:
		b.note(msg)
	case tick:
		return b, b.Init()
	case stopped:
		b.rows = nil
		return b, tea.Quit
	}
	return b, nil
}

func (b *board) note(e rollout.Event) {
	at := slices.IndexFunc(b.rows, func(r boardRow) bool { return r.Key == e.Key })
	switch {
	case e.Kind == rollout.Finished:
		if at >= 0 {
			b.rows, b.finished = slices.Delete(b.rows, at, at+1), b.finished+1
		}
	case at < 0:
		b.rows = append(b.rows, boardRow{e, e.Time})
	default:
		b.rows[at].Event = e
	}
}

func (b *board) View() string {
	if len(b.rows) == 0 {
		return ""
	}
	// Jobs that only wait give way to those that move.
	rows := slices.Clone(b.rows)
	slices.SortStableFunc(rows, func(x, y boardRow) int { return x.idleness() - y.idleness() })
	rows = rows[:min(len(rows), max(1, b.size.height/2))]
	names := table{{}}
	for _, r := range rows {
		names.grow(b.size.width/4, printable.Line(r.String()))
	}
	lines := []string{""}
	for _, r := range rows {
		lines = append(lines, b.line(r, names[0].width))
	}
	if hidden := len(b.rows) - len(rows); hidden > 0 || b.finished > 0 {
		lines = append(lines, b.faint.Render(fmt.Sprintf("  %d of %d jobs done", b.finished, b.finished+len(b.rows))))
	}
	// The terminal echoes ^C on the last line, which must not be one of the bars.
	return strings.Join(lines, "\n") + "\n"
}

func (r boardRow) idleness() int {
	if r.Kind == rollout.Waiting {
		return 1
	}
	return 0
}

func (b *board) line(r boardRow, names int) string {
	mark := b.busy.Render([]string{"◐", "◓", "◑", "◒"}[b.now().UnixNano()/int64(spin)%4])
	state := b.counts(r.Progress)
	switch {
	case r.Kind == rollout.Canaries:
		mark, state = b.waiting.Render(b.health(diff.AwaitingPromotion).symbol), printable.Line(r.Message)
	case r.Kind == rollout.Waiting:
		mark, state = b.faint.Render("·"), printable.Line(r.Message)
	case r.Kind == rollout.Verifying || r.Progress.Desired == 0:
		state = printable.Line(r.Message)
	}
	line := mark + " " + fit(b.bold.Render(printable.Line(r.String())), names) + "  " + b.bar(r.Progress, min(30, b.size.width/5)) +
		"  " + b.faint.Render(fit(brief(b.now().Sub(r.began)), 6)) + " " + state
	return strings.TrimRight(fit(line, b.size.width-1), " ")
}
