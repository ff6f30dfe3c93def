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
	// IDs holds what it says of a job's ID: the block's label, any ID that is set, or an instance's name.
	IDs []string
	// Instance says that it is an instance, whose source may give its jobs any ID.
	Instance bool
	// Unread says that it is a folder whose files are not at hand, such as a submodule.
	Unread bool
}

// Of returns what a spec.Project carries. That is zero for one that spec.Load did not make.
func Of(project hidden.Holder[Project]) Project { return ptr.Value(hidden.Of(project)) }
