package diff

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/validate"
	"github.com/jobctl/jobctl/internal/text/words"
)

// missingVariables warns of each Variable that a task would wait for. A request that
// fails is a warning too, since the plan holds without it.
func (a *assessor) missingVariables(ctx context.Context, k job.Key, desired *api.Job) (warnings []string) {
	reads := validate.Reads(desired, k.Scope())
	listed := a.listVariables(ctx, reads)
	for _, read := range reads {
		if listed[read.Variable] || a.objects.provides(read.Variable) {
			continue
		}
		what := fmt.Sprintf("the Variable %s in namespace %s, which a template of %s reads", read.Path, read.Namespace, read.Task)
		if !read.Storable() {
			warnings = append(warnings, what+", cannot exist, so the task will not start; use a path of at most 128 letters, digits and - _ ~ /")
			continue
		}
		// A list leaves out what the token may not see. Only a read tells that from what is missing.
		found, err := a.cluster.Client.Variable(ctx, read.Scope, read.Path)
		forbidden := errors.Is(err, nomad.ErrForbidden)
		switch files := a.objects.namelessFiles(Key(k)); {
		case len(files) > 0 && found == nil && (err == nil || forbidden):
			warnings = append(warnings, "could not check "+what+": it may be in "+words.List(files)+", where the path is encrypted")
		case forbidden:
			warnings = append(warnings, "could not check "+what+": it is missing, or the token may not list it; this rule lets it: "+
				nomad.VariableRule(read.Namespace, read.Path, "list"))
		case err != nil:
			warnings = append(warnings, "could not check "+what+": "+err.Error())
		case found == nil:
			warnings = append(warnings, what+", does not exist, so the task will not start; create it first: give its items to `"+putCommand(read.Variable)+"`")
		}
	}
	return warnings
}

// namelessFiles returns the files that could not be decrypted, and may declare a Variable that a job lacks.
func (f objectFindings) namelessFiles(k Key) (files []string) {
	for _, o := range f.awaited[k] {
		if hidden.Of(o).Nameless {
			files = append(files, o.File)
		}
	}
	return files
}

// listVariables makes one request for each namespace, and gets no Variable's items.
func (a *assessor) listVariables(ctx context.Context, reads []validate.Read) map[validate.Variable]bool {
	paths := map[job.Scope][]string{}
	for _, read := range reads {
		paths[read.Scope] = append(paths[read.Scope], read.Path)
	}
	listed := map[validate.Variable]bool{}
	for scope, paths := range paths {
		// After an error each Variable is read, which reports it.
		found, _, _ := a.cluster.Client.ListVariables(ctx, scope, commonPrefix(paths), 0)
		for _, v := range found {
			listed[validate.Variable{Scope: scope, Path: v.Path}] = true
		}
	}
	return listed
}

func commonPrefix(paths []string) string {
	prefix, last := slices.Min(paths), slices.Max(paths)
	for !strings.HasPrefix(last, prefix) {
		prefix = prefix[:len(prefix)-1]
	}
	return prefix
}

func putCommand(v validate.Variable) string {
	command := "nomad var put -namespace " + words.ShellWord(v.Namespace)
	if v.Region != "" {
		command += " -region " + words.ShellWord(v.Region)
	}
	return command + " " + words.ShellWord(v.Path)
}
