package tree

import "path/filepath"

// Relative returns the name by which these Files reach a path of the repository.
func (f *Files) Relative(name string) string {
	rel, _ := filepath.Rel(filepath.Join("/", f.base), filepath.Join("/", name)) // it cannot fail on two rooted paths
	return filepath.ToSlash(rel)
}
