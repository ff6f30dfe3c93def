package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
)

type statusOptions struct {
	commonFlags
	detailed bool
}

func newStatusCmd(t *terminal) *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status [JOB...]",
		Short: "Show each job's health, and its drift against Git",
		Long: `Show how each job of the project runs and how it compares with Git, with the cause of
any trouble. Outside a project it shows every job in the cluster.`,
		Example: `  jobctl status
  jobctl status web shop/api
  jobctl status --detailed-exitcode    # a monitoring check: exit 2 if a job needs anything
  jobctl status --output json | jq -r '.jobs[] | select(.health == "failed").id'`,
		ValidArgsFunction: o.completeJobs,
		RunE: func(c *cobra.Command, names []string) error {
			status, err := o.status(c.Context(), t, names)
			if err := showPlan(t.printer(o.format).Status, status, err, false); err != nil {
				return err
			}
			return statusCode(status, o.detailed).err()
		},
	}
	addDetailedFlag(cmd, &o.detailed)
	o.register(cmd)
	o.source.registerNarrowing(cmd)
	o.completeJobFlag(cmd)
	return cmd
}

func (o *statusOptions) status(ctx context.Context, t *terminal, names []string) (*diff.Plan, error) {
	ctx, cancel := within(ctx, time.Now(), o.timeout.limit())
	defer cancel()
	w, keys, err := o.openJobs(ctx, t, names)
	if err != nil {
		return nil, err
	}
	defer w.close()
	o.options.Only = keys
	status, err := w.planner.Status(ctx, w.source, o.options)
	if err == nil && len(names) > 0 {
		excuseOthers(status, o.options.Only)
	}
	return status, err
}

// excuseOthers makes warnings of the errors that do not concern the named jobs.
func excuseOthers(status *diff.Plan, named []diff.Key) {
	status.Errors = slices.DeleteFunc(status.Errors, func(p diff.Problem) bool {
		other := !slices.ContainsFunc(named, func(k diff.Key) bool { return k.ID == p.Job })
		if other {
			status.Warnings = append(status.Warnings, p)
		}
		return other
	})
}
