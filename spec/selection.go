package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// A selection is the jobs that a run covers: those in any of the paths that also
// match any of the globs.
type selection struct {
	paths, globs []string
	// objects are no jobspecs, but a path may name them too.
	objects objectFiles
}

func newSelection(opts Options) (selection, error) {
	s := selection{globs: opts.Jobs}
	for _, name := range opts.Paths {
		if name = cleanPath(name); strings.HasPrefix(name, "/") {
			return s, fmt.Errorf("%s is outside the repository; name a path inside it", name)
		}
		s.paths = append(s.paths, name)
	}
	return s, nil
}

func (s selection) narrowed() bool { return len(s.paths)+len(s.globs) > 0 }

func (s selection) has(u *unit) bool {
	return (len(s.paths) == 0 || slices.ContainsFunc(s.paths, u.under)) &&
		(len(s.globs) == 0 || slices.ContainsFunc(s.globs, u.matches))
}

func (u *unit) under(name string) bool {
	inside := func(file string) bool { return discover.Under(name, file) }
	return inside(u.Name) || slices.ContainsFunc(u.aliases, inside) || u.source.selectedBy(name)
}

// matches lets a file that did not load be in any namespace.
func (u *unit) matches(glob string) bool {
	if u.id == "" {
		return false
	}
	namespace, id, qualified := strings.Cut(glob, "/")
	return job.MatchName(glob, u.id) || qualified && job.MatchName(id, u.id) && (u.spec == nil || job.MatchName(namespace, u.spec.Namespace))
}

// check refuses a path or glob that selects nothing, as it is most likely misspelt.
func (s selection) check(units []*unit) error {
	for _, name := range s.paths {
		if !s.objects.has(name) && !slices.ContainsFunc(units, func(u *unit) bool { return u.under(name) }) {
			return fmt.Errorf("no jobspec was found in %s; --verbose on the whole project lists what is skipped", name)
		}
	}
	for _, glob := range s.globs {
		if !slices.ContainsFunc(units, func(u *unit) bool { return u.matches(glob) && s.has(u) }) {
			return noSuchJob(glob, units)
		}
	}
	return nil
}

func noSuchJob(glob string, units []*unit) error {
	if i := slices.IndexFunc(units, func(u *unit) bool { return u.matches(glob) }); i >= 0 {
		return fmt.Errorf("no job matches %q in the paths given; %s has one", glob, units[i].Name)
	}
	hint := syntax.Suggest(glob, slices.Values(jobIDs(units)))
	if i := slices.IndexFunc(units, func(u *unit) bool { return u.spec == nil }); i >= 0 && hint == "" {
		hint = fmt.Sprintf("; it may be in a file that did not load (%v)", units[i].errors[0])
	}
	return fmt.Errorf("no job matches %q%s", glob, cmp.Or(hint, "; `jobctl validate` checks the project's jobs"))
}

func jobIDs(units []*unit) []string {
	ids := make([]string, len(units))
	for i, u := range units {
		ids[i] = u.id
	}
	return ids
}

// fill gives the project the selected jobs, those they need, and their faults.
func (s selection) fill(p *Project, units []*unit) {
	added := make(map[*unit]bool, len(units))
	var add func(u *unit)
	add = func(u *unit) {
		if added[u] {
			return
		}
		added[u] = true
		p.Errors, p.Warnings = append(p.Errors, u.errors...), append(p.Warnings, u.warnings...)
		if u.unloaded != nil {
			p.Unloaded = append(p.Unloaded, *u.unloaded)
		}
		switch {
		case len(u.errors) > 0:
		case s.has(u):
			p.Specs = append(p.Specs, u.spec)
		default:
			p.Others = append(p.Others, u.spec)
		}
		for _, need := range u.needs {
			add(need)
		}
	}
	for _, u := range units {
		if s.has(u) {
			add(u)
		}
	}
	byKey := func(a, b *Spec) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ID, b.ID)) }
	slices.SortFunc(p.Specs, byKey)
	slices.SortFunc(p.Others, byKey)
}
