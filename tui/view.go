package tui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// A view is one screen. It owns its state and its keys.
type view interface {
	// receive gets every message but keys, also while another view is on top.
	receive(tea.Msg) tea.Cmd
	// press reports whether the key was the view's.
	press(tea.KeyMsg) (tea.Cmd, bool)
	draw(size) []string
	// trail is the view's part of the way to it, for the header.
	trail() []string
	hints() []hint
}

// A feed is a view that reads from the cluster for as long as it is open.
type feed interface {
	start(context.Context) tea.Cmd
}

// A dialog is a view that takes only the lines it needs, and leaves the rest to the one below.
type dialog interface{ docks() }

// A hint names a key in the last line.
type hint struct{ key, does string }

// An env is what all views share.
type env struct {
	*theme
	cluster *cluster
	// send delivers a message from a command that yields many.
	send     func(tea.Msg)
	now      func() time.Time
	readOnly bool

	// A view sets next to open another, and leave to close itself.
	next  view
	leave bool
}

// A tick moves the clocks on screen.
type tick struct{}

func emit(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }
