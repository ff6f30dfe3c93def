package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/edit"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// An Assignment says which variables of a job Set changes.
type Assignment struct {
	// Job is an ID, or "namespace/id".
	Job string
	// Vars holds name=value pairs or, with From, names.
	Vars []string
	// From is the target whose values are copied.
	From string
}

// An Edit is what Set found to do.
type Edit struct {
	// Files holds the new contents of each file that changes, by its path without symlinks.
	Files map[string][]byte
	// Values has an entry for each variable, changed or not.
	Values []EditedValue
	// Before and After are the job in each target that the edit is for. After is never empty.
	Before, After []*Spec
	Warnings      []*Error
	// Sensitive is that of the Project.
	Sensitive []string
}

// An EditedValue is one variable of an Edit. Old and New are HCL, and may be secret. Old is
// "" if the variable had no value.
type EditedValue struct {
	Name, File, Old, New string
	// Changed is false if the file had that value already.
	Changed bool
}

// Set works out how to give values to a job's variables for Options.Target, or without one for
// every target that has none of its own. It writes nothing. It returns an error if the job
// would not load, if a value would have no effect, or if another job or target would change.
func Set(fsys fs.FS, opts Options, a Assignment) (*Edit, error) {
	opts.Paths, opts.Jobs, opts.Cache, opts.Isolated, opts.AllowUnusedVars = nil, nil, nil, true, true
	names, texts, err := a.split(opts.Target)
	if err != nil {
		return nil, err
	}
	// The environment is the weakest source, and nothing of it belongs in a file.
	opts.Environ = slices.DeleteFunc(slices.Clone(opts.Environ), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(entry, "NOMAD_VAR_"+name+"=") })
	})
	s := &setter{opts: opts, disk: fsys, edited: overlay{FS: fsys, files: map[string][]byte{}}, names: names}
	if s.before, err = loadEveryTarget(fsys, opts); err != nil {
		return nil, err
	}
	if s.file, err = s.findFile(a.Job, opts.Target); err != nil {
		return nil, err
	}
	job, err := openJobValues(fsys, opts, opts.Target, s.file)
	if err != nil {
		return nil, err
	}
	values, err := s.newValues(job, a, texts)
	if err != nil {
		return nil, err
	}
	e := &Edit{Files: s.edited.files, Sensitive: job.loader.config.sensitive}
	for i, name := range names {
		edited, err := s.write(job, name, values[i])
		if err != nil {
			return nil, err
		}
		e.Values = append(e.Values, edited)
	}
	return e, s.check(e, values)
}

func (a Assignment) split(target string) (names, texts []string, err error) {
	switch {
	case a.From != "" && target == "":
		return nil, nil, errors.New("--from copies values to another target; name that with --target")
	case a.From != "" && a.From == target:
		return nil, nil, fmt.Errorf("--from and --target both name %q; give two targets", target)
	}
	for _, pair := range a.Vars {
		name, text, hasValue := strings.Cut(pair, "=")
		switch {
		case a.From != "" && hasValue:
			return nil, nil, fmt.Errorf("--from gives the value of %q; write only its name, or leave out --from", name)
		case name == "" || (a.From == "" && !hasValue):
			return nil, nil, errors.New("each variable needs a name and a value; write it like image=web:2, or copy its value with --from TARGET")
		case slices.Contains(names, name):
			return nil, nil, fmt.Errorf("variable %q is given twice; keep one", name)
		}
		names, texts = append(names, name), append(texts, text)
	}
	return names, texts, nil
}

// A setter is one call of Set.
type setter struct {
	opts   Options
	disk   fs.FS
	edited overlay
	// before holds the project for each target, and under "" for none.
	before map[string]*Project
	// file is the job's jobspec or instance.
	file  string
	names []string
}

func loadEveryTarget(fsys fs.FS, opts Options) (map[string]*Project, error) {
	chosen, err := Load(fsys, opts)
	if err != nil {
		return nil, err
	}
	all := map[string]*Project{opts.Target: chosen}
	for _, t := range append([]Target{{}}, chosen.Targets...) {
		if all[t.Name] != nil {
			continue
		}
		opts.Target = t.Name
		// A target that does not load has no job that could change.
		if all[t.Name], err = Load(fsys, opts); err != nil {
			all[t.Name] = &Project{}
		}
	}
	return all, nil
}

// findFile also finds a job that does not load, since it may only lack the value.
func (s *setter) findFile(job, target string) (string, error) {
	p := s.before[target]
	var files, ids []string
	for _, spec := range p.Specs {
		ids = append(ids, spec.ID)
		if job == spec.ID || job == spec.Namespace+"/"+spec.ID {
			files = append(files, spec.File)
		}
	}
	_, bare, _ := strings.Cut(job, "/")
	for _, e := range p.Errors {
		if e.Job != "" && (e.Job == job || (e.Job == bare && len(files) == 0)) {
			if !isJobFile(e.File) {
				return "", e
			}
			files = append(files, e.File)
		}
	}
	slices.Sort(files)
	switch files = slices.Compact(files); {
	case len(files) == 1:
		return files[0], nil
	case len(files) > 1:
		return "", fmt.Errorf("%s define a job %q; say which with NAMESPACE/ID or --target", strings.Join(files, " and "), job)
	case slices.ContainsFunc(p.Excluded, func(e Exclusion) bool { return e.Job == job }) && target != "":
		return "", fmt.Errorf("target %q excludes the job %q; choose another target", target, job)
	case p.NeedsTarget && len(p.Excluded) > 0:
		return "", fmt.Errorf("there is no job %q without a target; choose one with --target", job)
	}
	return "", fmt.Errorf("there is no job %q%s", job, cmp.Or(syntax.Suggest(job, slices.Values(ids)), "; `jobctl validate --verbose` lists the jobs"))
}

func (s *setter) newValues(job *jobValues, a Assignment, texts []string) (values []cty.Value, err error) {
	var from *jobValues
	if a.From != "" {
		if from, err = s.openFrom(a); err != nil {
			return nil, err
		}
	}
	for i, name := range s.names {
		declaration, err := job.declaration(name)
		if err != nil {
			return nil, err
		}
		var value cty.Value
		if from == nil {
			value, err = declaration.Parse(name, texts[i], job.value(name))
		} else if value = from.value(name); value == cty.NilVal {
			err = fmt.Errorf("variable %q has no value in target %q, so there is nothing to copy", name, a.From)
		}
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (s *setter) openFrom(a Assignment) (*jobValues, error) {
	opts := s.opts
	opts.Target = a.From
	if _, err := newLoader(s.disk, opts); err != nil {
		return nil, err
	}
	file, err := s.findFile(a.Job, a.From)
	if err != nil {
		return nil, err
	}
	return openJobValues(s.disk, opts, a.From, file)
}

// write puts one value into the overlay.
func (s *setter) write(job *jobValues, name string, value cty.Value) (EditedValue, error) {
	place := job.placeOf(name)
	edited := EditedValue{Name: name, File: place.file, New: edit.Text(value)}
	if old := job.value(name); old != cty.NilVal {
		edited.Old = edit.Text(old)
	}
	if origin := job.flagFor(name); origin != "" {
		return edited, fmt.Errorf("%s also gives %q a value, and beats every file; leave it out", origin, name)
	}
	if place.holds != cty.NilVal && edit.Text(place.holds) == edited.New {
		return edited, nil
	}
	resolved, data, err := s.edited.read(job.loader.tree, place.file)
	if err != nil {
		return edited, err
	}
	if s.edited.files[resolved], err = place.set(data, name, value); err != nil {
		return edited, err
	}
	edited.Changed = true
	return edited, nil
}
