package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const maxSymlinks = 40

var (
	errLeaves      = fmt.Errorf("a symlink leads out of the repository: %w", fs.ErrPermission)
	errGitFolder   = fmt.Errorf("files in .git are not read: %w", fs.ErrPermission)
	errSymlinkLoop = errors.New("symlinks form a loop")
	errIsFolder    = errors.New("is a folder")
	errNotFolder   = errors.New("is not a folder")
)

// submoduleError is the path of a submodule whose files are not at hand.
type submoduleError string

func (e submoduleError) Error() string {
	return fmt.Sprintf("%s is a submodule that is not checked out; use a working tree after `git submodule update --init`, or exclude it in jobctl.hcl", string(e))
}

func (submoduleError) Unwrap() error { return errors.ErrUnsupported }

// tree holds files. It is only given paths whose folders are not symlinks.
type tree interface {
	lstat(name string) (fs.FileInfo, error)
	readLink(name string) (string, error)
	readDir(name string) ([]fs.DirEntry, error) // sorted by name
	open(name string) (fs.File, error)
}

// linkFS follows symlinks, so that a commit and its checkout read the same.
type linkFS struct{ tree tree }

// validPath is fs.ValidPath for names in any encoding.
func validPath(name string) bool { return fs.ValidPath(strings.ToValidUTF8(name, "_")) }

// resolve returns name with no symlink in it; unless follow is set, the last
// element may still be one.
func (l linkFS) resolve(name string, follow bool) (string, fs.FileInfo, error) {
	if !validPath(name) {
		return "", nil, fs.ErrInvalid
	}
	var info fs.FileInfo
	at, rest, links := ".", strings.Split(name, "/"), 0
	for len(rest) > 0 {
		if info != nil && !info.IsDir() {
			return "", nil, fs.ErrNotExist
		}
		next := path.Join(at, rest[0])
		if next == ".." {
			return "", nil, errLeaves
		}
		if strings.EqualFold(rest[0], ".git") {
			return "", nil, errGitFolder
		}
		rest = rest[1:]
		found, err := l.tree.lstat(next)
		if err != nil {
			return "", nil, err
		}
		if found.Mode()&fs.ModeSymlink == 0 || (len(rest) == 0 && !follow) {
			at, info = next, found
			continue
		}
		if links++; links > maxSymlinks {
			return "", nil, errSymlinkLoop
		}
		target, err := l.tree.readLink(next)
		if err != nil {
			return "", nil, err
		}
		if path.IsAbs(target) || filepath.IsAbs(target) {
			return "", nil, errLeaves
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
	}
	return at, info, nil
}

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

func (l linkFS) Open(name string) (fs.File, error) {
	resolved, info, err := l.resolve(name, true)
	switch {
	case err != nil:
		return nil, pathError("open", name, err)
	case info.IsDir():
		entries, err := l.ReadDir(name)
		if err != nil {
			return nil, err
		}
		return &folder{info: renamed{info, path.Base(name)}, entries: entries}, nil
	case !info.Mode().IsRegular(): // opening a pipe would block
		return nil, pathError("open", name, errors.New("is not a regular file"))
	}
	file, err := l.tree.open(resolved)
	if err != nil || resolved == name {
		return file, pathError("open", name, err)
	}
	return linkedFile{file, renamed{info, path.Base(name)}}, nil
}

func (l linkFS) ReadDir(name string) ([]fs.DirEntry, error) {
	resolved, info, err := l.resolve(name, true)
	if err == nil && !info.IsDir() {
		err = errNotFolder
	}
	if err != nil {
		return nil, pathError("readdir", name, err)
	}
	entries, err := l.tree.readDir(resolved)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), ".git") })
	return entries, pathError("readdir", name, err)
}

func (l linkFS) Stat(name string) (fs.FileInfo, error)  { return l.stat("stat", name, true) }
func (l linkFS) Lstat(name string) (fs.FileInfo, error) { return l.stat("lstat", name, false) }

func (l linkFS) stat(op, name string, follow bool) (fs.FileInfo, error) {
	_, info, err := l.resolve(name, follow)
	if err != nil {
		return nil, pathError(op, name, err)
	}
	return renamed{info, path.Base(name)}, nil
}

func (l linkFS) ReadLink(name string) (string, error) {
	resolved, info, err := l.resolve(name, false)
	if err == nil && info.Mode()&fs.ModeSymlink == 0 {
		err = fs.ErrInvalid
	}
	if err != nil {
		return "", pathError("readlink", name, err)
	}
	target, err := l.tree.readLink(resolved)
	return filepath.ToSlash(target), pathError("readlink", name, err)
}

// renamed gives a symlink's name to what it points at.
type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

type linkedFile struct {
	fs.File
	info fs.FileInfo
}

func (f linkedFile) Stat() (fs.FileInfo, error) { return f.info, nil }

type folder struct {
	info    fs.FileInfo
	entries []fs.DirEntry
}

func (f *folder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *folder) Read([]byte) (int, error)   { return 0, pathError("read", f.info.Name(), errIsFolder) }
func (f *folder) Close() error               { return nil }

func (f *folder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.entries) {
		n = len(f.entries)
	}
	batch := f.entries[:n:n]
	f.entries = f.entries[n:]
	return batch, nil
}
