package object

import (
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/identity"
)

// A Project is what the manage block of a project lists, whatever a run is narrowed to.
type Project struct {
	// Region is where all of the objects go. CallersRegion says that nothing in Git names it.
	Region        string
	CallersRegion bool
	Caller        identity.Caller

	// Objects are those that loaded, in the order of their files.
	Objects []*Object
	// Files holds every listed file, by its name.
	Files map[string]Listed
	// Globs holds the patterns that list each kind, from the project's folder.
	Globs map[Kind][]string
	// Jobs are all that loaded.
	Jobs []Job
	// Gone reports whether the repository is known to lack a file.
	Gone func(file string) bool
	// Unlisted returns the files that are not listed, and to which a recorded object may have been moved.
	Unlisted func(Key, Record) []string
	// Unread returns the repository's folders whose files are not at hand, such as submodules.
	Unread func() []string
	// Policies holds the policy blocks of jobctl.hcl, by name.
	Policies map[string]PolicyFlags
}

// Listed is what became of a file that the manage block lists.
type Listed struct {
	Kind Kind
	// Selected says that the run covers the file, and not only for a job that needs it.
	Selected bool
	// Fault is nil if the file loaded.
	Fault *Error
}

// A Job is a job of the project, as far as objects are concerned.
type Job struct {
	job.Key
	Spec      *api.Job
	DependsOn []job.Key
}

// Selected returns the objects in the files that the run covers.
func (p *Project) Selected() (selected []*Object) {
	if p == nil {
		return nil
	}
	for _, o := range p.Objects {
		if p.Files[o.File].Selected {
			selected = append(selected, o)
		}
	}
	return selected
}

// Identities says what decides the names of those objects that are of one kind, as pruning
// needs it for jobs.
func (p *Project) Identities(kind Kind, objects []*Object) *identity.Project {
	var named []identity.Job
	for _, o := range objects {
		if o.Kind == kind {
			named = append(named, identity.Job{
				File: o.File, Region: p.Region, Namespace: o.Namespace, ID: o.Name, Inputs: identity.Inputs{Label: o.Name},
				CallersNamespace: o.CallersNamespace, CallersRegion: p.CallersRegion,
			})
		}
	}
	return identity.NewProject(p.Caller, nil, named)
}
