package pack

import (
	"cmp"
	"path"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/template"
)

const metadataFile = "metadata.hcl"

// metadata is what metadata.hcl says. Settings that no template sees are not read.
type metadata struct {
	app, pack, integration settings
	dependencies           []dependency
}

// settings are the attributes of one block.
type settings map[string]cty.Value

func (s settings) text(name string) string { return textOf(s[name]) }

// textOf returns "" for a value that is missing, or is not a string, number or bool.
func textOf(v cty.Value) string {
	if v.IsNull() {
		return ""
	}
	text, err := eval.Convert(v, cty.String)
	if err != nil {
		return ""
	}
	return text.AsString()
}

type dependency struct {
	name string
	at   hcl.Range
	settings
}

func (d dependency) id() string    { return cmp.Or(d.text("alias"), d.name) }
func (d dependency) enabled() bool { return d.text("enabled") != "false" }

func (r *reader) readMetadata(p *part) hcl.Diagnostics {
	name := path.Join(p.dir, metadataFile)
	src, err := r.read(name)
	if err != nil {
		return syntax.Errorf(syntax.Whole(name), "cannot read the file: %v; the folder of a Nomad Pack holds metadata.hcl, variables.hcl and templates/", err)
	}
	body, diags := syntax.Parse(name, src)
	if diags != nil {
		return diags
	}
	for _, block := range body.Blocks {
		if diags := p.metadata.add(block); diags != nil {
			return diags
		}
	}
	if p.metadata.pack.text("name") == "" {
		return syntax.Errorf(syntax.Whole(name), `the pack has no name; add pack { name = "..." }`)
	}
	p.alias = cmp.Or(p.alias, p.metadata.pack.text("alias"), p.metadata.pack.text("name"))
	return nil
}

func (m *metadata) add(block *hclsyntax.Block) (diags hcl.Diagnostics) {
	s := settings{}
	for name, attr := range block.Body.Attributes {
		value, more := eval.Constant(attr.Expr)
		s[name], diags = value, append(diags, more...)
	}
	switch {
	case block.Type == "app":
		m.app = s
	case block.Type == "pack":
		m.pack = s
	case block.Type == "integration":
		m.integration = s
	case block.Type == "dependency" && len(block.Labels) == 1:
		m.dependencies = append(m.dependencies, dependency{block.Labels[0], block.DefRange(), s})
	default:
		return syntax.Errorf(block.DefRange(), `metadata.hcl holds only the blocks app, pack, integration and dependency "NAME"`)
	}
	return diags
}

// values returns what the function metas gives.
func (m *metadata) values(dir string) dict {
	deps := make([]dict, len(m.dependencies))
	for i, d := range m.dependencies {
		deps[i] = dict{d.id(): dict{"id": d.id(), "name": d.name, "alias": d.text("alias"), "source": d.text("source"), "enabled": d.enabled()}}
	}
	values := dict{
		"app":          dict{"url": m.app.text("url")},
		"pack":         dict{"name": m.pack.text("name"), "description": m.pack.text("description"), "version": m.pack.text("version"), "path": dir},
		"dependencies": deps,
	}
	if s := m.integration; s != nil {
		values["integration"] = dict{"identifier": s.text("identifier"), "name": s.text("name"), "flags": template.FromHCL(s["flags"])}
	}
	return values
}
