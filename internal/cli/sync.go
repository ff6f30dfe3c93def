package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/internal/syncer"
	"github.com/jobctl/jobctl/internal/syncer/login"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

type syncOptions struct {
	commonFlags
	rollout rolloutFlags

	interval                      time.Duration
	once, dryRun                  bool
	listen, secretFile, notifyURL string
	notifyOn                      []policy.Alert
	loginMethod, loginJWTFile     string
}

func newSyncCmd(t *terminal) *cobra.Command {
	var o syncOptions
	cmd := &cobra.Command{
		Use:   "sync --repo URL",
		Short: "Apply every push, and keep the cluster healthy",
		Long: `Keep running: apply each push to a branch or tag, correct drift, heal jobs that lost
allocations, and tell people what needs them. Each job goes at its own pace.

Stopping it is safe, and so is running two. It ends on SIGTERM, with exit code 0.`,
		Example: `  jobctl sync --repo https://git.example.com/ops/jobs.git --ref main
  jobctl sync --repo git@git.example.com:ops/jobs.git --path prod --listen :8787 --prune
  jobctl sync --repo /srv/git/jobs.git --once --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return o.run(c.Context(), t) },
	}
	f := cmd.Flags()
	f.DurationVar(&o.interval, "interval", time.Minute, "poll Git every `DURATION`")
	f.BoolVar(&o.once, "once", false, "do one pass, and exit as apply does")
	f.BoolVar(&o.dryRun, "dry-run", false, "only report; write nothing to Nomad")
	f.StringVar(&o.listen, "listen", "", "serve /healthz, /readyz, /status, /metrics and /webhook on `ADDRESS`")
	f.StringVar(&o.secretFile, "webhook-secret-file", "", "`FILE` with the webhook's secret (or JOBCTL_WEBHOOK_SECRET)")
	f.StringVar(&o.notifyURL, "notify-url", "", "`URL` of a Slack or Mattermost incoming webhook (JOBCTL_NOTIFY_URL)")
	f.Func("notify-on", "also notify of `EVENTS`: deployed, drift_corrected, pruned; with commas, or repeated", o.addNotifyOn)
	f.StringVar(&o.loginMethod, "login-method", "", "log in to Nomad with the JWT auth method `NAME`")
	f.StringVar(&o.loginJWTFile, "login-jwt-file", "", "`FILE` with the workload identity to log in with")
	f.BoolVar(&o.rollout.engine.Promote, "promote", false, "promote canaries once they are healthy")
	f.IntVar(&o.rollout.engine.Parallel, "parallel", rollout.DefaultParallel, "roll out `N` jobs at a time")
	addPrometheusFlag(cmd, &o.rollout.engine.Prometheus)
	addPlanFlags(cmd, &o.options)
	addOutputFlag(cmd, &o.format, report.Text, report.JSON)
	o.timeout.register(cmd)
	o.projectFlags.register(cmd)
	o.source.registerNarrowing(cmd)
	return cmd
}

func (o *syncOptions) addNotifyOn(list string) error {
	for word := range strings.SplitSeq(list, ",") {
		alert := policy.Alert(strings.TrimSpace(word))
		if alert != policy.AlertDeployed && alert != policy.AlertDriftCorrected && alert != policy.AlertPruned {
			return errors.New("use deployed, drift_corrected or pruned; trouble is always told")
		}
		o.notifyOn = append(o.notifyOn, alert)
	}
	return nil
}

func (o *syncOptions) check() error {
	switch {
	case o.source.git.Repo == "" && o.source.git.Ref == "":
		return errors.New("sync follows commits, not a working tree; give --repo, or --ref for this repository")
	case o.interval < time.Second:
		return errors.New("--interval must be at least 1s")
	case o.once && o.listen != "":
		return errors.New("--once ends after one pass, so there is nothing to serve; leave out --listen")
	case o.options.RetryFailed && !o.once:
		return errors.New("--retry-failed would try a failed spec for ever; add --once, or run jobctl force JOB")
	case len(o.notifyOn) > 0 && o.notifyURL+os.Getenv("JOBCTL_NOTIFY_URL") == "":
		return errors.New("--notify-on needs a receiver; give --notify-url or set JOBCTL_NOTIFY_URL")
	case o.secretFile != "" && o.listen == "":
		return errors.New("--webhook-secret-file needs --listen")
	case (o.loginMethod == "") != (o.loginJWTFile == ""):
		return errors.New("--login-method and --login-jwt-file go together; give both")
	case o.loginMethod != "" && o.connection.token+o.connection.tokenFile != "":
		return errors.New("--login-method gets the ACL token; leave out --token and --token-file")
	}
	return cmp.Or(checkPlanFlags(o.options), o.rollout.check())
}

func (o *syncOptions) run(ctx context.Context, t *terminal) error {
	if err := o.check(); err != nil {
		return err
	}
	daemon, err := o.daemon(ctx, t)
	if err != nil {
		return err
	}
	if o.once {
		plan, results, err := syncer.Once(ctx, daemon)
		if err != nil {
			return err
		}
		return worst(planCode(plan, false), resultsCode(results)).err()
	}
	if o.listen != "" {
		if daemon.WebhookSecret, err = o.webhookSecret(); err != nil {
			return err
		}
		if daemon.Listener, err = net.Listen("tcp", o.listen); err != nil {
			return fmt.Errorf("--listen: %w; give a free address such as :8787", err)
		}
		defer daemon.Listener.Close()
	}
	go returnMemoryAtRest(ctx)
	return syncer.Run(ctx, daemon)
}

func (o *syncOptions) daemon(ctx context.Context, t *terminal) (syncer.Options, error) {
	cache := new(spec.Cache)
	client, err := o.client()
	if err != nil {
		return syncer.Options{}, err
	}
	daemon := syncer.Options{
		Git: o.source.gitOptions(), Nomad: client, Target: o.source.targetName(),
		Load: func(snapshot *git.Snapshot) (diff.Source, error) {
			source, err := o.load(snapshot, cache)
			if err == nil {
				err = (&workspace{source: source, client: client}).checkTargetChosen(ctx)
			}
			if err != nil {
				return source, errors.New(redact.New(nil).Text(err.Error()))
			}
			if o.rollout.engine.Promote && !o.once {
				promoteAll(source.Project)
			}
			return source, nil
		},
		Plan: o.options, Engine: o.rollout.engine, DryRun: o.dryRun, Interval: o.interval, Timeout: o.timeout.limit,
		NotifyURL: cmp.Or(o.notifyURL, os.Getenv("JOBCTL_NOTIFY_URL")), NotifyOn: o.notifyOn,
		Log: syncer.NewLogger(t.Err, false, t.verbose),
	}
	if o.format == report.JSON {
		daemon.Log = syncer.NewLogger(t.Out, true, t.verbose)
	}
	// Nomad gives these to every task.
	if id := os.Getenv("NOMAD_JOB_ID"); id != "" {
		daemon.Engine.Last = diff.Key{Region: os.Getenv("NOMAD_REGION"), Namespace: os.Getenv("NOMAD_NAMESPACE"), ID: id}
	}
	return daemon, nil
}

// promoteAll extends --promote to canaries whose spec a newer push has overtaken,
// which the engine does not count as the run's own.
func promoteAll(project *spec.Project) {
	for _, s := range project.Specs {
		if s.Settings.Canary == "" {
			s.Settings.Canary = spec.CanaryAuto
		}
	}
}

func (o *syncOptions) client() (*api.Client, error) {
	if o.loginMethod == "" {
		return o.connection.connect()
	}
	tokens, err := login.Tokens(o.connection.config(), o.loginMethod, o.loginJWTFile)
	if err != nil {
		return nil, err
	}
	return nomad.Connect(o.connection.config(), tokens)
}

// webhookSecret returns nil if there is none. A file is read again at each request.
func (o *syncOptions) webhookSecret() (func() (string, error), error) {
	if o.secretFile == "" {
		secret := strings.TrimSpace(os.Getenv("JOBCTL_WEBHOOK_SECRET"))
		if secret == "" {
			return nil, nil
		}
		return func() (string, error) { return secret, nil }, nil
	}
	read := func() (string, error) {
		data, err := source.ReadSmallFile(o.secretFile)
		if err != nil {
			return "", fmt.Errorf("--webhook-secret-file: %w", err)
		}
		if secret := strings.Trim(string(data), "\ufeff \t\r\n"); secret != "" {
			return secret, nil
		}
		return "", fmt.Errorf("--webhook-secret-file: %s is empty; write a random secret to it", o.secretFile)
	}
	_, err := read()
	return read, err
}
