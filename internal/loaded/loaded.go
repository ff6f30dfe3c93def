// Package loaded is what a spec.Project carries for jobctl's other packages.
package loaded

import (
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A Project is what spec.Load knows beyond the public API.
type Project struct {
	Identities *identity.Project
	// Objects is nil without a manage block.
	Objects *object.Project
	// OutOfScope lists the files that include or exclude hides. The first call walks their folders.
	OutOfScope func() []File
}

// A File is one that was not loaded.
type File struct {
	Name string
	// IDs holds what its text says of a job's ID: the block's label, and any ID that is set.
	IDs []string
}

// Of returns what a spec.Project carries. That is zero for one that spec.Load did not make.
func Of(project hidden.Holder[Project]) Project { return ptr.Value(hidden.Of(project)) }
