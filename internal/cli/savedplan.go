package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/review"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/spec"
)

// checkFileFlag refuses an empty name, which an unset variable gives: the command would
// otherwise go ahead without its plan.
func checkFileFlag(flags *pflag.FlagSet, name string) error {
	if f := flags.Lookup(name); f.Changed && f.Value.String() == "" {
		return fmt.Errorf("--%s needs the name of a file", name)
	}
	return nil
}

func (w *workspace) serverIDs(ctx context.Context) ([]string, error) {
	ids, err := hidden.Of(w.planner).Cluster.Client.ServerIDs(ctx, w.scope.Region)
	if errors.Is(err, nomad.ErrForbidden) {
		err = errors.New(`a saved plan is bound to its cluster's servers, which the token may not list; add node { policy = "read" } to its policy`)
	}
	return ids, err
}

// save writes a plan to a file. What goes wrong is added to the plan, which is still shown.
func (w *workspace) save(ctx context.Context, plan *diff.Plan, name string) {
	if err := w.write(ctx, plan, name); err != nil {
		plan.Errors = append(plan.Errors, problemOf(fmt.Errorf("the plan is not saved to %s: %w", name, err)))
	} else if plan.Options.Prune && w.dirties(name) {
		plan.Warnings = append(plan.Warnings, diff.Problem{
			Message: name + " makes the checkout dirty, so applying it would refuse to prune; move it out, or have Git ignore it",
		})
	}
}

func (w *workspace) write(ctx context.Context, plan *diff.Plan, name string) error {
	if len(plan.Errors) > 0 {
		return errors.New("it has errors; fix them first")
	}
	if w.isProjectFile(name) {
		return errors.New("that is a jobspec, or named as HCL; give --out another name")
	}
	ids, err := w.serverIDs(ctx)
	if err != nil {
		return err
	}
	data, err := review.Encode(plan, ids)
	if err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o666)
}

// inCheckout returns a file's path in the working tree, or "".
func (w *workspace) inCheckout(name string) string {
	abs, _ := filepath.Abs(name)
	inside, err := filepath.Rel(w.snapshot.Root, abs)
	if err != nil || !filepath.IsLocal(inside) {
		return ""
	}
	return filepath.ToSlash(inside)
}

// isProjectFile catches `plan --out web.nomad.hcl`, where the name of the plan was forgotten.
func (w *workspace) isProjectFile(name string) bool {
	inside, project := w.inCheckout(name), w.source.Project
	declares := func(s *spec.Spec) bool { return s.File == inside }
	if _, listed := ptr.Value(loaded.Of(project).Objects).Files[inside]; listed {
		return true
	}
	return strings.EqualFold(filepath.Ext(name), ".hcl") || slices.ContainsFunc(slices.Concat(project.Specs, project.Others), declares)
}

func (w *workspace) dirties(name string) bool {
	inside := w.inCheckout(name)
	return inside != "" && !w.snapshot.Ignored(inside, false)
}

// readSaved reads the file of --plan and takes on its options. It returns the flags that
// were given with another value.
func (o *applyOptions) readSaved(flags *pflag.FlagSet) (contradictions []string, err error) {
	data, err := source.ReadSmallFile(o.planFile)
	if err != nil {
		return nil, fmt.Errorf("--plan: %w", err)
	}
	if o.saved, err = review.Decode(data); err != nil {
		return nil, fmt.Errorf("%s: %w", o.planFile, err)
	}
	given := map[string]string{}
	flags.Visit(func(f *pflag.Flag) { given[f.Name] = f.Value.String() })
	o.saved.Options.CopyTo(&o.options)
	flags.Visit(func(f *pflag.Flag) {
		if given[f.Name] != f.Value.String() {
			contradictions = append(contradictions, fmt.Sprintf("the plan was not made with --%s=%s", f.Name, given[f.Name]))
		}
	})
	return contradictions, nil
}

// savedPlan plans again, and returns that plan if it is the saved one or what is left of it.
func (o *applyOptions) savedPlan(ctx context.Context, p *report.Printer, w *workspace) (*diff.Plan, error) {
	ids, err := w.serverIDs(ctx)
	if err != nil {
		return nil, refuse(p, "apply", err)
	}
	reviewed, err := o.saved.Open(w.source, ids)
	if err != nil {
		return nil, refuse(p, "apply", fmt.Errorf("%s: %w", o.planFile, err))
	}
	plan, err := w.plan(ctx, o.options)
	if err != nil {
		return nil, refuse(p, "apply", err)
	}
	if len(plan.Errors) > 0 {
		p.Problems(plan.Errors, nil)
		return nil, o.refuseSaved(p, []string{"the project now has errors, which `jobctl plan` shows"}, exitError)
	}
	differences, err := reviewed.Unexplained(ctx, hidden.Of(w.planner).Cluster, plan)
	if err != nil {
		return nil, refuse(p, "apply", err)
	}
	if len(differences) > 0 {
		return nil, o.refuseSaved(p, describeDifferences(differences), exitBlocked)
	}
	return plan, p.Intent(plan)
}

// refuseSaved gives the reasons in one message, since a refusal is one document.
func (o *applyOptions) refuseSaved(p *report.Printer, reasons []string, code exitCode) error {
	message := o.planFile + " cannot be applied as it was made, so nothing was changed; plan again\n" + strings.Join(reasons, "\n")
	return reported(code, p.Refusal("apply", diff.Problem{Message: message}))
}

func describeDifferences(differences []review.Difference) (lines []string) {
	for _, d := range differences {
		lines = append(lines, d.String())
	}
	return lines
}
