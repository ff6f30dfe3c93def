package cli

import (
	"slices"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/spec"
)

// isEmpty reports whether a run's files hold no job and no object, not even a broken one.
func isEmpty(project *spec.Project) bool {
	return len(project.Specs)+len(project.Errors)+len(loaded.Of(project).Objects.Selected()) == 0
}

func declaredObjects(project *spec.Project) (declared []report.DeclaredObject) {
	for _, o := range loaded.Of(project).Objects.Selected() {
		declared = append(declared, report.DeclaredObject{ObjectKey: diff.ObjectKey(o.Key), File: o.File})
	}
	return declared
}

// mergeObjects lists each file's object once, if it is valid in every target.
func mergeObjects(checks []targetCheck, errors []diff.Problem) (merged []report.DeclaredObject) {
	skip := map[string]bool{}
	for _, e := range errors {
		skip[e.File] = true
	}
	for _, c := range checks {
		for _, o := range c.Objects {
			if !skip[o.File] {
				merged = append(merged, o)
			}
			skip[o.File] = true
		}
	}
	return merged
}

// changesObjects reports whether applying may write or delete an object.
func changesObjects(plan *diff.Plan) bool {
	return slices.ContainsFunc(plan.Objects, func(o *diff.Object) bool { return o.Writes() || (o.Action == diff.Prune && plan.Options.Prune) })
}
