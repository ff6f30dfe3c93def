package jobspec

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/internal/job/identity"
)

// identityInputs finds what the job's ID, namespace and region are made from. It has to
// read the body before Prepare rewrites it.
func identityInputs(body *hclsyntax.Body) (in identity.Inputs) {
	t := tracer{locals: map[string][]hclsyntax.Expression{}}
	var job hclsyntax.Attributes
	for _, b := range body.Blocks {
		switch {
		case b.Type == "job" && len(b.Labels) == 1:
			in.Label, job = b.Labels[0], b.Body.Attributes
		case b.Type == "variable" && len(b.Labels) == 1:
			t.declared = append(t.declared, b.Labels[0])
		case b.Type == "variables":
			t.declared = slices.AppendSeq(t.declared, maps.Keys(b.Body.Attributes))
		case b.Type == "locals":
			for name, attr := range b.Body.Attributes {
				t.locals[name] = append(t.locals[name], attr.Expr)
			}
		}
	}
	in.IDVars, in.NamespaceVars, in.RegionVars = t.variables(job["id"]), t.variables(job["namespace"]), t.variables(job["region"])
	if len(in.IDVars) > 0 {
		in.IDText = t.fixedText(job["id"].Expr)
	}
	return in
}

// A tracer follows references through the locals of one file.
type tracer struct {
	declared []string
	locals   map[string][]hclsyntax.Expression
}

// variables returns those that an attribute may depend on. The attribute may be nil.
func (t tracer) variables(attr *hclsyntax.Attribute) []string {
	if attr == nil {
		return nil
	}
	found, followed := map[string]bool{}, map[string]bool{}
	for queue := []hclsyntax.Expression{attr.Expr}; len(queue) > 0; queue = queue[1:] {
		if readsFiles(queue[0]) {
			found[identity.OutsideFiles] = true
		}
		for _, reference := range queue[0].Variables() {
			for _, name := range members(reference, "var", func() []string { return t.declared }) {
				found[name] = true
			}
			for _, name := range members(reference, "local", func() []string { return slices.Collect(maps.Keys(t.locals)) }) {
				if !followed[name] {
					followed[name] = true
					queue = append(queue, t.locals[name]...)
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// members returns the names under root that a reference may mean: all, unless it names one.
func members(reference hcl.Traversal, root string, all func() []string) []string {
	if reference.RootName() != root {
		return nil
	}
	if len(reference) > 1 {
		if step, ok := reference[1].(hcl.TraverseAttr); ok {
			return []string{step.Name}
		}
	}
	return all()
}

func readsFiles(expr hclsyntax.Expression) (reads bool) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && strings.Contains(call.Name, "file") {
			reads = true
		}
		return nil
	})
	return reads
}

// fixedText returns the literal parts of a template, or of the local that holds one.
func (t tracer) fixedText(expr hclsyntax.Expression) (pieces []string) {
	if reference, ok := expr.(*hclsyntax.ScopeTraversalExpr); ok && len(reference.Traversal) == 2 {
		names := members(reference.Traversal, "local", func() []string { return nil })
		if len(names) == 1 && len(t.locals[names[0]]) == 1 {
			expr = t.locals[names[0]][0]
		}
	}
	template, ok := expr.(*hclsyntax.TemplateExpr)
	if !ok {
		return nil
	}
	for _, part := range template.Parts {
		if literal, ok := part.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
			pieces = append(pieces, literal.Val.AsString())
		}
	}
	return pieces
}
