package spec

import (
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// unlistedFiles are the repository's files that the manage block does not list.
type unlistedFiles struct {
	tree *tree.Tree
	// names walks the repository, which only a run with a removed object needs.
	names func() []string
}

func newUnlistedFiles(t *tree.Tree, listed map[string]object.Kind, ignored func(string, bool) bool) unlistedFiles {
	return unlistedFiles{t, sync.OnceValue(func() (names []string) {
		// A folder that cannot be listed, such as a submodule, is skipped.
		_ = fs.WalkDir(t.FS, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || name == "." {
				return nil //nolint:nilerr // see above
			}
			skipped := tree.IsGitDir(entry.Name()) || (ignored != nil && ignored(name, entry.IsDir()))
			if skipped && entry.IsDir() {
				return fs.SkipDir
			}
			if !skipped && !entry.IsDir() && listed[name] == "" {
				names = append(names, name)
			}
			return nil
		})
		return names
	})}
}

// declaring returns those that declare a recorded object, and have the name or the folder that its file had.
func (u unlistedFiles) declaring(k object.Key, r object.Record) (files []string) {
	for _, name := range u.names() {
		sameStem := stemOf(name) == stemOf(r.File)
		if !sameStem && path.Dir(name) != path.Dir(r.File) {
			continue
		}
		// The old name says how to read a file that has another ending now.
		o, err := parseObject(u.tree, name, k.Kind, object.File{Name: r.File, Namespace: k.Namespace})
		if err != nil {
			continue
		}
		// A policy's contents do not name it, and those of a SOPS file may hide the name.
		unnamed := k.Kind == object.Policy || o.Name == ""
		same := o.Key == k
		if unnamed {
			same = sameStem || o.Hash == r.Hash
		}
		if same {
			files = append(files, name)
		}
	}
	return files
}

// stemOf returns a file's name up to its first dot.
func stemOf(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	return stem
}
