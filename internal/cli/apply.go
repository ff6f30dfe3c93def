package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/rollout"
)

type applyOptions struct {
	commonFlags
	rollout rolloutFlags
	yes     bool
}

func newApplyCmd(t *terminal) *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply [PATH...]",
		Short: "Make the cluster match Git, and follow each rollout to its end",
		Long: `Plan, then carry the plan out and follow each rollout to its end. Exit 0 means that
the allocations were seen running. It asks first only when stdin is a terminal.

Interrupting it is safe: Nomad carries on, and the same command picks the rollout up.`,
		Example: `  jobctl apply
  jobctl apply --job 'web*' --promote
  jobctl apply --target prod --prune --yes
  jobctl apply --repo https://git.example.com/ops/jobs.git --ref main`,
		RunE: func(c *cobra.Command, args []string) error {
			o.source.paths = args
			return o.run(c.Context(), t)
		},
	}
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not ask before acting")
	o.rollout.register(cmd)
	addPlanFlags(cmd, &o.options)
	o.register(cmd)
	o.source.registerNarrowing(cmd)
	o.completeJobFlag(cmd)
	return cmd
}

func (o *applyOptions) run(ctx context.Context, t *terminal) error {
	p := t.printer(o.format)
	if err := cmp.Or(checkPlanFlags(o.options), o.rollout.check()); err != nil {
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
	asks := !o.yes && isTerminal(t.In)
	o.options.Quick = !asks
	planning, cancel := within(ctx, start, o.timeout.limit())
	defer cancel()
	plan, err := w.plan(planning, o.options)
	if err != nil {
		return refuse(p, "apply", err)
	}
	if err := p.Intent(plan); err != nil {
		return err
	}
	busy := slices.DeleteFunc(slices.Clone(plan.Jobs), func(j *diff.Job) bool { return !o.acts(j) })
	if slices.ContainsFunc(busy, func(j *diff.Job) bool { return j.Action == diff.Create || j.Action == diff.Update }) && plan.Commit != "" {
		if dirty, _ := w.snapshot.Dirty(); dirty {
			t.warn(diff.Problem{Message: "the working tree has changes that are not committed; what is applied is recorded under the last commit all the same"})
		}
	}
	if asks && len(busy) > 0 {
		if yes, err := t.confirm(ctx, "Apply this plan?"); !yes {
			p.Say("Nothing was changed.")
			return cmp.Or(codeOf(err), exitError)
		}
		start = time.Now()
	}

	ctx, cancel = within(ctx, start, o.timeout.limit(plan.Jobs...))
	defer cancel()
	run := report.Run{Command: "apply", Plan: plan}
	ctx = o.rollout.follow(ctx, t, p, w.planner, busy, func(ctx context.Context, engine *rollout.Engine) {
		run.Results, err = engine.Apply(ctx, plan)
	})
	if err != nil {
		return refuse(p, "apply", err)
	}
	return finish(ctx, p, run, planCode(plan, false))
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
