package spec

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/template"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// renderPack makes the jobs of an instance whose source is a pack. If one of them does
// not load, none does.
func (l *loader) renderPack(u *unit, s *source, layers []layer, files *tree.Files) {
	var out template.Output
	own, diags := u.valuesOf(layers, func(f *sharedFile) (jobspec.Values, hcl.Diagnostics) { return f.packValues() })
	diags = append(diags, s.faults...)
	inGit := slices.Concat(l.values.target, own)
	in := template.Input{Values: slices.Concat(inGit, l.values.flags), Files: files, Env: l.env}
	if !diags.HasErrors() {
		out, diags = s.pack.Render(in)
	}
	u.declared = out.Declared
	if diags.HasErrors() {
		u.errors, u.warnings = l.describeRendered(u, in, out.Jobs, diags)
		u.unloaded = l.firstUnloaded(u.Name, out)
		return
	}
	jobs := make([]outcome, len(out.Jobs))
	for i, job := range out.Jobs {
		o := &jobs[i]
		o.setRendered(u.Name, job, l.withEnvironment(out.Given))
		o.spec.fromPack = true
	}
	jobs[0].declared, jobs[0].offered = u.declared, u.offered
	l.traceCallersValues(jobs, func() (template.Output, hcl.Diagnostics) {
		return s.pack.Render(template.Input{Values: inGit, Files: files})
	})
	jobs[0].mayHaveMore = jobs[0].mayHaveMore || template.InDoubt(diags)
	u.outcome, u.more = jobs[0], jobs[1:]
	_, u.warnings = l.describeRendered(u, in, out.Jobs, append(diags, misplaced(files)...))
}

func (l *loader) withEnvironment(given map[string]string) map[string]string {
	all := make(map[string]string, len(given)+len(l.env))
	maps.Copy(all, given)
	maps.Copy(all, l.env)
	return all
}

func (l *loader) firstUnloaded(file string, out template.Output) *Rendered {
	for _, job := range out.Jobs {
		if job.Job == nil {
			return &Rendered{File: file, Template: job.Template, Text: string(job.Source), Values: l.withEnvironment(out.Given)}
		}
	}
	return nil
}

// describeRendered words the faults of templates. One in the HCL that a template gave shows that line.
func (l *loader) describeRendered(u *unit, in template.Input, jobs []template.Job, diags hcl.Diagnostics) (errs, warnings []*Error) {
	d := describer{file: u.Name, job: u.id, values: in.Values, sensitive: l.config.sensitive}
	for _, diag := range diags {
		e := d.one(diag)
		if at := diag.Context; at != nil {
			if i := slices.IndexFunc(jobs, func(j template.Job) bool { return j.Template == at.Filename }); i >= 0 {
				e.Excerpt = d.renderedExcerpt(jobs[i].Source, *at, in.Env)
			}
		}
		if diag.Severity == hcl.DiagError {
			errs = append(errs, e)
		} else {
			warnings = append(warnings, e)
		}
	}
	errs, warnings = tidy(errs), tidy(warnings)
	blameInstance(u.Name, errs, warnings)
	return errs, warnings
}

// renderedExcerpt is excerpt for a text in which the values of variables stand as literals.
func (d describer) renderedExcerpt(src []byte, at hcl.Range, env map[string]string) string {
	d.src, d.values = src, lineByLine(d.values, env)
	start := min(at.Start.Byte, len(src))
	line, _, _ := bytes.Cut(src[bytes.LastIndexByte(src[:start], '\n')+1:], []byte("\n"))
	hidden := d.hide(string(line))
	if hidden == string(line) {
		return d.excerpt(at)
	}
	d.src = []byte(hidden)
	unmarked, _, _ := strings.Cut(d.excerpt(hcl.Range{End: hcl.Pos{Byte: len(hidden)}}), "\n")
	return unmarked
}

// lineByLine returns each line of each value, as one line of a text may hold only a part of one.
func lineByLine(sources []jobspec.Values, env map[string]string) []jobspec.Values {
	var all []jobspec.Values
	add := func(name string, texts ...string) {
		var lines []cty.Value
		for line := range strings.Lines(strings.Join(texts, "\n")) {
			lines = append(lines, cty.StringVal(strings.TrimSpace(line)))
		}
		for _, text := range texts {
			lines = append(lines, cty.StringVal(text))
		}
		all = append(all, jobspec.Values{ByName: map[string]jobspec.Value{name: {Value: cty.TupleVal(lines)}}})
	}
	for _, source := range sources {
		for name, given := range source.ByName {
			add(name, texts(given)...)
		}
	}
	for name, value := range env {
		add(name, value)
	}
	return all
}
