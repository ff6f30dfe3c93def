package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/spec"
	"github.com/jobctl/jobctl/tui"
)

type watchOptions struct {
	projectFlags
	monitor tui.Options
	format  report.Format
	plain   bool
}

func newWatchCmd(t *terminal) *cobra.Command {
	var o watchOptions
	cmd := &cobra.Command{
		Use:   "watch [JOB...]",
		Short: "Monitor rollouts, and steer them with one key",
		Long: `Show every job of the cluster, trouble first, and keep that current. In a project it
also shows how each job compares with Git. Press ? for the keys; each action asks first.

Without a terminal it prints a line for each change.`,
		Example: `  jobctl watch
  jobctl watch web                 # open one job
  jobctl watch --job '*'           # only this project's jobs
  jobctl watch --read-only         # for a wall display
  jobctl watch --output json | jq -c 'select(.health == "failed")'`,
		ValidArgsFunction: o.completeJobs,
		RunE:              func(c *cobra.Command, names []string) error { return o.run(c.Context(), t, names) },
	}
	cmd.Flags().BoolVar(&o.monitor.ReadOnly, "read-only", false, "turn off the keys that change the cluster")
	cmd.Flags().BoolVar(&o.plain, "plain", false, "print a line for each change, also on a terminal")
	addPrometheusFlag(cmd, &o.monitor.Prometheus)
	addOutputFlag(cmd, &o.format, report.Text, report.JSON)
	addShowSecretsFlag(cmd, &o.monitor.Watch.ShowSecrets)
	o.register(cmd)
	o.source.registerNarrowing(cmd)
	o.completeJobFlag(cmd)
	return cmd
}

func (o *watchOptions) run(ctx context.Context, t *terminal, names []string) error {
	if err := checkPrometheus(o.monitor.Prometheus); err != nil {
		return err
	}
	w, keys, err := o.openJobs(ctx, t, names)
	if err != nil {
		return err
	}
	defer w.close()
	m := o.monitor
	m.Watch.Only = keys
	m.Source, m.Watch.All = w.source, len(o.source.jobs) == 0
	if w.source.Project != nil {
		m.Reload = o.reloader()
	}
	if o.source.git.Repo != "" {
		m.ReloadEvery = time.Minute
	}
	if o.plain || o.format != report.Text || !isTerminal(t.In) || !isTerminal(t.Out) || os.Getenv("TERM") == "dumb" {
		return watchLines(ctx, t.printer(o.format), w.planner, m)
	}
	// These would otherwise end the process with the terminal in raw mode.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	m.Input, m.Output, m.NoColor = t.In, t.Out, t.colorless()
	return tui.Run(ctx, w.client, m)
}

// reloader returns a function that reads the project as it is by then.
func (o *watchOptions) reloader() func(context.Context) (diff.Source, error) {
	cache := &spec.Cache{}
	return func(ctx context.Context) (diff.Source, error) {
		snapshot, err := o.source.open(ctx)
		if err != nil {
			return diff.Source{}, err
		}
		source, err := o.load(snapshot, cache)
		if err != nil {
			_ = snapshot.Close()
			return diff.Source{}, err
		}
		// A rollout may go on with this source long after the next has been loaded.
		runtime.AddCleanup(source.Project, func(s *git.Snapshot) { _ = s.Close() }, snapshot)
		return source, nil
	}
}
