package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/spec/internal/template"
)

// traceCallersValues finds which jobs of a file's templates the caller's values have
// added, renamed or taken away, so that pruning does not take that for the work of a
// commit. A template cannot be traced as HCL can, so it is rendered again with what Git
// alone gives. The first of jobs holds what is known of the whole file.
func (l *loader) traceCallersValues(jobs []outcome, fromGitAlone func() (template.Output, hcl.Diagnostics)) {
	file := &jobs[0]
	given := l.callersInputs(file.declared)
	if len(given) == 0 {
		return
	}
	plain, diags := fromGitAlone()
	if diags.HasErrors() {
		file.mayHaveMore, plain.Jobs = true, nil
	}
	inGit := map[writtenName]bool{}
	for _, job := range plain.Jobs {
		inGit[writtenNameOf(job.Job)] = true
	}
	for i := range jobs {
		o := &jobs[i]
		if !inGit[writtenNameOf(o.spec.Job)] {
			o.identity.IDVars = slices.Sorted(maps.Keys(given))
			o.identity.IDText = textAround(o.id, given)
		}
	}
	for _, o := range jobs {
		delete(inGit, writtenNameOf(o.spec.Job))
	}
	for name := range inGit {
		file.withheld = append(file.withheld, name.id)
	}
}

// A writtenName is a job's identity as its jobspec has it.
type writtenName struct{ region, namespace, id string }

func writtenNameOf(job *api.Job) writtenName {
	return writtenName{deref(job.Region), deref(job.Namespace), deref(job.ID)}
}

// callersInputs returns what the caller gives to templates with these variables, as text by name.
func (l *loader) callersInputs(declared []string) map[string]string {
	given := map[string]string{}
	for _, flags := range l.values.flags {
		for _, name := range declared {
			if value, ok := flags.ByName[name]; ok {
				given[name] = textOf(value)
			}
		}
	}
	if len(l.env) > 0 {
		given[identity.Environment] = ""
	}
	return given
}

// textAround returns the pieces of an ID that none of the values explains.
func textAround(id string, values map[string]string) []string {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != "" {
			id = strings.ReplaceAll(id, values[name], " ")
		}
	}
	return strings.Fields(id)
}
