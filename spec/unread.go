package spec

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// strayVarFiles warns of each JOB.NAME.vars.hcl that nothing reads, since NAME is no target or JOB is no job.
func (l *loader) strayVarFiles(found discover.Found, excluded []Exclusion) (warnings []*Error) {
	jobs := map[string]string{}
	for _, f := range found.Files {
		jobs[discover.Stem(f.Name)] = f.Resolved
	}
	for _, e := range excluded {
		jobs[discover.Stem(e.File)] = e.File
	}
	for _, note := range found.PassedOver {
		if _, isVars := discover.VarsStem(note.Path); !isVars {
			jobs[discover.Stem(note.Path)] = cmp.Or(jobs[discover.Stem(note.Path)], note.Path)
		}
	}
	instances := sync.OnceValue(func() string { return l.instanceTexts(jobs) })
	for _, note := range found.PassedOver {
		stem, isVars := discover.VarsStem(note.Path)
		if !isVars || jobs[stem] != "" {
			continue
		}
		name := strings.TrimPrefix(path.Ext(stem), ".")
		job := jobs[strings.TrimSuffix(stem, "."+name)]
		var message string
		switch _, known := l.config.targets[name]; {
		case !known && job != "":
			message = fmt.Sprintf("this file is not read, since there is no target %q, only %s; rename it, or add the target to %s",
				name, strings.Join(l.config.targetNames(), ", "), l.config.name)
		case known && job == "" && note.Text == discover.VariableFile:
			message = fmt.Sprintf("this file is not read, since its folder has no jobspec or instance named %q; rename it, or list it in var_files",
				path.Base(strings.TrimSuffix(stem, "."+name)))
		}
		if message != "" && !l.isListed(note.Path, instances()) {
			warnings = append(warnings, &Error{File: note.Path, Message: message})
		}
	}
	return warnings
}

// varFilesBesideSources warns of each variable file that lies beside a source, is named for it or for one
// of its instances, and is not read. Discovery may never have seen that folder.
func (l *loader) varFilesBesideSources(units []*unit, p *Project) (warnings []*Error) {
	jobs, meantFor, folders := map[string]string{}, map[string]string{}, map[string]bool{}
	for _, u := range units {
		jobs[discover.Stem(u.Name)] = u.Resolved
		if name, _ := discover.InstanceName(u.Name); u.source.resolved != "" {
			folder := path.Dir(u.source.name)
			folders[folder] = true
			meantFor[discover.Stem(u.source.name)], meantFor[path.Join(folder, name)] = u.Name, u.Name
		}
	}
	for _, e := range p.Excluded {
		jobs[discover.Stem(e.File)] = e.File
	}
	instances := sync.OnceValue(func() string { return l.instanceTexts(jobs) })
	for folder := range folders {
		entries, _ := fs.ReadDir(l.tree.FS, folder)
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			stem, isVars := discover.VarsStem(name)
			if meantFor[stem] == "" && jobs[stem] == "" {
				stem = strings.TrimSuffix(stem, path.Ext(stem)) // without a target's name
			}
			unread := isVars && meantFor[stem] != "" && jobs[stem] == "" && !l.isListed(name, instances())
			if unread && !slices.ContainsFunc(p.Warnings, func(w *Error) bool { return w.File == name }) {
				message := "this file is not read, since instances take no values from beside their source; list it in the var_files of " + meantFor[stem]
				warnings = append(warnings, &Error{File: name, Message: message})
			}
		}
	}
	return warnings
}

// instanceTexts joins the texts of those files that are instances.
func (l *loader) instanceTexts(files map[string]string) string {
	var all strings.Builder
	for _, file := range files {
		if _, named := discover.InstanceName(file); named {
			src, _ := l.tree.Read(file, syntax.MaxFileSize)
			all.Write(src)
		}
	}
	return all.String()
}

// isListed reports whether a flag, a target or an instance names a variable file.
func (l *loader) isListed(name, instances string) bool {
	base := path.Base(name)
	inFlags := slices.ContainsFunc(l.opts.VarFiles, func(f VarFile) bool { return path.Base(cleanPath(f.Name)) == base })
	return inFlags || strings.Contains(string(l.config.src), base+`"`) || strings.Contains(instances, base+`"`)
}
