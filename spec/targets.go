package spec

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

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
