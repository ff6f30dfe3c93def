package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/logs"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/report"
)

type logsOptions struct {
	projectFlags
	format                      report.Format
	timeout                     timeoutFlag
	task                        string
	tail                        int
	follow, stderr, showSecrets bool
}

func newLogsCmd(t *terminal) *cobra.Command {
	var o logsOptions
	cmd := &cobra.Command{
		Use:   "logs JOB",
		Short: "Show the recent lines of all of a job's allocations",
		Long: `Show the last lines of stdout and stderr of every task, each marked with its allocation,
node, version, task and stream. For a job that has crashed or ended, and for a periodic or
parameterized one, it shows the last run. Secrets are redacted.`,
		Example: `  jobctl logs web
  jobctl logs web --follow              # also the allocations that a rollout starts
  jobctl logs shop/api --task app --stderr --tail 100`,
		Args:              needJobs(false),
		ValidArgsFunction: o.completeJobs,
		RunE:              func(c *cobra.Command, names []string) error { return o.run(c.Context(), t, names) },
	}
	f := cmd.Flags()
	f.BoolVarP(&o.follow, "follow", "f", false, "go on with new lines, until interrupted")
	f.StringVar(&o.task, "task", "", "only the task `NAME`")
	f.BoolVar(&o.stderr, "stderr", false, "only stderr")
	f.IntVar(&o.tail, "tail", 20, "show the last `N` lines of each log")
	addOutputFlag(cmd, &o.format, report.Text, report.JSON)
	addShowSecretsFlag(cmd, &o.showSecrets)
	o.timeout.register(cmd)
	o.register(cmd)
	return cmd
}

func (o *logsOptions) run(ctx context.Context, t *terminal, names []string) error {
	if o.tail < 0 || o.tail > logs.MostLines {
		return fmt.Errorf("--tail must be from 0 to %d; `nomad alloc logs` shows a whole log", logs.MostLines)
	}
	if o.follow && o.timeout.given == nil {
		o.timeout.given = new(time.Duration)
	}
	ctx, cancel := within(ctx, time.Now(), o.timeout.limit())
	defer cancel()
	w, keys, err := o.openJobs(ctx, t, names)
	if err != nil {
		return err
	}
	defer w.close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	p := t.printer(o.format)
	reader := &logs.Reader{
		Client: hidden.Of(w.planner).Cluster.Client, Key: job.Key(keys[0]), Task: o.task, Last: o.tail,
		Streams: []nomad.Stream{nomad.Stdout, nomad.Stderr},
		Warn:    func(message string) { t.warn(diff.Problem{Message: message}) },
		Lines: func(s logs.Source, lines []string) {
			if err := p.LogLines(s, lines); err != nil {
				fail(err)
			}
		},
	}
	if o.stderr {
		reader.Streams = []nomad.Stream{nomad.Stderr}
	}
	if !o.showSecrets {
		reader.Secrets = hidden.Of(w.planner).Goals(w.source, diff.Options{}).Secrets()
	}
	if !o.follow {
		return errors.Join(reader.Recent(ctx), writeFailure(ctx))
	}
	// Following has no other end.
	if err := reader.Follow(ctx); codeOf(err) != exitBlocked {
		return err
	}
	return nil
}

// writeFailure returns why the output has ended ctx, if it has.
func writeFailure(ctx context.Context) error {
	if err := context.Cause(ctx); codeOf(err) == exitError {
		return err
	}
	return nil
}
