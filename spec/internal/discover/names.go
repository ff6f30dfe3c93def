package discover

import (
	"io/fs"
	"path"
	"strings"
)

// SettingsFile is the name of a project's settings.
const SettingsFile = "jobctl.hcl"

// Settings returns the name of the settings in a folder, in whatever case it has
// there, or "" without any.
func Settings(fsys fs.FS, folder string) (name string, err error) {
	entries, err := fs.ReadDir(fsys, folder)
	for _, e := range entries {
		if strings.EqualFold(e.Name(), SettingsFile) {
			name = e.Name() // lower case sorts last, and so wins
		}
	}
	return name, err
}

const varsSuffix = ".vars.hcl"

// suffixes are the endings of jobspecs. The first three are used for nothing else.
var suffixes = [...]string{".nomad.hcl", ".nomad.json", ".nomad", ".hcl", ".job"}

func hasSuffixFold(name, suffix string) bool {
	return len(name) >= len(suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix)
}

// stem returns a name without its ending, if that is a jobspec's.
func stem(name string) (string, bool) {
	for _, suffix := range suffixes {
		if hasSuffixFold(name, suffix) {
			return name[:len(name)-len(suffix)], true
		}
	}
	rest := strings.TrimSuffix(name, path.Ext(name))
	if namedAsTemplate(name) && namedAsJob(rest) { // web.nomad.tpl
		rest, _ = stem(rest)
	}
	return rest, false
}

// MayHoldJob reports whether a file is named like a jobspec, or like a template of one.
func MayHoldJob(name string) bool {
	_, ok := stem(name)
	return ok || namedAsTemplate(name)
}

func namedAsJob(name string) bool {
	return hasSuffixFold(name, suffixes[0]) || hasSuffixFold(name, suffixes[1]) || hasSuffixFold(name, suffixes[2])
}

// InstanceSuffix ends the name of a file that makes jobs from a shared source.
const InstanceSuffix = ".instance.hcl"

// InstanceName returns the NAME of a file that is called NAME.instance.hcl.
func InstanceName(file string) (name string, ok bool) {
	base := path.Base(file)
	if !hasSuffixFold(base, InstanceSuffix) {
		return "", false
	}
	return base[:len(base)-len(InstanceSuffix)], true
}

// varFiles maps the stems of a folder's variable files to their names.
type varFiles map[string]string

func varFilesIn(entries []fs.DirEntry) varFiles {
	files := varFiles{}
	for _, e := range entries {
		if name := e.Name(); hasSuffixFold(name, varsSuffix) {
			files[name[:len(name)-len(varsSuffix)]] = name
		}
	}
	return files
}

func (v varFiles) of(jobspec, target string) (names []string) {
	dir, base := path.Split(jobspec)
	own, _ := stem(base)
	names = v.withStem(dir, own, target)
	if instance, ok := InstanceName(base); ok && names == nil {
		return v.withStem(dir, instance, target)
	}
	return names
}

func (v varFiles) withStem(dir, own, target string) (names []string) {
	if name, ok := v[own]; ok {
		names = append(names, dir+name)
	}
	if name, ok := v[own+"."+target]; ok && target != "" {
		names = append(names, dir+name)
	}
	return names
}
