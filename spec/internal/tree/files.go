package tree

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/spec/internal/eval"
)

const (
	// maxRead is the size of the largest file that a file function reads.
	maxRead = 8 << 20
	// nowhere stands for the place on disk of a commit, which has none.
	nowhere = "/repository"
)

// Files serves the file functions of one jobspec, and remembers what they saw.
type Files struct {
	tree          *Tree
	base, project string
	visits        int
	// Seen holds a fingerprint of the answer to each question.
	Seen Seen
	// Misplaced is set if a path was missing that the project's folder has.
	Misplaced error
}

// Seen is what a jobspec learnt from files.
type Seen map[question][sha256.Size]byte

type question struct{ function, name, pattern string }

// Files returns the view from the folder base, which has no symlinks.
func (t *Tree) Files(base, project string) *Files {
	return &Files{tree: t, base: base, project: project}
}

func (f *Files) note(q question, answer []byte, err error) {
	if f.Seen == nil {
		f.Seen = Seen{}
	}
	if err != nil {
		q, answer = question{"!" + q.function, q.name, q.pattern}, nil
	}
	f.Seen[q] = sha256.Sum256(answer)
}

// Unchanged reports whether the questions of an earlier run get the same answers.
func (f *Files) Unchanged(before Seen) bool {
	for q, answer := range before {
		switch strings.TrimPrefix(q.function, "!") {
		case "read":
			_, _ = f.Read(q.name)
		case "exists":
			_, _ = f.Exists(q.name)
		case "glob":
			_, _ = f.Glob(q.name, q.pattern)
		case "abs":
			f.Abs(q.name)
		}
		if f.Seen[q] != answer || strings.HasPrefix(q.function, "!") {
			return false // a failure may have another cause by now
		}
	}
	return true
}

// Abs is the absolute path of name.
func (f *Files) Abs(name string) string {
	abs := path.Clean(filepath.ToSlash(name))
	if !isAbs(name) {
		abs = path.Join(filepath.ToSlash(cmp.Or(f.tree.Root, nowhere)), f.base, abs)
	}
	f.note(question{"abs", name, ""}, []byte(abs), nil)
	return abs
}

// Read returns the contents of a file.
func (f *Files) Read(name string) (data []byte, err error) {
	defer func() { f.note(question{"read", name, ""}, data, err) }()
	at, err := f.locate(name)
	if err == nil {
		err = regular(at.info)
	}
	if err == nil {
		data, err = at.tree.ReadResolved(at.name, maxRead)
	}
	if len(data) > maxRead {
		return nil, eval.Refusal{Err: fmt.Errorf("%s is larger than the limit of %d MiB; fetch it with an artifact block", name, maxRead>>20)}
	}
	if err != nil {
		return nil, f.explain(name, err)
	}
	return data, nil
}

// Exists reports whether name is a regular file.
func (f *Files) Exists(name string) (exists bool, err error) {
	defer func() { f.note(question{"exists", name, ""}, fmt.Append(nil, exists), err) }()
	at, err := f.locate(name)
	if errors.Is(err, fs.ErrNotExist) {
		_ = f.missing(name)
		return false, nil
	}
	if err == nil {
		err = regular(at.info)
	}
	if err != nil {
		return false, f.explain(name, err)
	}
	return true, nil
}

// A place is a resolved path in the repository or in an allowed folder.
type place struct {
	tree *Tree
	name string
	info fs.FileInfo
}

func (f *Files) locate(name string) (at place, err error) {
	if f.visits++; f.visits > maxVisits {
		return at, errTooManyFiles
	}
	if name == "~" || strings.HasPrefix(name, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return at, ErrOutside
		}
		name = home + name[1:]
	}
	dir, rel, inside, onDisk := f.base, path.Clean(filepath.ToSlash(name)), true, name
	if isAbs(name) {
		dir = "."
		rel, inside = within(cmp.Or(f.tree.Root, filepath.FromSlash(nowhere)), name)
	} else if onDisk = filepath.Join(f.tree.Root, f.base, name); f.tree.Root == "" {
		onDisk = ""
	}
	if inside {
		at.tree = f.tree
		if at.name, at.info, err = f.tree.Resolve(dir, rel); !errors.Is(err, ErrOutside) {
			return at, err
		}
	}
	return f.tree.allowed(onDisk)
}

// allowed finds a path on disk in the folders that the caller has opened.
func (t *Tree) allowed(name string) (at place, err error) {
	if name == "" || len(t.Allow) == 0 {
		return at, ErrOutside
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	for _, dir := range t.Allow {
		dir, err := filepath.Abs(dir)
		if err != nil {
			continue
		}
		resolved, _ := filepath.EvalSymlinks(dir)
		for _, root := range slices.Compact([]string{resolved, dir}) {
			if rel, ok := within(root, name); ok {
				at.tree = &Tree{FS: os.DirFS(root), Root: root}
				at.name, at.info, err = at.tree.Resolve(".", rel)
				return at, err
			}
		}
	}
	return at, ErrOutside
}

// explain words an error, and marks those that Nomad would not have met.
func (f *Files) explain(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.missing(name)
	case errors.Is(err, ErrOutside):
		return eval.Refusal{Err: fmt.Errorf("cannot read %s: %w; move it inside, or pass --allow-read with its folder", name, err)}
	case errors.Is(err, ErrGitDir), errors.Is(err, ErrLFS), errors.Is(err, errTooManyFiles), errors.Is(err, errors.ErrUnsupported):
		return eval.Refusal{Err: fmt.Errorf("cannot read %s: %w", name, Cause(err))}
	}
	return fmt.Errorf("cannot read %s: %w", name, Cause(err))
}

// missing words the error for a path that does not exist. Nomad starts from the
// working directory, so a jobspec may have been written for the project's folder.
func (f *Files) missing(name string) error {
	if !isAbs(name) && f.base != f.project {
		if _, _, err := f.tree.Resolve(f.project, path.Clean(filepath.ToSlash(name))); err == nil {
			f.Misplaced = fmt.Errorf(`%s is not in the folder %s, but is there from the project's root; set file_base = "." in jobctl.hcl`, name, f.base)
			return f.Misplaced
		}
	}
	return fmt.Errorf("%s does not exist; paths start from the folder %s", name, f.base)
}
