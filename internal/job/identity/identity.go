// Package identity says what decides the namespace, region and ID of each job in a
// project: Git alone, or also the values of whoever runs jobctl. Pruning needs that to
// tell a job that a commit removed from one that other values would define.
package identity

import (
	"slices"

	"github.com/jobctl/jobctl/internal/job"
)

// A Job is one job as a run's files and values define it. A file may define several.
type Job struct {
	File                  string
	Region, Namespace, ID string
	Inputs
	// CallersNamespace and CallersRegion say that nothing in Git names them.
	CallersNamespace, CallersRegion bool
}

// Inputs is what a job's source makes its identity from.
type Inputs struct {
	// Label is the label of the job block.
	Label string
	// IDText holds the pieces of text that the ID has, whatever the values.
	IDText []string
	// The variables that each part depends on, also through locals.
	IDVars, NamespaceVars, RegionVars []string
}

// OutsideFiles stands, among variables, for the files that --allow-read opens.
const OutsideFiles = "file()"

// Environment stands, among variables, for all that --allow-env opens.
const Environment = "env()"

// Vars returns the variables that any part depends on, sorted.
func (in Inputs) Vars() []string {
	all := slices.Concat(in.IDVars, in.NamespaceVars, in.RegionVars)
	slices.Sort(all)
	return slices.Compact(all)
}

// A Value is what the caller gives to a variable.
type Value struct {
	Text string
	// File is the name of the --var-file that gave it, if one did.
	File string
	// FromEnvironment marks a value that those in Git beat.
	FromEnvironment bool
	// Secret marks a value of which not even a hash may be stored.
	Secret bool
}

// A Caller is what a run brings beside the files.
type Caller struct {
	// Dir is the project's folder in the repository.
	Dir string
	// Namespace and Region are for jobs that name none.
	Namespace, Region string
	Values            map[string]Value
	// ReadIgnored says that files which Git ignores were read, and may have given values.
	ReadIgnored bool
}

// A Project is every job that loaded, selected or not.
type Project struct {
	Caller
	// Declared holds the variables of all files.
	Declared map[string]bool

	byID       map[string][]Job
	variableID []Job
	scopes     map[job.Scope]bool
	variable   bool
}

// NewProject indexes the jobs.
func NewProject(caller Caller, declared map[string]bool, jobs []Job) *Project {
	p := &Project{Caller: caller, Declared: declared, byID: map[string][]Job{}, scopes: map[job.Scope]bool{}}
	p.scopes[job.Scope{Region: caller.Region, Namespace: caller.Namespace}] = true
	for _, j := range jobs {
		p.byID[j.ID] = append(p.byID[j.ID], j)
		p.scopes[job.Scope{Region: j.Region, Namespace: j.Namespace}] = true
		if len(j.IDVars) > 0 {
			p.variableID = append(p.variableID, j)
		}
		if len(j.Vars()) > 0 {
			p.variable = true
		}
	}
	return p
}

// Find returns the job with that namespace and ID.
func (p *Project) Find(namespace, id string) (Job, bool) {
	for _, j := range p.byID[id] {
		if j.Namespace == namespace {
			return j, true
		}
	}
	return Job{}, false
}

// WithID returns the jobs that have an ID, in any namespace.
func (p *Project) WithID(id string) []Job { return p.byID[id] }

// WithVariableID returns the jobs whose ID depends on a variable.
func (p *Project) WithVariableID() []Job { return p.variableID }

// Uses reports whether a scope is the caller's, or that of a job.
func (p *Project) Uses(scope job.Scope) bool { return p.scopes[scope] }

// Variable reports whether the identity of any job depends on a variable.
func (p *Project) Variable() bool { return p.variable }
