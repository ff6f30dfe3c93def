package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

type setOptions struct {
	offlineOptions
	from   string
	format report.Format
}

func newSetCmd(t *terminal) *cobra.Command {
	var o setOptions
	cmd := &cobra.Command{
		Use:   "set JOB NAME=VALUE...",
		Short: "Write a job's variables into the file that decides them",
		Long: `Write variables into the file that decides them for one job and target: the job's own
variable file, or its instance. The rest of the file stays as it is, and nothing is committed.

It changes nothing if the job would not load, or if another job or target would change too.`,
		Example: `  jobctl set web image=shop/web:1.5 --target staging
  jobctl set web image --from staging --target prod
  jobctl set web count=3 'zones=["a", "b"]'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("set needs a job and a variable, as in: jobctl set web image=shop/web:1.5")
			}
			return nil
		},
		ValidArgsFunction: func(c *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(given) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return o.completeJobs(c, given, prefix)
		},
		RunE: func(c *cobra.Command, args []string) error {
			result, err := o.set(c.Context(), spec.Assignment{Job: args[0], Vars: args[1:], From: o.from})
			if err != nil {
				result = report.Assignments{Errors: []diff.Problem{problemOf(err)}}
			}
			if err := t.printer(o.format).Assignments(result); err != nil {
				return err
			}
			return checkCode(report.Check{Errors: result.Errors})
		},
	}
	cmd.Flags().StringVar(&o.from, "from", "", "copy the values of the target `NAME`; give only the variables' names")
	addOutputFlag(cmd, &o.format, report.Text, report.JSON)
	addShowSecretsFlag(cmd, &o.showSecrets)
	o.source.register(cmd)
	o.connection.registerScope(cmd)
	return cmd
}

func (o *setOptions) set(ctx context.Context, a spec.Assignment) (result report.Assignments, err error) {
	if o.source.git.Repo != "" || o.source.git.Ref != "" {
		return result, errors.New("set edits a working tree; run it in a checkout, without --repo and --ref")
	}
	snapshot, err := o.source.open(ctx)
	if err != nil {
		return result, err
	}
	defer snapshot.Close()
	unlock, err := source.LockForEdit(ctx, snapshot)
	if err != nil {
		return result, err
	}
	defer unlock()
	edit, err := o.options(nil).Set(snapshot, a)
	if err != nil {
		return result, err
	}
	// The jobs tell which values are secret by where they are put.
	var jobs []*api.Job
	for _, s := range slices.Concat(edit.Before, edit.After) {
		jobs = append(jobs, s.Job)
	}
	secrets := redactorOf(&spec.Project{Sensitive: edit.Sensitive}, o.showSecrets).With(jobs...)
	var check report.Check
	if checkJobs(&check, edit.After, secrets); len(check.Errors) > 0 {
		return result, fmt.Errorf("nothing was changed, since Nomad would refuse %s", check.Errors[0].Message)
	}
	if err := source.Replace(snapshot, edit.Files); err != nil {
		return result, err
	}
	result = report.Assignments{Job: a.Job, Target: o.source.targetName(), Warnings: problemsOf(edit.Warnings, secrets)}
	for name := range edit.Files {
		if snapshot.Ignored(name, false) {
			result.Warnings = append(result.Warnings, diff.Problem{File: name, Message: "Git ignores this file, so a commit will not have it"})
		}
	}
	for _, v := range edit.Values {
		result.Values = append(result.Values, report.Assignment{
			Name: v.Name, File: v.File, Old: maskValue(secrets, jobs, v.Name, v.Old), New: maskValue(secrets, jobs, v.Name, v.New), Changed: v.Changed,
		})
	}
	return result, nil
}

// maskValue looks inside a string's quotes, where escapes would hide a secret from the redactor.
func maskValue(secrets *redact.Redactor, jobs []*api.Job, name, hcl string) string {
	mask := func(text string) string {
		if secrets.HeldAsSecret(text, jobs...) {
			return redact.Mask
		}
		return secrets.Value(name, text)
	}
	if text, err := strconv.Unquote(hcl); err == nil {
		return strconv.Quote(mask(text))
	}
	return mask(hcl)
}
