package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/source/reload"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/rollout"
)

// Options configure the monitor. The zero value shows every job of the cluster, in colour.
type Options struct {
	// Source adds how each job compares with Git, and lets jobs be applied.
	Source diff.Source
	// Reload, if set, loads the source again: before a diff or an apply, and
	// every ReloadEvery or, if it is slow, less often. The default is 2 s.
	Reload      func(context.Context) (diff.Source, error)
	ReloadEvery time.Duration
	// Watch says which jobs are shown, and how they are judged and acted on.
	// If Only names one job, the monitor opens it.
	Watch diff.WatchOptions
	// Prometheus answers the queries of verify blocks, for the jobs that the monitor applies.
	Prometheus rollout.Prometheus
	// ReadOnly turns off the keys that change the cluster.
	ReadOnly bool
	NoColor  bool
	// Input and Output are the terminal; the default is stdin and stdout.
	Input  io.Reader
	Output io.Writer
}

// frameRate weighs the delay of a key against the cost of idling, which is mostly these wake-ups.
const frameRate = 40

// Run shows the monitor until the user quits or ctx ends, and restores the
// terminal. Signals are the caller's to turn into the end of ctx.
func Run(ctx context.Context, client *api.Client, o Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	output := cmp.Or[io.Writer](o.Output, os.Stdout)
	e := &env{theme: newTheme(!o.NoColor), now: time.Now, readOnly: o.ReadOnly}
	options := []tea.ProgramOption{tea.WithAltScreen(), tea.WithoutSignalHandler(), tea.WithOutput(output), tea.WithFPS(frameRate)}
	if o.Input != nil {
		options = append(options, tea.WithInput(o.Input))
	}
	m := newModel(ctx, e, nomad.New(client).Address(), newOverview(e, len(o.Watch.Only) == 1))
	program := tea.NewProgram(m, options...)
	e.send = program.Send
	e.cluster, m.background = connect(ctx, client, o, program.Send)
	context.AfterFunc(ctx, program.Quit)

	_, err := program.Run()
	stop()
	for _, line := range e.cluster.drain() {
		_, failed := fmt.Fprintln(output, printable.Line(line))
		err = errors.Join(err, failed)
	}
	return err
}

// connect returns the way to the cluster, and the commands that feed the monitor until ctx ends.
func connect(ctx context.Context, client *api.Client, o Options, send func(tea.Msg)) (*cluster, []tea.Cmd) {
	planner := diff.NewPlanner(client)
	watcher := planner.Watch(ctx, o.Source, o.Watch)
	watch := func() tea.Msg {
		for snapshot := range watcher.Snapshots() {
			send(snapshot)
		}
		return nil
	}
	src := reload.New(o.Source, o.Reload, watcher.SetSource)
	poll := func() tea.Msg {
		src.Poll(ctx, o.ReloadEvery, func(err error) { send(notice{text: err.Error(), bad: true}) })
		return nil
	}

	options := o.Watch.Options
	options.Only = nil
	engine := rollout.For(planner, rollout.Options{Prometheus: o.Prometheus, Events: func(e rollout.Event) { send(e) }})
	return &cluster{ctx: ctx, planner: planner, engine: engine, options: options, source: src, color: !o.NoColor}, []tea.Cmd{watch, poll}
}
