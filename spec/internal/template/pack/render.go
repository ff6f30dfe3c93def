package pack

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/template"
)

// Render returns the jobs of the pack and its dependencies.
func (p *Pack) Render(in template.Input) (out template.Output, diags hcl.Diagnostics) {
	values, diags := p.assign(in.Values, &out)
	diags = append(diags, p.warnings...)
	if diags.HasErrors() {
		return out, diags
	}
	var entries []template.Entry
	for _, part := range p.parts {
		dot := func() any { return part.context(values, in.Files) }
		for _, file := range part.jobs {
			entries = append(entries, template.Entry{Name: file.Name, Path: file.Path, Dot: dot})
		}
	}
	given := in.Values
	in.Values = without(given, values)
	jobs, more := p.program.Render(entries, in)
	out.Jobs, diags = jobs, append(diags, more...)
	for _, job := range jobs {
		out.Declared = append(out.Declared, job.Declared...)
	}
	if diags.HasErrors() {
		return out, diags
	}
	if len(jobs) == 0 {
		return out, append(diags, &hcl.Diagnostic{Severity: hcl.DiagError,
			Summary: "the pack " + p.root.dir + " gives no job: no file templates/*.nomad.tpl prints one with these variables"})
	}
	return out, append(diags, p.undeclared(given, out.Declared)...)
}

// assign returns the value of each variable by its full name.
func (p *Pack) assign(sources []jobspec.Values, out *template.Output) (values map[string]cty.Value, diags hcl.Diagnostics) {
	values, out.Given = map[string]cty.Value{}, map[string]string{}
	for _, part := range p.parts {
		for _, v := range part.variables {
			name := part.prefix + v.name
			out.Declared = append(out.Declared, name)
			value, given, more := v.resolve(name, sources)
			values[name], diags = value, append(diags, more...)
			if given && !more.HasErrors() {
				out.Given[name] = template.FlagText(jobspec.Value{Value: value})
			}
		}
	}
	return values, diags
}

// resolve finds the variable's value in the strongest source that has one.
func (v *variable) resolve(name string, sources []jobspec.Values) (value cty.Value, given bool, diags hcl.Diagnostics) {
	value, origin := v.initial, "its default"
	for _, source := range slices.Backward(sources) {
		if found, ok := source.ByName[name]; ok {
			given, origin = true, "the value from "+source.Origin
			value, diags = v.take(found, origin)
			break
		}
	}
	switch {
	case diags.HasErrors():
		return value, given, diags
	case value.IsNull() && given: // in place of Pack's --allow-unset-vars
		return value, given, nil
	case value.IsNull():
		return value, given, syntax.Errorf(v.at, "variable %q has no value; set it in the instance's vars or in a variable file, if need be to null, or pass it with --var", name)
	}
	return value, given, append(diags, v.validate(value, origin)...)
}

// without leaves out the pack's own variables. The rest are for variable blocks that a template prints.
func without(sources []jobspec.Values, own map[string]cty.Value) []jobspec.Values {
	rest := slices.Clone(sources)
	for i := range rest {
		rest[i].ByName = maps.Clone(rest[i].ByName)
		maps.DeleteFunc(rest[i].ByName, func(name string, _ jobspec.Value) bool {
			_, ok := own[name]
			return ok
		})
	}
	return rest
}

func (p *Pack) undeclared(sources []jobspec.Values, declared []string) (diags hcl.Diagnostics) {
	for _, source := range sources {
		for name, given := range source.ByName {
			if source.Strict && !slices.Contains(declared, name) {
				diags = append(diags, syntax.Errorf(given.At, "the pack %s declares no variable %q%s", p.root.dir, name, syntax.Suggest(name, slices.Values(declared)))...)
			}
		}
	}
	return diags
}
