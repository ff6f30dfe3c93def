package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

// commonFlags are those of every command that reports on a cluster.
type commonFlags struct {
	projectFlags
	options diff.Options
	format  report.Format
	timeout timeoutFlag
}

func (f *commonFlags) register(cmd *cobra.Command) {
	addOutputFlag(cmd, &f.format, report.Text, report.JSON, report.Markdown)
	addShowSecretsFlag(cmd, &f.options.ShowSecrets)
	f.timeout.register(cmd)
	f.projectFlags.register(cmd)
}

func addOutputFlag(cmd *cobra.Command, format *report.Format, choices ...report.Format) {
	*format = report.Text
	addChoice(cmd, format, "output", "o", "form of the result", choices...)
}

func addShowSecretsFlag(cmd *cobra.Command, show *bool) {
	cmd.Flags().BoolVar(show, "show-secrets", false, "do not redact values that look secret")
}

func addDetailedFlag(cmd *cobra.Command, detailed *bool) {
	cmd.Flags().BoolVar(detailed, "detailed-exitcode", false, "exit 2 when there is something to do")
}

// addGateFlags adds the flags that say how a new version meets a running one.
func addGateFlags(cmd *cobra.Command, o *diff.Options) {
	f := cmd.Flags()
	f.BoolVar(&o.Supersede, "supersede", false, "end an unfinished rollout instead of waiting for it")
	f.BoolVar(&o.AllowMixed, "allow-mixed", false, "skip the gate, so that more than two versions may run")
	f.BoolVar(&o.AllowOlder, "allow-older", false, "let this commit overwrite a newer one")
	f.BoolVar(&o.Adopt, "adopt", false, "take over jobs that another project or target owns")
	addPacingFlag(cmd, o)
}

func addIgnoreFreezeFlag(cmd *cobra.Command, o *diff.Options) {
	cmd.Flags().BoolVar(&o.IgnoreFreeze, "ignore-freeze", false, "let changes through a freeze")
}

func addPacingFlag(cmd *cobra.Command, o *diff.Options) {
	addChoice(cmd, &o.Pacing, "pacing", "", "who paces system jobs; default: their setting", spec.PacingNative, spec.PacingStrict)
}

// addPlanFlags adds the flags that change what a plan decides. Call checkPlanFlags before using them.
func addPlanFlags(cmd *cobra.Command, o *diff.Options) {
	addGateFlags(cmd, o)
	addIgnoreFreezeFlag(cmd, o)
	f := cmd.Flags()
	f.BoolVar(&o.RetryFailed, "retry-failed", false, "try a held spec again")
	f.BoolVar(&o.Prune, "prune", false, "stop this project's jobs that were removed from Git")
	f.BoolVar(&o.Purge, "purge", false, "with --prune, also purge them")
	f.IntVar(&o.MaxPrune, "max-prune", diff.DefaultMaxPrune, "refuse to prune more than `N` jobs")
}

func checkPlanFlags(o diff.Options) error {
	switch {
	case o.Purge && !o.Prune:
		return errors.New("--purge removes the jobs that --prune stops; give both")
	case o.MaxPrune < 1:
		return errors.New("--max-prune must be at least 1; leave out --prune to prune nothing")
	}
	return nil
}

// rolloutFlags say how rollouts are followed and shown.
type rolloutFlags struct {
	engine rollout.Options
	plain  bool
}

func (r *rolloutFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolVar(&r.engine.Promote, "promote", false, "promote canaries once they are healthy")
	f.BoolVar(&r.engine.WaitPromotion, "wait-promotion", false, "wait for a person to promote them")
	f.IntVar(&r.engine.Parallel, "parallel", rollout.DefaultParallel, "let `N` rollouts replace allocations at a time")
	addPrometheusFlag(cmd, &r.engine.Prometheus)
	r.registerPlain(cmd)
}

func (r *rolloutFlags) registerPlain(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.plain, "plain", false, "print progress as lines, also on a terminal")
}

func (r *rolloutFlags) check() error {
	switch {
	case r.engine.Promote && r.engine.WaitPromotion:
		return errors.New("--promote promotes canaries and --wait-promotion leaves that to a person; keep one")
	case r.engine.Parallel < 1:
		return errors.New("--parallel must be at least 1")
	}
	return checkPrometheus(r.engine.Prometheus)
}

// A timeoutFlag is exact when given. Its default grows with strict pacing and verifications.
type timeoutFlag struct{ given *time.Duration }

func (t *timeoutFlag) register(cmd *cobra.Command) {
	cmd.Flags().Func("timeout", "give up after `DURATION`, undoing nothing; 0 never does (default 30m, plus strict pacing and verifying)", func(text string) error {
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			return errors.New("give a duration such as 90s, 10m or 1h30m")
		}
		t.given = &d
		return nil
	})
}

func (t *timeoutFlag) limit(jobs ...*diff.Job) time.Duration {
	if t.given != nil {
		return *t.given
	}
	limit := defaultTimeout
	for _, j := range jobs {
		limit += j.Duration
	}
	return limit
}
