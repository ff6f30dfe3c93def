package cli

import (
	"context"
	"io"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/spec"
)

// offlineOptions are those of a command that reads files and no cluster.
type offlineOptions struct {
	projectFlags
	showSecrets bool
}

func (o *offlineOptions) register(cmd *cobra.Command) {
	addShowSecretsFlag(cmd, &o.showSecrets)
	o.source.register(cmd)
	o.source.registerNarrowing(cmd)
	o.completeJobFlag(cmd)
	o.connection.registerScope(cmd)
}

// read returns the project, and a check that lists its jobs and what did not load.
func (o *offlineOptions) read(ctx context.Context, t *terminal, paths []string) (*spec.Project, report.Check, error) {
	o.source.paths = paths
	snapshot, err := o.source.open(ctx)
	if err != nil {
		return nil, report.Check{}, err
	}
	defer snapshot.Close()
	project, err := o.parse(snapshot, nil)
	if err != nil {
		return nil, report.Check{}, err
	}
	check, err := o.check(t, project)
	return project, check, err
}

func checkCode(check report.Check) error {
	if len(check.Errors) > 0 {
		return exitError
	}
	return nil
}

func newValidateCmd(t *terminal) *cobra.Command {
	var o offlineOptions
	var format report.Format
	cmd := &cobra.Command{
		Use:   "validate [PATH...]",
		Short: "Check the files, without a cluster",
		Long: `Check the jobspecs, their variables and jobctl.hcl, without a cluster. It refuses the
common mistakes that Nomad would refuse, such as a negative count or a bad cron expression.
What only a server can judge, such as a driver's name, shows in plan.

Without --target it checks every target.`,
		Example: `  jobctl validate
  jobctl validate --target prod
  jobctl validate --verbose    # also list the jobs, and the files that were skipped`,
		RunE: func(c *cobra.Command, paths []string) error {
			check := o.validate(c.Context(), t, paths)
			if err := t.printer(format).Check(check); err != nil {
				return err
			}
			return checkCode(check)
		},
	}
	addOutputFlag(cmd, &format, report.Text, report.JSON, report.Markdown)
	o.register(cmd)
	return cmd
}

func newRenderCmd(t *terminal) *cobra.Command {
	var o offlineOptions
	o.source.isolated = true
	format := report.JSON
	var asSource bool
	cmd := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Print each job as JSON, without a cluster",
		Long: `Print each job as "nomad job run -output" does: one JSON object after another, with
variables filled in. The jobs are printed as they are, secrets included.

With --source, print the HCL of each job instead: what a template gave, also if that does
not load. There, secrets are redacted unless --show-secrets is given.`,
		Example: `  jobctl render jobs/web.nomad.hcl
  jobctl render --target prod --job web | nomad job validate -json -
  jobctl render --source services/api.instance.hcl
  jobctl render | jq -r .Job.ID`,
		RunE: func(c *cobra.Command, paths []string) error {
			project, check, err := o.read(c.Context(), t, paths)
			if err != nil {
				return err
			}
			if asSource {
				err = writeSources(t.Out, project, redactorOf(project, o.showSecrets))
			} else {
				err = writeJobs(t.Out, project.Specs)
			}
			if err != nil {
				return err
			}
			t.printer(report.Text).Problems(check.Errors, check.Warnings)
			return checkCode(check)
		},
	}
	addChoice(cmd, &format, "output", "o", "form of the result", report.JSON)
	cmd.Flags().BoolVar(&asSource, "source", false, "print the HCL that a template gave, not JSON")
	cmd.MarkFlagsMutuallyExclusive("source", "output")
	o.register(cmd)
	return cmd
}

func writeJobs(w io.Writer, specs []*spec.Spec) error {
	for _, s := range specs {
		if err := report.WriteJSON(w, struct{ Job *api.Job }{s.Job}, "    "); err != nil {
			return err
		}
	}
	return nil
}
