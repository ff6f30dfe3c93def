package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

type targetBlock struct {
	Target
	varFiles []setting
	vars     jobspec.Values
	varsText string
	scope    scope
}

// addTarget reads the target block b of the file whose body is project.
func (c *config) addTarget(r *settingsReader, b *hclsyntax.Block, project *hclsyntax.Body) {
	t := targetBlock{Target: Target{Name: b.Labels[0]}}
	if _, twice := c.targets[t.Name]; twice {
		r.errorf(b.DefRange(), "target %q is defined twice; merge them", t.Name)
	}
	s := &t.scope
	s.include, s.exclude = slices.Clone(c.include), slices.Clone(c.exclude)
	r.read(b.Body, "a target block", readers{
		"address":   func(a *hclsyntax.Attribute) { t.Address = r.address(a) },
		"namespace": func(a *hclsyntax.Attribute) { t.Namespace = r.text(a).text },
		"region":    func(a *hclsyntax.Attribute) { t.Region = r.text(a).text },
		"include":   func(a *hclsyntax.Attribute) { s.include = append(s.include, r.pathGlobs(a)...) },
		"exclude":   func(a *hclsyntax.Attribute) { s.exclude = append(s.exclude, r.pathGlobs(a)...) },
		"var_files": func(a *hclsyntax.Attribute) { t.varFiles = r.paths(a) },
		"vars": func(a *hclsyntax.Attribute) {
			t.varsText = string(a.SrcRange.SliceBytes(c.src))
			t.vars = jobspec.Values{Origin: fmt.Sprintf("target %q", t.Name), ByName: r.values(a)}
		},
	}, blockNames(true)...)
	// Mistakes in the project's blocks have been reported already.
	s.readBlocks(new(settingsReader), project, false)
	s.readBlocks(r, b.Body, true)
	c.targets[t.Name] = t
}

// target makes the named target the chosen one. The empty name chooses none.
func (c *config) target(name string) (targetBlock, error) {
	t, ok := c.targets[name]
	switch {
	case ok:
		c.scope = t.scope
		return t, nil
	case name == "":
		return t, nil
	case len(c.targets) == 0:
		return t, fmt.Errorf("there is no target %q; define it in %s with target %q { ... }", name, c.name, name)
	}
	known := strings.Join(c.targetNames(), ", ")
	return t, &Error{File: c.name, Message: fmt.Sprintf("there is no target %q, only %s%s", name, known, syntax.Suggest(name, maps.Keys(c.targets)))}
}

func (c *config) targetNames() []string { return slices.Sorted(maps.Keys(c.targets)) }
