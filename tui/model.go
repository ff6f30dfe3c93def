package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// A model routes messages to a stack of views, and draws the frame around the top one.
type model struct {
	*env
	ctx   context.Context
	size  size
	frame frame
	stack []layer
	// background runs as commands, since Bubble Tea restores the terminal when one of those panics.
	background []tea.Cmd
}

type layer struct {
	view
	cancel context.CancelFunc
}

func newModel(ctx context.Context, e *env, address string, first view) *model {
	return &model{env: e, ctx: ctx, size: size{80, 24}, frame: frame{env: e, address: address}, stack: []layer{{first, func() {}}}}
}

func (m *model) Init() tea.Cmd { return tea.Batch(append(m.background, nextTick())...) }

func nextTick() tea.Cmd { return tea.Every(time.Second, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return m, m.keys(msg)
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.size = size{msg.Width, msg.Height}
		}
		return m, nil
	case tick:
		return m, nextTick()
	}
	m.frame.receive(msg)
	var cmds []tea.Cmd
	for _, l := range m.stack {
		cmds = append(cmds, l.receive(msg))
	}
	return m, tea.Batch(append(cmds, m.navigate())...)
}

// keys splits up letters that were typed faster than they were read.
func (m *model) keys(msg tea.KeyMsg) tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste || msg.Alt {
		return m.press(msg)
	}
	var cmds []tea.Cmd
	for _, r := range msg.Runes {
		cmds = append(cmds, m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
	}
	return tea.Batch(cmds...)
}

func (m *model) press(key tea.KeyMsg) tea.Cmd {
	if key.Type == tea.KeyCtrlC {
		return tea.Quit
	}
	m.frame.pressed()
	if cmd, ok := m.top().press(key); ok {
		return tea.Batch(cmd, m.navigate())
	}
	switch key.String() {
	case "q":
		return tea.Quit
	case "ctrl+z":
		return tea.Suspend
	case "esc":
		m.pop()
	case "?":
		return m.open(newHelp(m.env))
	}
	return nil
}

func (m *model) top() view { return m.stack[len(m.stack)-1].view }

// navigate does what the views asked for, before the next key can reach the wrong one.
func (m *model) navigate() tea.Cmd {
	next, leave := m.next, m.leave
	m.next, m.leave = nil, false
	if leave {
		m.pop()
	}
	if next == nil {
		return nil
	}
	return m.open(next)
}

func (m *model) open(v view) tea.Cmd {
	ctx, cancel := context.WithCancel(m.ctx)
	m.stack = append(m.stack, layer{v, cancel})
	if f, ok := v.(feed); ok {
		return f.start(ctx)
	}
	return nil
}

func (m *model) pop() {
	if last := len(m.stack) - 1; last > 0 {
		m.stack[last].cancel()
		m.stack = slices.Delete(m.stack, last, last+1)
	}
}

func (m *model) View() string {
	var titles []string
	for _, l := range m.stack[1:] {
		titles = append(titles, l.trail()...)
	}
	titles = slices.Compact(slices.DeleteFunc(titles, func(title string) bool { return title == "" }))
	above, below := m.frame.above(titles, m.size.width), m.frame.below(m.top().hints(), m.size.width)
	room := size{m.size.width, max(1, m.size.height-len(above)-len(below))}
	lines := fill(slices.Concat(above, m.body(len(m.stack)-1, room), below), m.size.height)
	for i, line := range lines {
		lines[i] = strings.TrimRight(fit(line, m.size.width), " ")
	}
	return strings.Join(lines, "\n")
}

func (m *model) body(depth int, room size) []string {
	v := m.stack[depth].view
	own := v.draw(room)
	if _, ok := v.(dialog); !ok {
		return fill(own, room.height)
	}
	if left := room.height - len(own); left > 0 {
		own = append(m.body(depth-1, size{room.width, left}), own...)
	}
	return fill(own, room.height)
}
