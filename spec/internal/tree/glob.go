package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// maxVisits bounds the paths that the file functions of one jobspec look at.
	maxVisits = 100000
	// maxAlternatives bounds the {a,b} groups of a pattern, each of which multiplies the work.
	maxAlternatives = 8
)

var errTooManyFiles = fmt.Errorf("the jobspec looks at more than the limit of %d files; narrow its patterns", maxVisits)

// Glob lists the regular files under dir that match pattern.
func (f *Files) Glob(dir, pattern string) (names []string, err error) {
	defer func() { f.note(question{"glob", dir, pattern}, []byte(strings.Join(names, "\x00")), err) }()
	from := path.Clean(filepath.ToSlash(dir))
	start, rest := doublestar.SplitPattern(path.Join(from, filepath.ToSlash(pattern)))
	if !doublestar.ValidatePattern(rest) || strings.Count(rest, "{") > maxAlternatives {
		return nil, fmt.Errorf("%s is not a valid pattern with at most %d groups in braces", pattern, maxAlternatives)
	}
	switch _, err := f.locate(start); {
	case errors.Is(err, fs.ErrNotExist):
		_ = f.missing(start)
		return nil, nil
	case err != nil:
		return nil, f.explain(start, err)
	}
	view := &globView{files: f, start: start}
	err = doublestar.GlobWalk(view, rest, func(match string, _ fs.DirEntry) error {
		at, err := f.locate(path.Join(start, match))
		if err != nil {
			return f.explain(path.Join(start, match), err)
		}
		if !at.info.Mode().IsRegular() {
			return nil
		}
		name, err := filepath.Rel(from, path.Join(start, match))
		names = append(names, filepath.ToSlash(name))
		return err
	})
	if err == nil && view.failed != nil {
		err = f.explain(start, view.failed)
	}
	slices.Sort(names)
	return names, err
}

// globView is the file system that a pattern sees.
type globView struct {
	files *Files
	start string
	// failed is an error that leaves the list short. The walk itself ignores errors.
	failed error
}

func (v *globView) locate(name string) (place, error) {
	at, err := v.files.locate(path.Join(v.start, name))
	return at, v.check(err)
}

func (v *globView) check(err error) error {
	if errors.Is(err, errTooManyFiles) || errors.Is(err, errors.ErrUnsupported) {
		v.failed = err
	}
	return err
}

func (v *globView) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

func (v *globView) Stat(name string) (fs.FileInfo, error) {
	at, err := v.locate(name)
	return at.info, err
}

func (v *globView) ReadDir(name string) ([]fs.DirEntry, error) {
	at, err := v.locate(name)
	if err != nil || !at.info.IsDir() {
		return nil, err
	}
	entries, err := fs.ReadDir(at.tree.FS, at.name)
	return slices.DeleteFunc(slices.Clone(entries), func(e fs.DirEntry) bool { return IsGitDir(e.Name()) }), v.check(err)
}
