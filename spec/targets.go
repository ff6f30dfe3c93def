package spec

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// addTargets tells the project about all its targets, and what the chosen one leaves out.
func (l *loader) addTargets(p *Project, found discover.Found) error {
	for _, name := range l.config.targetNames() {
		p.Targets = append(p.Targets, l.config.targets[name].Target)
	}
	if l.config.targetsChooseFiles() {
		p.Excluded, p.NeedsTarget = l.excluded(found), l.target.Name == ""
	}
	for _, e := range p.Excluded {
		if l.target.Name != "" && slices.Contains(l.selection.paths, e.File) {
			return fmt.Errorf("target %q excludes %s; choose another --target, or change its include or exclude in %s", l.target.Name, e.File, l.config.name)
		}
	}
	if !p.Narrowed && len(p.Targets) > 0 {
		p.Warnings = append(p.Warnings, l.strayVarFiles(found, p.Excluded)...)
	}
	return nil
}

func (c *config) targetsChooseFiles() bool {
	for _, t := range c.targets {
		if len(t.scope.include) > len(c.common.include) || len(t.scope.exclude) > len(c.common.exclude) {
			return true
		}
	}
	return false
}

// excluded returns the files that the project or any target has, and that were not found.
func (l *loader) excluded(found discover.Found) (excluded []Exclusion) {
	widest := discover.Rules{Dir: l.dir, Exclude: l.config.common.exclude, Ignored: l.opts.Ignored}
	for _, t := range l.config.targets {
		widest.Levant = append(widest.Levant, t.scope.levantFiles()...)
		if l.config.common.include != nil {
			widest.Include = append(widest.Include, t.scope.include...)
		}
	}
	has := make(map[string]bool, len(found.Files))
	for _, f := range found.Files {
		has[f.Name] = true
	}
	for _, f := range l.selection.objects.without(discover.Walk(l.tree, widest, l.folder)).Files {
		if !has[f.Name] {
			src, _ := l.tree.ReadResolved(f.Resolved, syntax.MaxFileSize)
			excluded = append(excluded, Exclusion{f.Name, cmp.Or(discover.GuessID(src), path.Base(discover.Stem(f.Name)))})
		}
	}
	return excluded
}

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

// nameTargetsWithValues rewords each error about a variable without a value that some targets do not have.
func (l *loader) nameTargetsWithValues(p *Project) {
	unset := func(e *Error) bool { return strings.HasSuffix(e.Message, jobspec.UnsetAdvice) }
	if l.target.Name != "" || !slices.ContainsFunc(p.Errors, unset) {
		return
	}
	giving := make([][]string, len(p.Errors))
	for _, target := range l.config.targetNames() {
		opts := l.opts
		opts.Target, opts.Cache, opts.Isolated, opts.AllowUnusedVars = target, nil, true, true
		other, err := Load(l.tree.FS, opts)
		if err != nil {
			continue
		}
		for i, e := range p.Errors {
			fails := slices.ContainsFunc(other.Errors, func(o *Error) bool { return *o == *e })
			if unset(e) && !fails && !slices.ContainsFunc(other.Excluded, func(x Exclusion) bool { return x.File == e.File }) {
				giving[i] = append(giving[i], "--target "+target)
			}
		}
	}
	for i, flags := range giving {
		if len(flags) > 0 {
			reworded := *p.Errors[i] // a Cache shares the error
			reworded.Message = strings.TrimSuffix(reworded.Message, jobspec.UnsetAdvice) + " without a target; add " + strings.Join(flags, " or ")
			p.Errors[i], p.NeedsTarget = &reworded, true
		}
	}
}
