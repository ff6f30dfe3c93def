package discover

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/jobctl/jobctl/spec/internal/tree"
)

// maxLinkedFolders bounds the folders reached through symlinks, which can multiply.
const maxLinkedFolders = 10000

// VariableFile is why a file named like one is passed over.
const VariableFile = "a variable file"

// Rules says where to look.
type Rules struct {
	// Dir is the project's folder. Include and Exclude are relative to it.
	Dir              string
	Include, Exclude []string
	// Levant has the patterns of templates, which may have other endings.
	Levant  []string
	Ignored func(path string, dir bool) bool
	Target  string
}

// File is a file that may be a jobspec.
type File struct {
	Name string
	// Resolved and Folder are the file and the folder of Name, without symlinks.
	Resolved, Folder string
	// VarFiles are its own variable files, weakest first.
	VarFiles []string
}

// A Note is a remark on a path.
type Note struct{ Path, Text string }

// Found is the result of a walk, in the order of paths.
type Found struct {
	Files                        []File
	PassedOver, Errors, Warnings []Note
}

type walker struct {
	Rules
	Found
	tree   *tree.Tree
	open   map[string]bool // the resolved folders on the way to this one
	linked int
}

// Walk lists the project. folder is Rules.Dir without symlinks.
func Walk(t *tree.Tree, rules Rules, folder string) Found {
	w := walker{Rules: rules, tree: t, open: map[string]bool{}}
	w.folder(rules.Dir, folder, false)
	return w.Found
}

// Named returns a file that the user named, whatever the rules say of it.
func Named(t *tree.Tree, name, resolved, target string) (File, error) {
	folder, _, err := t.Resolve(".", path.Dir(name))
	if err != nil {
		return File{}, err
	}
	entries, err := fs.ReadDir(t.FS, folder)
	return File{name, resolved, folder, varFilesIn(entries).of(name, target)}, err
}

func (w *walker) passOver(name, reason string) {
	w.PassedOver = append(w.PassedOver, Note{name, reason})
}

func (w *walker) fail(name, format string, args ...any) {
	w.Errors = append(w.Errors, Note{name, fmt.Sprintf(format, args...)})
}

func (w *walker) folder(name, resolved string, linked bool) {
	if linked {
		if w.linked++; w.linked == maxLinkedFolders {
			w.fail(name, "symlinks lead to more than the limit of %d folders; exclude some in jobctl.hcl", maxLinkedFolders)
		}
		if w.linked >= maxLinkedFolders {
			return
		}
	}
	entries, err := fs.ReadDir(w.tree.FS, resolved)
	if errors.Is(err, errors.ErrUnsupported) {
		w.fail(name, "%v", tree.Cause(err))
		return
	} else if err != nil {
		w.fail(name, "cannot list the folder: %v; make it readable, or exclude it in jobctl.hcl", tree.Cause(err))
		return
	}
	w.open[resolved] = true
	defer delete(w.open, resolved)
	vars := varFilesIn(entries)
	for _, e := range entries {
		f := File{Name: path.Join(name, e.Name()), Resolved: path.Join(resolved, e.Name()), Folder: resolved}
		mode, ok := w.follow(&f, e)
		switch {
		case !ok:
		case mode.IsDir():
			if w.admitFolder(f) {
				w.folder(f.Name, f.Resolved, linked || e.Type()&fs.ModeSymlink != 0)
			}
		case w.admitFile(f.Name):
			if !mode.IsRegular() {
				w.passOver(f.Name, "not a regular file")
				continue
			}
			f.VarFiles = vars.of(f.Name, w.Target)
			w.Files = append(w.Files, f)
		}
	}
}

// follow resolves an entry that is a symlink.
func (w *walker) follow(f *File, e fs.DirEntry) (fs.FileMode, bool) {
	if tree.IsGitDir(e.Name()) {
		return 0, false
	}
	if e.Type()&fs.ModeSymlink == 0 {
		return e.Type(), true
	}
	resolved, info, err := w.tree.Resolve(f.Folder, e.Name())
	switch {
	case err == nil:
		f.Resolved = resolved
		return info.Mode(), true
	case w.admitFile(f.Name):
		w.fail(f.Name, "cannot follow the symlink: %v; fix it, or exclude it in jobctl.hcl", tree.Cause(err))
	case errors.Is(err, tree.ErrOutside):
		w.passOver(f.Name, "a symlink that leaves the repository")
	case path.Ext(f.Name) == "" && w.admitFolder(*f):
		w.Warnings = append(w.Warnings, Note{f.Name, fmt.Sprintf("cannot follow the symlink: %v; if it led to jobspecs, they are left out; fix it, or exclude it in jobctl.hcl", tree.Cause(err))})
	}
	return 0, false
}

func (w *walker) admitFolder(f File) bool {
	switch rel := w.relative(f.Name); {
	case w.open[f.Resolved]:
		w.passOver(f.Name, "a symlink to a folder above it")
	case path.Base(rel) == ".terraform":
		w.passOver(f.Name, "Terraform's downloads")
	case w.ignored(f.Name, true):
		w.passOver(f.Name, "ignored by Git")
	case matches(w.Exclude, rel):
		w.passOver(f.Name, "excluded in jobctl.hcl")
	case !w.mayInclude(rel):
		w.passOver(f.Name, "not included in jobctl.hcl")
	default:
		return true
	}
	return false
}

func (w *walker) admitFile(name string) bool {
	base := path.Base(name)
	if _, ok := stem(base); !ok && !w.namedAsLevant(name) {
		if strings.Contains(base, ".nomad.") {
			w.passOver(name, "not named like a jobspec; it may be a template or a backup")
		}
		return false
	}
	switch rel := w.relative(name); {
	case strings.EqualFold(rel, SettingsFile):
	case strings.HasPrefix(base, ".#"), strings.HasPrefix(base, "._"):
		w.passOver(name, "an editor's or the system's side file")
	case w.ignored(name, false):
		w.passOver(name, "ignored by Git")
	case matches(w.Exclude, rel):
		w.passOver(name, "excluded in jobctl.hcl")
	case !w.included(rel):
		w.passOver(name, "not included in jobctl.hcl")
	case strings.EqualFold(base, SettingsFile):
		w.Warnings = append(w.Warnings, Note{name, "these settings are not read, as only the project's root has any; run jobctl in that folder, or exclude it"})
	case hasSuffixFold(base, varsSuffix):
		w.passOver(name, VariableFile)
	case !utf8.ValidString(name): // the ledger could not hold it
		w.fail(name, "the path is not UTF-8; rename it, or exclude it in jobctl.hcl")
	default:
		return true
	}
	return false
}

func (w *walker) ignored(name string, dir bool) bool { return w.Ignored != nil && w.Ignored(name, dir) }

func (w *walker) relative(name string) string {
	if w.Dir == "." {
		return name
	}
	return name[len(w.Dir)+1:]
}

func matches(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if doublestar.MatchUnvalidated(pattern, name) {
			return true
		}
	}
	return false
}

func (w *walker) included(name string) bool { return w.Include == nil || Covers(w.Include, name) }

// mayInclude reports whether a pattern can match anything in the folder.
func (w *walker) mayInclude(folder string) bool {
	for _, pattern := range w.Include {
		base, rest := doublestar.SplitPattern(pattern)
		deep := strings.Contains(rest, "/") || strings.Contains(rest, "**")
		if Under(folder, base) || deep && Under(base, folder) {
			return true
		}
	}
	return w.included(folder)
}

// Under reports whether name is the folder or lies inside it.
func Under(folder, name string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return folder == "." || ok && (rest == "" || rest[0] == '/')
}
