package cli

import (
	"time"

	"github.com/spf13/cobra"
)

func newHistoryCmd(t *terminal) *cobra.Command {
	var o commonFlags
	cmd := &cobra.Command{
		Use:   "history JOB",
		Short: "List a job's versions with commit, outcome and changes",
		Long: `List the versions of the job that Nomad keeps, newest first, each with its commit,
how its rollout ended, and what changed since the version before it.`,
		Example: `  jobctl history web
  jobctl history shop/web --output json`,
		Args:              needJobs(false),
		ValidArgsFunction: o.completeJobs,
		RunE: func(c *cobra.Command, names []string) error {
			ctx, cancel := within(c.Context(), time.Now(), o.timeout.limit())
			defer cancel()
			w, keys, err := o.openJobs(ctx, t, names)
			if err != nil {
				return err
			}
			defer w.close()
			history, err := w.planner.History(ctx, w.source, keys[0], o.options)
			if err != nil {
				return err
			}
			return t.printer(o.format).History(history)
		},
	}
	o.register(cmd)
	return cmd
}
