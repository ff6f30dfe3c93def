package spec

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// Project is the result of Load.
type Project struct {
	// Name is the project setting of jobctl.hcl, or "".
	Name   string
	Target Target
	// Targets are all that jobctl.hcl defines, sorted by name.
	Targets []Target
	// NeedsTarget says that no target was chosen, and that the project is not meant to run without.
	NeedsTarget bool
	// Excluded are the files that only other targets have.
	Excluded []Exclusion
	// Sensitive lists globs for more names whose values are secret.
	Sensitive []string
	// Freezes are the project's freeze blocks, followed by the target's.
	Freezes []Freeze

	// Specs are the selected jobs that loaded, sorted by namespace and ID.
	Specs []*Spec
	// Others are the jobs that Specs need but that were not selected.
	Others []*Spec
	// Narrowed says that Options.Paths or Options.Jobs made the selection.
	Narrowed bool

	// Errors and Warnings concern the selected files and those they need, in the
	// order of files and lines. A job with an error is not in Specs.
	Errors, Warnings []*Error
	PassedOver       []PassedOver
	// Unloaded holds the text that templates gave and that Errors find fault with.
	Unloaded []Rendered

	tree     *tree.Tree
	rollouts []rolloutBlock
	// defined holds every job in the project, and doubtful the IDs in files that
	// did not load. sound holds the files that did, each with the IDs of its jobs
	// whose namespace is the caller's choice.
	defined  map[key]bool
	doubtful map[string]bool
	sound    map[string][]string
	internals
}

// internals gives jobctl's other packages what the API leaves out.
type internals = hidden.Link[loaded.Project]

// An Exclusion is a file of the project that a target's include or exclude keeps out of a Load.
type Exclusion struct {
	File string
	// Job is a guess at the ID of its job, since the file is not loaded.
	Job string
}

// Rendered is the text that a template gave for a file of the project. It may hold secrets.
type Rendered struct {
	File, Template, Text string
	// Values are those that the template was given, by name.
	Values map[string]string
}

// PassedOver is a file or folder in which Load did not look for a job.
type PassedOver struct{ File, Reason string }

// Left reports whether a job that was applied from file has left the project: the
// file is gone or defines another job, and no other file defines this one. A file
// that is emptied, broken, excluded or ignored has not left.
//
// That is by this Load's variables and namespace, so it is no reason to stop the job: other
// values may still define it. A diff.Planner also asks for proof that a commit removed it.
func (p *Project) Left(file, namespace, id string) bool {
	if p.tree == nil || !fs.ValidPath(file) || p.defined[key{namespace, id}] || p.doubtful[id] {
		return false
	}
	if movable, ok := p.sound[file]; ok {
		return !slices.Contains(movable, id) // a run with another NOMAD_NAMESPACE changes nothing in Git
	}
	return p.gone(file)
}

// gone needs proof: a part of the path that its own folder does not have.
func (p *Project) gone(file string) bool {
	dir := "."
	for part := range strings.SplitSeq(file, "/") {
		if _, err := fs.Lstat(p.tree.FS, strings.TrimPrefix(dir+"/"+part, "./")); err != nil {
			return errors.Is(err, fs.ErrNotExist)
		}
		var err error
		if dir, _, err = p.tree.Resolve(dir, part); err != nil {
			return false
		}
	}
	return false
}

// SettingsFor returns what jobctl.hcl says about a job, which need not be in Git.
func (p *Project) SettingsFor(id string) Settings {
	var s Settings
	for i := range p.rollouts {
		p.rollouts[i].apply(id, &s)
	}
	return s
}
