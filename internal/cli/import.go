package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cli/importer"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

type importOptions struct {
	projectFlags
	format  report.Format
	into    string
	objects objectImportFlags
}

func newImportCmd(t *terminal) *cobra.Command {
	var o importOptions
	cmd := &cobra.Command{
		Use:   "import [JOB...]",
		Short: "Write running jobs into the project",
		Long: `Write running jobs into the project, so that plan shows no change: as the jobspec that
was submitted where that still matches, and otherwise as generated HCL. Without names
it takes every job that is not stopped and not in the project yet, from the chosen
namespace or else from all. It overwrites no file and changes nothing in Nomad.

Without names it also writes the kinds of object that the manage block lists, and with
--objects those kinds. It adds what they need to the end of jobctl.hcl. Variables are
written only with --encrypt-to or --plain-variables.`,
		Example: `  jobctl import
  jobctl import web shop/api
  jobctl import --namespace shop --into jobs
  jobctl import --objects all --encrypt-to "$AGE_RECIPIENT"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(c *cobra.Command, names []string) error {
			imported, err := o.run(c.Context(), t, names)
			if err != nil {
				imported.Errors = append(imported.Errors, problemOf(err))
			}
			if err := t.printer(o.format).Import(imported); err != nil {
				return err
			}
			if err == nil && len(imported.Errors) > 0 {
				return exitError
			}
			return codeOf(err).err()
		},
	}
	cmd.Flags().StringVar(&o.into, "into", "", "write to this `DIR` of the project, not to its root")
	o.objects.register(cmd)
	addOutputFlag(cmd, &o.format, report.Text, report.JSON)
	o.register(cmd)
	return cmd
}

func (o *importOptions) run(ctx context.Context, t *terminal, names []string) (out report.Import, err error) {
	if o.source.git.Repo+o.source.git.Ref != "" {
		return out, errors.New("import writes to a working tree; leave out --repo and --ref")
	}
	if !filepath.IsLocal(cmp.Or(o.into, ".")) {
		return out, fmt.Errorf("--into %s is outside the project; give a relative path, and the project's folder with -C", o.into)
	}
	if _, err := o.objects.asked(); err != nil {
		return out, err
	}
	w, err := o.open(ctx, t)
	if err != nil {
		return out, err
	}
	defer w.close()
	if w.snapshot.Root == "" {
		return out, errors.New("import writes to a working tree, and this repository is bare")
	}
	keys, err := w.importable(ctx, names)
	if err != nil {
		return out, err
	}
	into := filepath.Join(cmp.Or(w.snapshot.Start, w.snapshot.Dir), o.into)
	client, project := nomad.New(w.client), w.source.Project
	for _, key := range keys {
		if file := fileOf(project, key); file != "" {
			out.Jobs = append(out.Jobs, report.Imported{Key: key, Files: []string{file}, From: report.FromProject})
			continue
		}
		job, result, err := renderLive(ctx, client, key, redactorOf(project, false))
		if err == nil {
			err = importer.Write(filepath.Join(w.snapshot.Root, into), result)
		}
		if errors.Is(err, nomad.ErrUnavailable) || ctx.Err() != nil {
			return out, cmp.Or(err, context.Cause(ctx))
		}
		if err != nil {
			problem := problemOf(err)
			problem.Namespace, problem.Job = key.Namespace, key.ID
			out.Errors = append(out.Errors, problem)
			continue
		}
		addImported(&out, key, job, into, result)
	}
	if err := o.importObjects(ctx, w, into, len(names) == 0, &out); err != nil {
		return out, err
	}
	out.Warnings = append(out.Warnings, o.unseen(ctx, out)...)
	return out, nil
}

// importable resolves the names or, without any, lists the jobs that are worth a file.
func (w *workspace) importable(ctx context.Context, names []string) ([]diff.Key, error) {
	if len(names) > 0 {
		return w.find(ctx, names)
	}
	scope := job.Scope{Region: w.scope.Region, Namespace: cmp.Or(w.scope.Namespace, nomad.AllNamespaces)}
	stubs, _, err := nomad.New(w.client).ListJobs(ctx, nomad.Selection{Scope: scope}, 0)
	var keys []diff.Key
	for _, stub := range stubs {
		if stub.ParentID == "" && !stub.Stop {
			keys = append(keys, diff.Key{Region: scope.Region, Namespace: stub.Namespace, ID: stub.ID})
		}
	}
	return keys, err
}

// fileOf returns the file that defines the job, even if it is broken, or "".
func fileOf(project *spec.Project, key diff.Key) string {
	for _, s := range slices.Concat(project.Specs, project.Others) {
		if s.ID == key.ID && s.Namespace == key.Namespace {
			return s.File
		}
	}
	for _, e := range project.Errors {
		if e.Job == key.ID {
			return e.File
		}
	}
	return ""
}

func renderLive(ctx context.Context, client *nomad.Client, key diff.Key, secrets *redact.Redactor) (*api.Job, importer.Result, error) {
	live, err := client.Job(ctx, job.Key(key))
	if err != nil || live == nil {
		return nil, importer.Result{}, cmp.Or(err, errors.New("it has left Nomad meanwhile"))
	}
	if state.Temporary(live) {
		return nil, importer.Result{}, errors.New("it is only a stage of a strictly paced rollout; finish that with `jobctl apply`, or unwind it with `jobctl abort`")
	}
	submission, err := client.Submission(ctx, job.Key(key), *live.Version)
	if err != nil {
		return nil, importer.Result{}, err
	}
	result, err := importer.Render(live, submission, secrets)
	return live, result, err
}

func addImported(out *report.Import, key diff.Key, job *api.Job, into string, result importer.Result) {
	imported := report.Imported{Key: key, From: report.FromJob}
	if result.FromSubmission {
		imported.From = report.FromSubmission
	}
	for _, file := range result.Files {
		imported.Files = append(imported.Files, filepath.ToSlash(filepath.Join(into, file.Path)))
	}
	if *job.Stop {
		result.Warnings = append(result.Warnings, "it is stopped, and apply will start it")
	}
	for _, message := range result.Warnings {
		out.Warnings = append(out.Warnings, diff.Problem{File: imported.Files[0], Message: message})
	}
	out.Jobs = append(out.Jobs, imported)
}

// unseen warns of new files that the project's own rules skip.
func (o *importOptions) unseen(ctx context.Context, imported report.Import) (warnings []diff.Problem) {
	project := o.localProject(ctx)
	const advice = "plan will not find this file; see include and exclude in jobctl.hcl, and what Git ignores, and move it"
	for _, j := range imported.Jobs {
		if fileOf(project, j.Key) == "" {
			warnings = append(warnings, diff.Problem{File: j.Files[0], Message: advice})
		}
	}
	managed := cmp.Or(loaded.Of(project).Objects, &object.Project{})
	for _, written := range imported.Objects {
		if listed, ok := managed.Files[written.File]; !ok {
			warnings = append(warnings, diff.Problem{File: written.File, Message: advice})
		} else if listed.Fault != nil {
			warnings = append(warnings, diff.Problem{File: written.File, Line: listed.Fault.Line, Message: listed.Fault.Message})
		}
	}
	return warnings
}
