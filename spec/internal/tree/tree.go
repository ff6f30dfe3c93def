package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
)

const maxLinks = 40

// The reasons why a path cannot be read.
var (
	ErrOutside = errors.New("it is outside the repository")
	ErrGitDir  = errors.New("it is inside .git")
	ErrLFS     = errors.New("it is a Git LFS pointer, not the file itself; use a working tree after `git lfs pull`, or keep the file in plain Git")
	errLoop    = errors.New("its symlinks form a loop")
)

// Tree is a repository.
type Tree struct {
	FS fs.FS
	// Root is where it lies on disk, if it does.
	Root string
	// Allow lists folders on disk that file functions may also read.
	Allow []string
	// Ignored reports whether Git ignores a path, and may be nil. ReadIgnored says that such a file was read.
	Ignored     func(path string, dir bool) bool
	ReadIgnored atomic.Bool
}

// Resolve follows the symlinks of name, starting in dir, which has none. It does
// not trust FS with that, as os.DirFS follows them anywhere.
func (t *Tree) Resolve(dir, name string) (string, fs.FileInfo, error) {
	var info fs.FileInfo
	links := 0
	for name != "" {
		var part string
		part, name, _ = strings.Cut(name, "/")
		next := path.Join(dir, part)
		switch {
		case next == dir:
			continue
		case next == "..":
			return "", nil, ErrOutside
		case IsGitDir(part):
			return "", nil, ErrGitDir
		}
		var err error
		if info, err = fs.Lstat(t.FS, next); err != nil {
			return "", nil, err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			dir = next
			continue
		}
		if links++; links > maxLinks {
			return "", nil, errLoop
		}
		var target string
		if dir, target, err = t.readLink(dir, next); err != nil {
			return "", nil, err
		}
		name, info = target+"/"+name, nil
	}
	if info != nil {
		return dir, info, nil
	}
	info, err := fs.Stat(t.FS, dir)
	return dir, info, err
}

// readLink returns a link's target and the folder that it starts from.
func (t *Tree) readLink(dir, link string) (from, target string, err error) {
	if target, err = fs.ReadLink(t.FS, link); err != nil {
		return "", "", err
	}
	if !isAbs(target) {
		return dir, filepath.ToSlash(target), nil
	}
	if rel, ok := within(t.Root, target); ok {
		return ".", rel, nil
	}
	return "", "", ErrOutside
}

func isAbs(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }

// within returns the path of name from the folder root, if it lies there.
func within(root, name string) (string, bool) {
	if root == "" {
		return "", false
	}
	rel, err := filepath.Rel(root, name)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// IsGitDir reports whether some file system takes this name for .git.
func IsGitDir(name string) bool {
	return strings.EqualFold(strings.TrimRight(name, ". "), ".git") || strings.EqualFold(name, "git~1")
}

// Read reads a file, or the first limit+1 bytes of a larger one.
func (t *Tree) Read(name string, limit int) ([]byte, error) {
	resolved, info, err := t.Resolve(".", name)
	if err != nil {
		return nil, err
	}
	if err := regular(info); err != nil {
		return nil, err
	}
	return t.ReadResolved(resolved, limit)
}

// ReadResolved is Read for a regular file whose path has no symlinks.
func (t *Tree) ReadResolved(name string, limit int) ([]byte, error) {
	f, err := t.FS.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if t.Ignored != nil && t.Ignored(name, false) {
		t.ReadIgnored.Store(true)
	}
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		data.Grow(int(min(info.Size(), int64(limit))) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(f, int64(limit)+1)); err != nil {
		return nil, err
	}
	if data.Len() < 1024 && bytes.HasPrefix(data.Bytes(), []byte("version https://git-lfs.github.com/spec/")) {
		return nil, ErrLFS
	}
	return data.Bytes(), nil
}

// regular refuses folders, and pipes and devices, which could block for ever.
func regular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("it is a folder")
	case !info.Mode().IsRegular():
		return fmt.Errorf("it is not a regular file (%v)", info.Mode().Type())
	}
	return nil
}

// Cause drops the operation and path from a file system's error.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
