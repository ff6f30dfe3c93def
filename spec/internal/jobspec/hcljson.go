package jobspec

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// IsHCLJSON tells HCL's JSON syntax, where "job" holds a block by its label, from
// the JSON of Nomad's API.
func IsHCLJSON(src []byte) bool {
	var top map[string]json.RawMessage
	if json.Unmarshal(src, &top) != nil || top["job"] == nil {
		return false
	}
	var api struct{ ID string }
	return json.Unmarshal(top["job"], &api) != nil || api.ID == ""
}

// ParseHCLJSON reads a jobspec in HCL's JSON syntax into the tree that the native
// syntax gives. Only the schema can tell its blocks from its arguments.
func ParseHCLJSON(name string, src []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	body, diags := syntax.ParseJSON(name, src)
	if diags != nil {
		return nil, diags
	}
	var t translator
	native := t.body(body, fileShape())
	if t.diags.HasErrors() {
		return nil, t.diags
	}
	return native, nil
}

// A shape is what a body may hold. A nil shape allows any arguments, and no blocks.
type shape struct {
	attrs  []string
	blocks map[string]blockShape
}

type blockShape struct {
	labels int
	// inner is lazy, as dynamic blocks make the shapes of a job endless.
	inner func(labels []string) *shape
}

func fixed(labels int, s *shape) blockShape {
	return blockShape{labels, func([]string) *shape { return s }}
}

func fileShape() *shape {
	rule := &shape{attrs: []string{"condition", "error_message"}}
	return &shape{blocks: map[string]blockShape{
		"job":       fixed(1, shapeOf("job", jobSchema())),
		"variable":  fixed(1, &shape{[]string{"description", "default", "type"}, map[string]blockShape{"validation": fixed(0, rule)}}),
		"variables": fixed(0, nil),
		"locals":    fixed(0, nil),
	}}
}

func shapeOf(blockType string, s *schema) *shape {
	switch {
	case s == nil:
		return nil
	case blockType == "constraint":
		return &shape{attrs: slices.Collect(maps.Keys(constraintArguments))}
	case blockType == "affinity":
		return &shape{attrs: slices.Collect(maps.Keys(affinityArguments))}
	}
	out := &shape{slices.Collect(maps.Keys(s.attrs)), map[string]blockShape{}}
	for name, f := range s.blocks {
		if s.attrs[name] == nil {
			out.blocks[name] = blockShape{f.labels(), func([]string) *shape { return shapeOf(name, f.inner) }}
		}
	}
	out.blocks["dynamic"] = blockShape{1, func(labels []string) *shape {
		content := shapeOf(labels[0], cmp.Or(s.blocks[labels[0]], new(field)).inner)
		return &shape{[]string{"for_each", "iterator", "labels"}, map[string]blockShape{"content": fixed(0, content)}}
	}}
	return out
}

type translator struct {
	within string // the type of the innermost block that gives strings another meaning
	diags  hcl.Diagnostics
}

func (t *translator) body(body hcl.Body, s *shape) *hclsyntax.Body {
	content := t.content(body, s)
	out := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: body.MissingItemRange(), EndRange: body.MissingItemRange()}
	for name, attr := range content.Attributes {
		out.Attributes[name] = &hclsyntax.Attribute{Name: name, Expr: t.argument(attr, s), SrcRange: attr.Range, NameRange: attr.NameRange}
		out.SrcRange = hcl.RangeOver(out.SrcRange, attr.Range)
	}
	for _, b := range content.Blocks {
		t.within = b.Type
		inner := t.body(b.Body, s.blocks[b.Type].inner(b.Labels))
		out.Blocks = append(out.Blocks, &hclsyntax.Block{Type: b.Type, Labels: b.Labels, Body: inner, TypeRange: b.TypeRange, LabelRanges: b.LabelRanges})
		out.SrcRange = hcl.RangeOver(out.SrcRange, inner.SrcRange)
	}
	return out
}

func (t *translator) content(body hcl.Body, s *shape) *hcl.BodyContent {
	if s == nil {
		attrs, diags := body.JustAttributes()
		t.diags = append(t.diags, diags...)
		return &hcl.BodyContent{Attributes: attrs}
	}
	var allowed hcl.BodySchema
	for _, name := range s.attrs {
		allowed.Attributes = append(allowed.Attributes, hcl.AttributeSchema{Name: name})
	}
	for name, b := range s.blocks {
		allowed.Blocks = append(allowed.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"name"}[:b.labels]})
	}
	content, diags := body.Content(&allowed)
	t.diags = append(t.diags, diags...)
	return content
}

func (t *translator) argument(attr *hcl.Attribute, s *shape) hclsyntax.Expression {
	at := attr.Expr.Range()
	literal, diags := attr.Expr.Value(nil)
	t.diags = append(t.diags, diags...)
	switch {
	case literal.Type() == cty.String && (t.within == "variable" && attr.Name == "type" || t.within == "dynamic" && attr.Name == "iterator"):
		expr, diags := syntax.ParseExpression(at.Filename, []byte(literal.AsString()))
		if diags.HasErrors() {
			t.diags = append(t.diags, syntax.Errorf(at, "%s: %s", attr.Name, diags[0].Summary)...)
		}
		return expr
	case s == nil && t.within == "variables", t.within == "variable", t.within == "validation" && attr.Name != "condition":
		return &hclsyntax.LiteralValueExpr{Val: literal, SrcRange: at}
	}
	return t.expression(attr.Expr)
}

func (t *translator) expression(expr hcl.Expression) hclsyntax.Expression {
	at := expr.Range()
	if items, diags := hcl.ExprList(expr); diags == nil {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at, OpenRange: at}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, t.expression(item))
		}
		return tuple
	}
	if pairs, diags := hcl.ExprMap(expr); diags == nil {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: at}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: t.expression(pair.Key), ValueExpr: t.expression(pair.Value)})
		}
		// In JSON, Nomad does not wrap an object in a list.
		return &hclsyntax.ParenthesesExpr{Expression: object, SrcRange: at}
	}
	v, _ := expr.Value(nil)
	if v.Type() != cty.String {
		return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: at}
	}
	start := hcl.Pos{Line: at.Start.Line, Column: at.Start.Column + 1, Byte: at.Start.Byte + 1}
	template, diags := syntax.ParseTemplate(at.Filename, []byte(v.AsString()), start)
	t.diags = append(t.diags, diags...)
	return template
}
