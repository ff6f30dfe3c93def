package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/spec"
)

// A targetCheck is what validate found for one target, or for none.
type targetCheck struct {
	report.Check
	target string
	// project is nil if it did not load, and err then says why.
	project *spec.Project
	err     error
}

// validate checks the chosen target or, if none is chosen, every target.
func (o *offlineOptions) validate(ctx context.Context, t *terminal, paths []string) report.Check {
	o.source.paths = paths
	snapshot, err := o.source.open(ctx)
	if err != nil {
		return report.Check{Errors: []diff.Problem{problemOf(err)}}
	}
	defer snapshot.Close()
	first := o.validateTarget(t, snapshot)
	project := first.project
	if project == nil {
		// What the user named may be in some targets only.
		project, _ = spec.Load(snapshot.FS, spec.Options{Dir: snapshot.Dir, Ignored: snapshot.Ignored})
	}
	if o.source.targetName() != "" || project == nil || len(project.Targets) == 0 {
		return first.Check
	}
	var checks []targetCheck
	var names []string
	quiet := &terminal{Streams: t.Streams}
	for _, target := range project.Targets {
		one := *o
		one.source.target = target.Name
		checks, names = append(checks, one.validateTarget(quiet, snapshot)), append(names, target.Name)
	}
	if !project.NeedsTarget {
		checks = slices.Insert(checks, 0, first)
	}
	// A path, a job or a variable that the user named need not be in every target.
	if slices.ContainsFunc(checks, func(c targetCheck) bool { return c.err == nil }) {
		checks = slices.DeleteFunc(checks, func(c targetCheck) bool { return c.err != nil && problemOf(c.err).File == "" })
	}
	all := mergeChecks(checks)
	all.Targets = names
	return all
}

func (o *offlineOptions) validateTarget(t *terminal, snapshot *git.Snapshot) targetCheck {
	c := targetCheck{target: o.source.targetName()}
	if c.project, c.err = o.parse(snapshot, nil); c.err == nil {
		c.Check, c.err = o.check(t, c.project)
	}
	if c.err != nil {
		c.Errors = []diff.Problem{problemOf(c.err)}
		return c
	}
	checkJobs(&c.Check, c.project.Specs, redactorOf(c.project, o.showSecrets))
	return c
}

// mergeChecks lists each job and problem once. A job is valid if it is so in every target.
func mergeChecks(checks []targetCheck) (all report.Check) {
	all.Errors = mergeProblems(checks, func(c targetCheck) []diff.Problem { return c.Errors })
	all.Warnings = mergeProblems(checks, func(c targetCheck) []diff.Problem { return c.Warnings })
	all.Objects = mergeObjects(checks, all.Errors)
	type identity struct{ file, id string }
	skip := map[identity]bool{}
	for _, e := range all.Errors {
		skip[identity{e.File, e.Job}], skip[identity{"", e.Job}] = true, e.Job != ""
	}
	for _, c := range checks {
		for _, j := range c.Jobs {
			if !skip[identity{j.File, j.ID}] && !skip[identity{"", j.ID}] {
				all.Jobs = append(all.Jobs, j)
			}
			skip[identity{j.File, j.ID}] = true
		}
	}
	return all
}

// mergeProblems names the targets of a problem that not all of them have.
func mergeProblems(checks []targetCheck, of func(targetCheck) []diff.Problem) (merged []diff.Problem) {
	where := map[diff.Problem][]string{}
	placeless := func(p diff.Problem) diff.Problem {
		p.Namespace = ""
		return p
	}
	for _, c := range checks {
		label := fmt.Sprintf("target %q", c.target)
		if c.target == "" {
			label = "no target"
		}
		for _, p := range of(c) {
			if where[placeless(p)] == nil {
				merged = append(merged, p)
			}
			where[placeless(p)] = append(where[placeless(p)], label)
		}
	}
	for i, p := range merged {
		if labels := slices.Compact(where[placeless(p)]); len(labels) < len(checks) {
			merged[i].Message += " (with " + strings.Join(labels, " and with ") + ")"
		}
	}
	return merged
}

// check lists a project's jobs, and what did not load.
func (o *offlineOptions) check(t *terminal, project *spec.Project) (report.Check, error) {
	t.listPassedOver(project)
	if isEmpty(project) {
		return report.Check{}, errors.New(noJobspecs)
	}
	secrets := redactorOf(project, o.showSecrets)
	check := report.Check{Errors: problemsOf(project.Errors, secrets), Warnings: problemsOf(project.Warnings, secrets)}
	for _, s := range project.Specs {
		check.Jobs = append(check.Jobs, report.Declared{Key: diff.KeyOf(s), File: s.File})
	}
	check.Objects = declaredObjects(project)
	return check, nil
}
