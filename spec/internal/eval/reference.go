package eval

import (
	"bytes"
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// reference resolves a name: a loop variable or iterator, var, local, or else text
// that the Nomad client interpolates when the task runs.
type reference struct {
	*hclsyntax.ScopeTraversalExpr
	scope *Scope
}

func (r *reference) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	root := r.Traversal.RootName()
	for c := ctx; c != nil; c = c.Parent() {
		if v, ok := c.Variables[root]; ok {
			return r.Traversal[1:].TraverseRel(v)
		}
	}
	switch {
	case r.scope.ctx == nil:
		return cty.DynamicVal, syntax.Errorf(r.SrcRange, "only a constant is allowed here; put text in quotes, and write $${...} for a value that Nomad fills in")
	case root == "var":
		return r.variable()
	case root == "local":
		return r.local()
	}
	return cty.StringVal(r.scope.runtimeText(r.Traversal.SourceRange())), nil
}

// member returns the name after the root, if there is one.
func (r *reference) member() (string, bool) {
	if len(r.Traversal) > 1 {
		switch step := r.Traversal[1].(type) {
		case hcl.TraverseAttr:
			return step.Name, true
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString(), true
			}
		}
	}
	return "", false
}

func (r *reference) variable() (cty.Value, hcl.Diagnostics) {
	name, ok := r.member()
	if !ok {
		return r.Traversal[1:].TraverseRel(cty.ObjectVal(r.scope.Vars))
	}
	v, ok := r.scope.Vars[name]
	if !ok {
		return cty.DynamicVal, syntax.Errorf(r.SrcRange, "no variable %q is declared in this file%s", name, syntax.Suggest(name, maps.Keys(r.scope.Vars)))
	}
	return r.Traversal[2:].TraverseRel(v)
}

func (r *reference) local() (cty.Value, hcl.Diagnostics) {
	name, ok := r.member()
	if !ok {
		return r.Traversal[1:].TraverseRel(r.scope.allLocals())
	}
	v, diags := r.scope.local(name, r.SrcRange)
	if diags != nil {
		return cty.DynamicVal, diags
	}
	return r.Traversal[2:].TraverseRel(v)
}

// runtimeText is the text that Nomad keeps for an unknown reference. Nomad repeats
// the braces that follow it, and a running job only matches if jobctl does too.
func (s *Scope) runtimeText(at hcl.Range) string {
	start, end := min(at.Start.Byte, len(s.src)), min(at.End.Byte, len(s.src))
	before := bytes.TrimRight(s.src[:start], " ")
	if !bytes.HasSuffix(before, []byte("${")) {
		return "${" + string(s.src[start:end]) + "}"
	}
	var text strings.Builder
	text.Write(s.src[len(before)-2 : end])
	for i := end + 1; i < len(s.src) && (s.src[i] == ' ' || s.src[i] == '}') && text.Len() <= budget; i++ {
		if s.src[i] == '}' {
			text.Write(s.src[end:i])
			if s.RepeatedBrace == nil && bytes.IndexByte(s.src[end:i], '}') >= 0 {
				s.RepeatedBrace = syntax.Warnf(at, "Nomad repeats the } that follows this reference; write it as $${...} to keep the text as it is")
			}
		}
	}
	text.WriteByte('}')
	return text.String()
}
