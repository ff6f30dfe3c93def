package git

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// SubmoduleCommit returns the commit that Commit pins for the submodule that is, or holds, a path of FS, or "".
func (s *Snapshot) SubmoduleCommit(name string) string {
	if s.Commit == "" {
		return ""
	}
	commit, err := s.repo.resolve(s.Commit)
	if err != nil {
		return ""
	}
	files := newCommitTree(s.repo, commit)
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if e, err := files.find(name); err == nil && e.git.Mode == filemode.Submodule {
			return e.git.Hash.String()
		}
	}
	return ""
}

// submoduleAround returns the submodule that is, or holds, a path, or "".
func (w *worktree) submoduleAround(name string) string {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if e := w.index[name]; e != nil && e.Mode == filemode.Submodule {
			return name
		}
	}
	return ""
}

// openSubmodule returns nil for one that has no repository.
func (w *worktree) openSubmodule(name string) (*Snapshot, error) {
	dir := filepath.Join(w.root.Name(), name)
	if !exists(dir, ".git") {
		return nil, nil
	}
	return openDir(Options{Dir: dir})
}

// absentSubmodule reports a submodule, at any depth, that Git left as an empty folder.
func (w *worktree) absentSubmodule(name string) bool {
	outer := w.submoduleAround(name)
	if outer == "" {
		return false
	}
	if entries, err := fs.ReadDir(rootFS{w.root}, name); err != nil || len(entries) > 0 {
		return false
	}
	if outer == name {
		return true
	}
	// One that does not open stops pruning, as a checkout that may be dirty.
	inner, _ := w.openSubmodule(outer)
	if inner == nil {
		return false
	}
	defer func() { _ = inner.Close() }()
	return inner.work.absentSubmodule(strings.TrimPrefix(name, outer+"/"))
}

func (w *worktree) submoduleDiffers(name string, want plumbing.Hash) (bool, error) {
	inner, err := w.openSubmodule(name)
	if inner == nil {
		if !w.absentSubmodule(name) {
			w.gap = Gap{name, "is a submodule that is not checked out, though its folder is not empty"}
		}
		return false, err
	}
	if nested := inner.Gap(); nested != (Gap{}) {
		w.gap = Gap{path.Join(name, nested.Path), nested.Cause}
	} else if inner.Sparse {
		w.gap = Gap{name, "is a submodule whose checkout is sparse"}
	}
	dirty, err := inner.Dirty()
	return dirty || inner.Commit != want.String(), errors.Join(err, inner.Close())
}
