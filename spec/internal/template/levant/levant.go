// Package levant renders a template for Levant into a job.
package levant

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/template"
)

type dict = map[string]any

// Render returns the job of the template at path. A template declares no variables,
// so each name that it mentions counts as one.
func Render(path string, src []byte, in template.Input) (out template.Output, diags hcl.Diagnostics) {
	program := template.NewProgram(dialect())
	if diags := program.Add(template.File{Name: path, Path: path, Source: src}); diags != nil {
		return out, diags
	}
	data := merge(in.Values)
	entry := template.Entry{Name: path, Path: path, Dot: func() any { return template.Copy(data) }}
	out.Jobs, diags = program.Render([]template.Entry{entry}, in)
	if len(out.Jobs) == 0 && !diags.HasErrors() {
		diags = append(diags, syntax.Errorf(syntax.Whole(path), "the template prints no job with these variables; to leave it out, add it to exclude in jobctl.hcl")...)
	}
	out.Declared, out.Given = variablesAmong(program.Mentioned(), in.Values), map[string]string{}
	for _, name := range out.Declared {
		for _, values := range in.Values {
			if given, ok := values.ByName[name]; ok {
				out.Given[name] = template.FlagText(given)
			}
		}
	}
	for _, job := range out.Jobs {
		out.Declared = append(out.Declared, job.Declared...)
	}
	return out, diags
}

// variablesAmong returns the names that could be a variable's, and each given name like a.b that starts with one.
func variablesAmong(names []string, sources []jobspec.Values) []string {
	notInName := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	variables := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" || strings.ContainsFunc(name, notInName) })
	for _, source := range sources {
		for name := range source.ByName {
			if root, _, nested := strings.Cut(name, "."); nested && slices.Contains(names, root) {
				variables = append(variables, name)
			}
		}
	}
	return variables
}

// merge makes the template's data. A later source replaces a whole top-level value.
func merge(sources []jobspec.Values) dict {
	data := dict{}
	for _, source := range sources {
		if source.Decoded != nil {
			maps.Copy(data, source.Decoded)
			continue
		}
		own := dict{}
		for _, name := range slices.Sorted(maps.Keys(source.ByName)) {
			if given := source.ByName[name]; given.Value == cty.NilVal {
				setNested(own, name, given.Text)
			} else {
				setNested(own, name, template.FromHCL(given.Value))
			}
		}
		maps.Copy(data, own)
	}
	return data
}

// setNested takes the name a.b for the key b of the dict a.
func setNested(in dict, name string, value any) {
	key, rest, nested := strings.Cut(name, ".")
	if !nested {
		in[key] = value
		return
	}
	inner, ok := in[key].(dict)
	if !ok {
		inner = dict{}
		in[key] = inner
	}
	setNested(inner, rest, value)
}
