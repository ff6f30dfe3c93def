package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
)

type planOptions struct {
	commonFlags
	detailed bool
}

func newPlanCmd(t *terminal) *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan [PATH...]",
		Short: "Show what apply would do",
		Long: `Show what apply would do to each job and why: the fields that change, what happens
to its allocations, and what it has to wait for. It writes nothing.`,
		Example: `  jobctl plan
  jobctl plan jobs/web.nomad.hcl --var image_tag=1.4.2
  jobctl plan --target prod --output markdown > plan.md
  jobctl plan --ref origin/main --detailed-exitcode`,
		RunE: func(c *cobra.Command, args []string) error {
			o.source.paths = args
			plan, err := o.plan(c.Context(), t)
			return showPlan(t.printer(o.format).Plan, plan, err, o.detailed)
		},
	}
	addDetailedFlag(cmd, &o.detailed)
	addPlanFlags(cmd, &o.options)
	o.register(cmd)
	o.source.registerNarrowing(cmd)
	o.completeJobFlag(cmd)
	return cmd
}

func (o *planOptions) plan(ctx context.Context, t *terminal) (*diff.Plan, error) {
	if err := checkPlanFlags(o.options); err != nil {
		return nil, err
	}
	ctx, cancel := within(ctx, time.Now(), o.timeout.limit())
	defer cancel()
	w, err := o.open(ctx, t)
	if err != nil {
		return nil, err
	}
	defer w.close()
	return w.plan(ctx, o.options)
}

const noJobspecs = "found no jobspecs; --verbose lists the files that were skipped, and -C names another folder"

func (w *workspace) plan(ctx context.Context, options diff.Options) (*diff.Plan, error) {
	plan, err := w.planner.Plan(ctx, w.source, options)
	if project := w.source.Project; err == nil && len(project.Specs)+len(project.Errors) == 0 {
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
