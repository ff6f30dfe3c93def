package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/edit"
)

// check loads every target with the edit in place.
func (s *setter) check(e *Edit, values []cty.Value) error {
	after, err := loadEveryTarget(s.edited, s.opts)
	if err != nil {
		return err
	}
	var failure error
	for _, target := range slices.Sorted(maps.Keys(after)) {
		meant := s.opts.Target == "" || s.opts.Target == target
		if err := s.checkOthers(e, target, meant, after[target]); err != nil {
			return err
		}
		if !meant {
			continue
		}
		was, is := s.specsIn(s.before[target]), s.specsIn(after[target])
		if fault := s.faultIn(after[target], e); fault != nil {
			failure = fmt.Errorf("the job would not load%s, so nothing was changed: %w", inTarget(target), fault)
			if len(was) > 0 || target == s.opts.Target && target != "" {
				return failure
			}
			continue
		}
		e.Warnings = append(e.Warnings, renamed(was, is, target)...)
		e.Before, e.After = append(e.Before, was...), append(e.After, is...)
	}
	if len(e.After) == 0 {
		return cmp.Or(failure, fmt.Errorf("%s would define no job, so nothing was changed", s.file))
	}
	return s.checkEffect(e, values, after)
}

// renamed warns of each job that the file no longer defines.
func renamed(before, after []*Spec, target string) (warnings []*Error) {
	for _, was := range before {
		if !slices.ContainsFunc(after, func(is *Spec) bool { return is.key() == was.key() }) {
			message := fmt.Sprintf("this no longer defines the job %q%s, which runs on until it is pruned", was.Namespace+"/"+was.ID, inTarget(target))
			warnings = append(warnings, &Error{File: was.File, Message: message})
		}
	}
	return warnings
}

func inTarget(name string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf(" in target %q", name)
}

func (s *setter) specsIn(p *Project) []*Spec {
	return slices.DeleteFunc(slices.Clone(p.Specs), func(spec *Spec) bool { return spec.File != s.file })
}

func (s *setter) faultIn(p *Project, e *Edit) *Error {
	for _, fault := range p.Errors {
		edited := slices.ContainsFunc(e.Values, func(v EditedValue) bool { return v.File == fault.File })
		if fault.File == s.file || edited {
			return fault
		}
	}
	return nil
}

// checkOthers catches a file that is shared: through a symlink, var_files, or a name that fits two jobs.
func (s *setter) checkOthers(e *Edit, target string, meant bool, after *Project) error {
	hashes := map[[2]string]bool{}
	for _, spec := range after.Specs {
		hashes[[2]string{spec.File, spec.Hash()}] = true
	}
	for _, spec := range s.before[target].Specs {
		if (spec.File != s.file || !meant) && !hashes[[2]string{spec.File, spec.Hash()}] {
			return fmt.Errorf("job %q%s would change too, since it also reads %s; give each a file of its own",
				spec.ID, inTarget(target), strings.Join(slices.Sorted(maps.Keys(e.Files)), " or "))
		}
	}
	return nil
}

// checkEffect reads each value back, as every target that the edit is for would.
func (s *setter) checkEffect(e *Edit, values []cty.Value, after map[string]*Project) error {
	targets := []string{s.opts.Target}
	if s.opts.Target == "" {
		targets = slices.Sorted(maps.Keys(after))
	}
	targets = slices.DeleteFunc(targets, func(target string) bool { return len(s.specsIn(after[target])) == 0 })
	overridden := make([][]string, len(values))
	for _, target := range targets {
		old, err := openJobValues(s.disk, s.opts, target, s.file)
		if err != nil {
			return err
		}
		job, err := openJobValues(s.edited, s.opts, target, s.file)
		if err != nil {
			return err
		}
		for i, name := range s.names {
			switch origin := old.targetsOrigin(name); {
			case edit.Text(job.value(name)) != e.Values[i].New && target == s.opts.Target:
				return fmt.Errorf("%s would override the value for %q, so nothing was changed; edit it there", job.origin(name), name)
			case edit.Text(job.value(name)) != e.Values[i].New:
				overridden[i] = append(overridden[i], target)
			case target != s.opts.Target && origin != "" && edit.Text(old.value(name)) != e.Values[i].New:
				return fmt.Errorf("%s has its own value for %q, which %s would replace; set it for one target with --target", origin, name, e.Values[i].File)
			}
		}
	}
	named := len(slices.DeleteFunc(targets, func(target string) bool { return target == "" }))
	for i, own := range overridden {
		if len(own) > 0 && len(own) == named {
			return fmt.Errorf("every target has its own value for %q, which would override this one; add --target %s", s.names[i], strings.Join(own, " or --target "))
		}
		for _, target := range own {
			e.Warnings = append(e.Warnings, &Error{Message: fmt.Sprintf("target %q keeps its own value for %q; change that with --target %s", target, s.names[i], target)})
		}
	}
	return nil
}
