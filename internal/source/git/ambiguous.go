package git

import (
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// ambiguity returns a warning if a name is both a tag and a branch, or else "".
func ambiguity(refs storer.ReferenceStorer, name string) string {
	tag, branch := plumbing.NewTagReferenceName(name), plumbing.NewBranchReferenceName(name)
	if name == "" || resolveName(refs, tag.String()) == nil || resolveName(refs, branch.String()) == nil {
		return ""
	}
	return fmt.Sprintf("%q is both a tag and a branch, and the tag is read, as in Git; say which with --ref %s or --ref %s", name, tag, branch)
}

func (r *repository) ambiguity(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return ambiguity(r.store, name)
}
