package spec

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/spec/internal/discover"
)

// objectFiles are the files that the manage block lists.
type objectFiles struct {
	kinds      map[string]object.Kind
	globs      map[object.Kind][]string
	passedOver []PassedOver
	warnings   []*Error
}

// has reports whether a path is one of the files, or a folder above one.
func (f objectFiles) has(name string) bool {
	for file := range f.kinds {
		if discover.Under(name, file) {
			return true
		}
	}
	return false
}

// without takes the files out of what may be jobspecs.
func (f objectFiles) without(found discover.Found) discover.Found {
	found.Files = slices.DeleteFunc(found.Files, func(file discover.File) bool { return f.kinds[file.Name] != "" })
	found.PassedOver = slices.DeleteFunc(found.PassedOver, func(note discover.Note) bool { return f.kinds[note.Path] != "" })
	return found
}

func (l *loader) findObjectFiles() (objectFiles, error) {
	found := objectFiles{kinds: map[string]object.Kind{}, globs: map[object.Kind][]string{}}
	for _, kind := range object.Kinds {
		for _, glob := range l.config.managed[kind] {
			if err := l.addObjectFiles(&found, kind, glob); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

func (l *loader) addObjectFiles(found *objectFiles, kind object.Kind, glob setting) error {
	pattern := glob.text
	if _, info, err := l.tree.Resolve(l.folder, pattern); err == nil && info.IsDir() {
		pattern += "/**"
	}
	found.globs[kind] = append(found.globs[kind], pattern)
	matches, err := l.tree.Files(l.folder, l.folder).Glob(".", pattern)
	if err != nil {
		return l.config.errorAt(glob.at, "cannot list %s: %v", glob.text, err)
	}
	if len(matches) == 0 {
		message := fmt.Sprintf("%s: %q matches no file", kind.Setting(), glob.text)
		found.warnings = append(found.warnings, &Error{File: l.config.name, Line: glob.at.Start.Line, Message: message})
	}
	for _, match := range matches {
		name := path.Join(l.dir, match)
		if reason := l.whyNoObject(match); reason != "" {
			found.passedOver = append(found.passedOver, PassedOver{name, reason})
			continue
		}
		if other := found.kinds[name]; other != "" && other != kind {
			return l.config.errorAt(glob.at, "%s is listed in both %s and %s; narrow one of them", name, other.Setting(), kind.Setting())
		}
		found.kinds[name] = kind
	}
	return nil
}

// besideObjects holds the endings of files that lie beside those of objects.
var besideObjects = []string{".md", ".txt", "~", ".bak", ".orig", ".example"}

// whyNoObject says why a file in the project's folder is skipped although a glob matches it.
func (l *loader) whyNoObject(relative string) string {
	base := strings.ToLower(path.Base(relative))
	endsIn := func(ending string) bool { return strings.HasSuffix(base, ending) }
	if strings.HasPrefix(base, ".") || base == "readme" || base == discover.SettingsFile || slices.ContainsFunc(besideObjects, endsIn) {
		return "not named like an object's file"
	}
	for name := relative; name != "."; name = path.Dir(name) {
		if l.opts.Ignored != nil && l.opts.Ignored(path.Join(l.dir, name), name != relative) {
			return "ignored by Git"
		}
		if slices.ContainsFunc(l.config.exclude, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }) {
			return "excluded in jobctl.hcl"
		}
	}
	return ""
}
