package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jobctl/jobctl/diff"
)

type planOptions struct {
	commonFlags
	detailed bool
	out      string
}

func newPlanCmd(t *terminal) *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan [PATH...]",
		Short: "Show what apply would do",
		Long: `Show what apply would do to each job and why: the fields that change, what happens
to its allocations, and what it has to wait for. It changes nothing in Nomad.`,
		Example: `  jobctl plan
  jobctl plan jobs/web.nomad.hcl --var image_tag=1.4.2
  jobctl plan --target prod --output markdown > plan.md
  jobctl plan --prune --out /tmp/prod.plan
  jobctl plan --ref origin/main --detailed-exitcode`,
		RunE: func(c *cobra.Command, args []string) error {
			o.source.paths = args
			plan, err := o.plan(c.Context(), t, c.Flags())
			return showPlan(t.printer(o.format).Plan, plan, err, o.detailed)
		},
	}
	cmd.Flags().StringVar(&o.out, "out", "", "also save the plan to `FILE`, for apply --plan")
	addDetailedFlag(cmd, &o.detailed)
	addPlanFlags(cmd, &o.options)
	o.register(cmd)
	o.source.registerNarrowing(cmd)
	o.completeJobFlag(cmd)
	return cmd
}

func (o *planOptions) plan(ctx context.Context, t *terminal, flags *pflag.FlagSet) (*diff.Plan, error) {
	if err := cmp.Or(checkPlanFlags(o.options), checkFileFlag(flags, "out")); err != nil {
		return nil, err
	}
	ctx, cancel := within(ctx, time.Now(), o.timeout.limit())
	defer cancel()
	w, err := o.open(ctx, t)
	if err != nil {
		return nil, err
	}
	defer w.close()
	plan, err := w.plan(ctx, o.options)
	if err == nil && o.out != "" {
		w.save(ctx, plan, o.out)
	}
	return plan, err
}

const noJobspecs = "found no jobspecs; --verbose lists the files that were skipped, and -C names another folder"

func (w *workspace) plan(ctx context.Context, options diff.Options) (*diff.Plan, error) {
	plan, err := w.planner.Plan(ctx, w.source, options)
	if err == nil && isEmpty(w.source.Project) {
		plan.Warnings = append(plan.Warnings, diff.Problem{Message: noJobspecs})
	}
	return plan, err
}

// showPlan shows a plan or a status. The error that left none is shown as one
// too, so that a reader of JSON or Markdown always gets a document.
func showPlan(show func(*diff.Plan) error, plan *diff.Plan, err error, detailed bool) error {
	if err != nil {
		return reported(err, show(&diff.Plan{Errors: []diff.Problem{problemOf(err)}}))
	}
	if err := show(plan); err != nil {
		return err
	}
	return planCode(plan, detailed).err()
}
