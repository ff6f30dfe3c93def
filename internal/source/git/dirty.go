package git

import (
	"bytes"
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

// within returns the first path under dir that differs, or "".
func (c changes) within(dir string) (string, error) {
	committed, err := c.head.list(dir)
	if err != nil {
		return "", pathError("compare", dir, err)
	}
	listed, err := linkFS{c.worktree}.ReadDir(dir)
	if err != nil {
		return "", err
	}
	onDisk := make(map[string]fs.DirEntry, len(listed))
	for _, e := range listed {
		onDisk[e.Name()] = e
	}
	for _, want := range committed {
		name, got := path.Join(dir, want.Name()), onDisk[want.Name()]
		delete(onDisk, want.Name())
		if want.git.Mode == filemode.Dir && got != nil && got.IsDir() {
			if changed, err := c.within(name); changed != "" || err != nil {
				return changed, err
			}
		} else if differs, err := c.differs(name, want, got); differs || err != nil {
			return name, err
		}
	}
	for _, e := range listed {
		if onDisk[e.Name()] == nil {
			continue
		}
		name := path.Join(dir, e.Name())
		if added, err := c.added(name, e); added || err != nil {
			return name, err
		}
	}
	return "", nil
}

func (c changes) differs(name string, want *entry, got fs.DirEntry) (bool, error) {
	switch {
	case got == nil:
		return !c.sparse, nil
	case want.IsDir() != got.IsDir():
		return true, nil
	case want.git.Mode == filemode.Submodule:
		return c.submoduleDiffers(name, want.git.Hash)
	case got.Type() == fs.ModeSymlink:
		target, err := c.readLink(name)
		return blobHash([]byte(filepath.ToSlash(target))) != want.git.Hash, err
	case want.git.Mode == filemode.Symlink && c.inProject(name):
		c.gap = Gap{name, "is a symlink that is checked out as a plain file; clone with `-c core.symlinks=true`"}
	}
	info, err := got.Info()
	if err != nil {
		return false, err
	}
	if e := c.index[name]; e != nil && int64(e.Size) == info.Size() && e.ModifiedAt.Equal(info.ModTime()) {
		// A file written in the index's own instant may have changed again unseen. But one
		// that passed a filter, such as Git LFS, cannot be compared with what is stored.
		if e.ModifiedAt.Before(c.indexTime) || want.Size() != info.Size() {
			return e.Hash != want.git.Hash, nil
		}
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

func (c changes) inProject(name string) bool {
	return c.project == "." || strings.HasPrefix(name+"/", c.project+"/")
}

// added reports whether a path that HEAD lacks is, or holds, a file of the
// project that Git does not ignore.
func (c changes) added(name string, e fs.DirEntry) (bool, error) {
	aboveProject := strings.HasPrefix(c.project, name+"/")
	if (!c.inProject(name) && !aboveProject) || c.ignored(name, e.IsDir()) {
		return false, nil
	}
	if !e.IsDir() {
		return e.Type().IsRegular() || e.Type() == fs.ModeSymlink, nil // Git sees no pipes or sockets
	}
	children, err := linkFS{c.worktree}.ReadDir(name)
	for _, child := range children {
		if added, err := c.added(path.Join(name, child.Name()), child); added || err != nil {
			return added, err
		}
	}
	return false, err
}
