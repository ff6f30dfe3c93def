package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/review"
	"github.com/jobctl/jobctl/rollout"
)

type applyOptions struct {
	commonFlags
	rollout rolloutFlags
	yes     bool
	// saved is what planFile holds.
	planFile string
	saved    *review.File
}

func newApplyCmd(t *terminal) *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply [PATH...]",
		Short: "Make the cluster match Git, and follow each rollout to its end",
		Long: `Plan, then carry the plan out and follow each rollout to its end. Exit 0 means that
the allocations were seen running. It asks first only when stdin is a terminal, and asks
again if a job changes before the answer. With --plan it does exactly what was saved, or nothing.

Interrupting it is safe: Nomad carries on, and the same command picks the rollout up.`,
		Example: `  jobctl apply
  jobctl apply --job 'web*' --promote
  jobctl apply --target prod --prune --yes
  jobctl apply --plan /tmp/prod.plan
  jobctl apply --repo https://git.example.com/ops/jobs.git --ref main`,
		RunE: func(c *cobra.Command, args []string) error {
			o.source.paths = args
			return o.run(c.Context(), t, c.Flags())
		},
	}
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not ask before acting")
	cmd.Flags().StringVar(&o.planFile, "plan", "", "apply the plan that plan --out saved to `FILE`, or nothing")
	o.rollout.register(cmd)
	addPlanFlags(cmd, &o.options)
	o.register(cmd)
	o.source.registerNarrowing(cmd)
	o.completeJobFlag(cmd)
	return cmd
}

func (o *applyOptions) run(ctx context.Context, t *terminal, flags *pflag.FlagSet) error {
	p := t.printer(o.format)
	if o.planFile != "" {
		contradictions, err := o.readSaved(flags)
		if err != nil {
			return refuse(p, "apply", err)
		}
		if len(contradictions) > 0 {
			return o.refuseSaved(p, contradictions, exitBlocked)
		}
	}
	if err := cmp.Or(checkPlanFlags(o.options), o.rollout.check(), checkFileFlag(flags, "plan")); err != nil {
		return refuse(p, "apply", err)
	}
	start := time.Now()
	opening, cancel := within(ctx, start, o.timeout.limit())
	defer cancel()
	w, err := o.open(opening, t)
	if err != nil {
		return refuse(p, "apply", err)
	}
	defer w.close()
	return o.apply(ctx, t, w, start)
}

// apply plans, asks and acts, in a run that began at start.
func (o *applyOptions) apply(ctx context.Context, t *terminal, w *workspace, start time.Time) error {
	p := t.printer(o.format)
	asks := !o.yes && o.saved == nil && isTerminal(t.In)
	reviewed := asks || o.saved != nil
	o.options.Quick, o.rollout.engine.Reviewed = !reviewed, reviewed
	o.options.Checks = true
	plan, err := o.showPlan(ctx, p, w, start)
	if err != nil {
		return err
	}
	if (slices.ContainsFunc(plan.Jobs, submits) || changesObjects(plan)) && plan.Commit != "" {
		if dirty, _ := w.snapshot.Dirty(); dirty {
			t.warn(diff.Problem{Message: "the working tree has changes that are not committed; what is applied is recorded under the last commit all the same"})
		}
	}
	if asks {
		if plan, err = o.approve(ctx, t, p, w, plan); err != nil {
			return err
		}
		start = time.Now()
	}

	ctx, cancel := within(ctx, start, o.timeout.limit(plan.Jobs...))
	defer cancel()
	run := report.Run{Command: "apply", Plan: plan}
	ctx = o.rollout.follow(ctx, t, p, w.planner, o.busy(plan), func(ctx context.Context, engine *rollout.Engine) {
		run.Results, err = engine.Apply(ctx, plan)
	})
	if err != nil {
		return refuse(p, "apply", err)
	}
	return finish(ctx, p, run, planCode(plan, false))
}

// showPlan makes the plan to apply, and shows it or why there is none.
func (o *applyOptions) showPlan(ctx context.Context, p *report.Printer, w *workspace, start time.Time) (*diff.Plan, error) {
	ctx, cancel := within(ctx, start, o.timeout.limit())
	defer cancel()
	if o.saved != nil {
		return o.savedPlan(ctx, p, w)
	}
	plan, err := w.plan(ctx, o.options)
	if err != nil {
		return nil, refuse(p, "apply", err)
	}
	return plan, p.Intent(plan)
}

// approve asks until the answer is to a plan that is still true, and returns that plan.
func (o *applyOptions) approve(ctx context.Context, t *terminal, p *report.Printer, w *workspace, shown *diff.Plan) (*diff.Plan, error) {
	for len(o.busy(shown)) > 0 || changesObjects(shown) {
		if yes, err := t.confirm(ctx, "Apply this plan?"); !yes {
			p.Say("Nothing was changed.")
			return nil, cmp.Or(codeOf(err), exitError)
		}
		planning, cancel := within(ctx, time.Now(), o.timeout.limit())
		plan, err := w.plan(planning, o.options)
		cancel()
		if err != nil {
			return nil, refuse(p, "apply", err)
		}
		differences := review.Of(shown).Differences(plan)
		if len(differences) == 0 {
			return plan, nil
		}
		for _, line := range describeDifferences(differences) {
			t.warn(diff.Problem{Message: line})
		}
		p.Say("Nothing was changed yet. This is the plan now:")
		if err := p.Intent(plan); err != nil {
			return nil, err
		}
		shown = plan
	}
	return shown, nil
}

func submits(j *diff.Job) bool { return j.Action == diff.Create || j.Action == diff.Update }

func (o *applyOptions) busy(plan *diff.Plan) []*diff.Job {
	return slices.DeleteFunc(slices.Clone(plan.Jobs), func(j *diff.Job) bool { return !o.acts(j) })
}

// acts reports whether applying may write to the job, or follows a rollout of it.
func (o *applyOptions) acts(j *diff.Job) bool {
	switch j.Action {
	case diff.Prune:
		return o.options.Prune
	case diff.None, diff.Hold:
		return slices.Contains([]diff.Health{diff.Rolling, diff.Running, diff.AwaitingPromotion, diff.Paused}, j.Health) || j.Health.Troubled()
	}
	return true
}
