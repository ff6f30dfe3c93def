package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// An overlay is a file system with some files changed or added, in memory.
type overlay struct {
	fs.FS
	files map[string][]byte
}

// holder returns the file system that has the current state of a file.
func (o overlay) holder(name string) fs.FS {
	if data, changed := o.files[name]; changed {
		return fstest.MapFS{name: {Data: data}}
	}
	return o.FS
}

func (o overlay) Open(name string) (fs.File, error)      { return o.holder(name).Open(name) }
func (o overlay) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(o.holder(name), name) }
func (o overlay) ReadLink(name string) (string, error)   { return fs.ReadLink(o.FS, name) }

func (o overlay) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.FS, dir)
	for name := range o.files {
		listed := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == path.Base(name) })
		if info, err := o.Lstat(name); err == nil && path.Dir(name) == dir && !listed {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// read returns a file's path without symlinks and its contents, which are empty if it is yet to be made.
func (o overlay) read(t *tree.Tree, name string) (resolved string, data []byte, err error) {
	resolved, _, err = t.Resolve(".", name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		resolved, _, err = t.Resolve(".", path.Dir(name))
		resolved = path.Join(resolved, path.Base(name))
	case err == nil:
		data, err = t.Read(resolved, syntax.MaxFileSize)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot read %s: %w", name, tree.Cause(err))
	}
	if changed, ok := o.files[resolved]; ok {
		data = changed
	}
	return resolved, data, nil
}
