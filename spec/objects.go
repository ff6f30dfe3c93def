package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// loadObjects returns the objects, and gives the project the faults of the selected ones.
func (l *loader) loadObjects(p *Project, files objectFiles, units []*unit) *object.Project {
	if !p.Narrowed {
		p.Warnings = slices.Concat(p.Warnings, files.warnings, l.idlePolicies(files))
	}
	if l.config.managed == nil {
		return nil
	}
	objects := &object.Project{
		Region: cmp.Or(l.target.Region, l.opts.Region), CallersRegion: l.target.Region == "",
		Caller: identity.Caller{Dir: l.dir, Namespace: cmp.Or(l.opts.Namespace, "default"), Region: l.opts.Region},
		Files:  map[string]object.Listed{}, Globs: files.globs, Jobs: objectJobs(units), Gone: p.gone,
	}
	namespace := cmp.Or(l.target.Namespace, objects.Caller.Namespace)
	policies := l.config.policyFlags(namespace)
	unlisted := newUnlistedFiles(l.tree, files.kinds)
	objects.Policies, objects.Unlisted, objects.Unread = policies, unlisted.declaring, unlisted.unreadFolders
	for _, name := range slices.Sorted(maps.Keys(files.kinds)) {
		listed := object.Listed{Kind: files.kinds[name], Selected: l.selection.hasObjectFile(name)}
		o, err := parseObject(l.tree, name, listed.Kind, object.File{Name: name, Namespace: namespace, Policies: policies})
		if err != nil {
			listed.Fault = faultOf(err)
		} else {
			o.CallersNamespace = o.CallersNamespace && l.target.Namespace == ""
			objects.Objects = append(objects.Objects, o)
		}
		objects.Files[name] = listed
	}
	refuseDuplicates(objects)
	p.addObjectFaults(objects)
	p.addPassedOver(files.passedOver)
	return objects
}

// parseObject reads the file at name as the contents of file.
func parseObject(t *tree.Tree, name string, kind object.Kind, file object.File) (o *object.Object, err error) {
	defer contain.Panic(&err)
	data, err := t.Read(name, syntax.MaxFileSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", tree.Cause(err))
	}
	file.Data = syntax.TrimBOM(data)
	if o, err = objectParsers[kind](file); err != nil {
		return nil, err
	}
	o.File = name
	return o, nil
}

func faultOf(err error) *object.Error {
	if fault, ok := errors.AsType[*object.Error](err); ok {
		return fault
	}
	return &object.Error{Message: err.Error()}
}

// refuseDuplicates fails both files that declare one object. A name that is encrypted is
// checked once it is known.
func refuseDuplicates(p *object.Project) {
	fail := func(o, other *object.Object) {
		listed := p.Files[o.File]
		listed.Fault = object.Errorf(0, "%s is also declared in %s; remove one of them", o.Key, other.File)
		p.Files[o.File] = listed
	}
	first := map[object.Key]*object.Object{}
	for _, o := range p.Objects {
		if other := first[o.Key]; other != nil && o.Name != "" {
			fail(o, other)
			fail(other, o)
		}
		first[o.Key] = o
	}
	p.Objects = slices.DeleteFunc(p.Objects, func(o *object.Object) bool { return p.Files[o.File].Fault != nil })
}

func (p *Project) addObjectFaults(objects *object.Project) {
	for name, listed := range objects.Files {
		if listed.Selected && listed.Fault != nil {
			p.Errors = append(p.Errors, &Error{File: name, Line: listed.Fault.Line, Message: listed.Fault.Message})
		}
	}
	for _, o := range objects.Selected() {
		for _, w := range o.Warnings {
			p.Warnings = append(p.Warnings, &Error{File: o.File, Line: w.Line, Message: w.Message})
		}
	}
}

func (p *Project) addPassedOver(more []PassedOver) {
	p.PassedOver = append(p.PassedOver, more...)
	slices.SortStableFunc(p.PassedOver, func(a, b PassedOver) int { return cmp.Compare(a.File, b.File) })
	p.PassedOver = slices.CompactFunc(p.PassedOver, func(a, b PassedOver) bool { return a.File == b.File })
}

// idlePolicies warns of policy blocks whose name no listed file has.
func (l *loader) idlePolicies(files objectFiles) (warnings []*Error) {
	var names []string
	for file, kind := range files.kinds {
		if kind == object.Policy {
			names = append(names, stemOf(file))
		}
	}
	slices.Sort(names)
	for name, block := range l.config.policies {
		if !slices.Contains(names, name) {
			hint := cmp.Or(syntax.Suggest(name, slices.Values(names)), "; list its file in manage { policies = [...] }")
			warnings = append(warnings, &Error{File: l.config.name, Line: block.at.Start.Line, Message: fmt.Sprintf("policy %q matches no file%s", name, hint)})
		}
	}
	return warnings
}

func objectJobs(units []*unit) (jobs []object.Job) {
	keyOf := func(s *Spec) job.Key { return job.Key{Region: s.Region, Namespace: s.Namespace, ID: s.ID} }
	for _, u := range units {
		if u.spec == nil {
			continue
		}
		j := object.Job{Key: keyOf(u.spec), Spec: u.spec.Job}
		for _, need := range u.spec.needs {
			j.DependsOn = append(j.DependsOn, keyOf(need))
		}
		jobs = append(jobs, j)
	}
	return jobs
}

// hasObjectFile is false in a run that is narrowed by --job, which brings only what its jobs need.
func (s selection) hasObjectFile(file string) bool {
	above := func(name string) bool { return discover.Under(name, file) }
	return len(s.globs) == 0 && (len(s.paths) == 0 || slices.ContainsFunc(s.paths, above))
}
