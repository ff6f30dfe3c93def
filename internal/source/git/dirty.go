package git

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// A larger file that Git has not seen in its present state counts as changed.
const maxComparedSize = 32 << 20

// changes compares a working tree with HEAD, and stops at the first difference.
// The index only saves reading files: what is staged is not what jobctl reads.
type changes struct {
	*worktree
	project string
	sparse  bool
}

func (c changes) within(dir string) (bool, error) {
	committed, err := c.head.list(dir)
	if err != nil {
		return false, pathError("compare", dir, err)
	}
	listed, err := linkFS{c.worktree}.ReadDir(dir)
	if err != nil {
		return false, err
	}
	onDisk := make(map[string]fs.DirEntry, len(listed))
	for _, e := range listed {
		onDisk[e.Name()] = e
	}
	for _, want := range committed {
		changed, err := c.differs(path.Join(dir, want.Name()), want, onDisk[want.Name()])
		if changed || err != nil {
			return changed, err
		}
		delete(onDisk, want.Name())
	}
	for base, e := range onDisk {
		if added, err := c.added(path.Join(dir, base), e); added || err != nil {
			return added, err
		}
	}
	return false, nil
}

func (c changes) differs(name string, want *entry, got fs.DirEntry) (bool, error) {
	switch {
	case got == nil:
		return !c.sparse, nil
	case want.IsDir() != got.IsDir():
		return true, nil
	case want.git.Mode == filemode.Submodule:
		return c.submoduleDiffers(name, want.git.Hash)
	case want.IsDir():
		return c.within(name)
	case got.Type() == fs.ModeSymlink:
		target, err := c.readLink(name)
		return blobHash([]byte(filepath.ToSlash(target))) != want.git.Hash, err
	}
	info, err := got.Info()
	if err != nil {
		return false, err
	}
	// A file written in the index's own instant may have changed again unseen.
	if e := c.index[name]; e != nil && int64(e.Size) == info.Size() &&
		e.ModifiedAt.Equal(info.ModTime()) && e.ModifiedAt.Before(c.indexTime) {
		return e.Hash != want.git.Hash, nil
	}
	if !info.Mode().IsRegular() || info.Size() > maxComparedSize {
		return true, nil
	}
	data, err := c.root.ReadFile(name)
	// With core.autocrlf, Git checks out CRLF for what it stores as LF.
	return blobHash(data) != want.git.Hash &&
		blobHash(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) != want.git.Hash, err
}

func blobHash(data []byte) plumbing.Hash { return plumbing.ComputeHash(plumbing.BlobObject, data) }

func (c changes) submoduleDiffers(name string, want plumbing.Hash) (bool, error) {
	dir := filepath.Join(c.root.Name(), name)
	if !exists(dir, ".git") {
		return false, nil
	}
	inner, err := openDir(Options{Dir: dir})
	if err != nil {
		return false, err
	}
	dirty, err := inner.Dirty()
	return dirty || inner.Commit != want.String(), errors.Join(err, inner.Close())
}

// added reports whether a path that HEAD lacks is, or holds, a file of the
// project that Git does not ignore.
func (c changes) added(name string, e fs.DirEntry) (bool, error) {
	inProject := c.project == "." || strings.HasPrefix(name+"/", c.project+"/")
	aboveProject := strings.HasPrefix(c.project, name+"/")
	if (!inProject && !aboveProject) || c.ignored(name, e.IsDir()) {
		return false, nil
	}
	if !e.IsDir() {
		return true, nil
	}
	children, err := linkFS{c.worktree}.ReadDir(name)
	for _, child := range children {
		if added, err := c.added(path.Join(name, child.Name()), child); added || err != nil {
			return added, err
		}
	}
	return false, err
}
