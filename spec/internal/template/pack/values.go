package pack

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// ParseValues reads a variable file for a pack. In HCL that is the inside of an
// object, so it may have commas, quoted names, and names like dependency.variable.
func ParseValues(name string, src []byte) (jobspec.Values, hcl.Diagnostics) {
	values, plainDiags := jobspec.ParseValues(name, src)
	if plainDiags == nil || len(src) > syntax.MaxFileSize {
		return values, plainDiags
	}
	expr, diags := syntax.ParseExpression(name, slices.Concat([]byte("{"), syntax.TrimBOM(src), []byte("\n}")))
	object, ok := expr.(*hclsyntax.ObjectConsExpr)
	if diags.HasErrors() || !ok {
		return values, later(plainDiags, diags)
	}
	for _, item := range object.Items {
		key := keyOf(item.KeyExpr)
		value, diags := eval.Constant(item.ValueExpr)
		if key == "" || diags.HasErrors() {
			return values, syntax.Errorf(item.KeyExpr.Range(), "a variable file holds one name = value for each variable, with no functions or references")
		}
		values.ByName[key] = jobspec.Value{Value: value, At: item.KeyExpr.Range()}
	}
	return values, nil
}

// later picks the error of the reading that got further. It has no detail, which may quote a secret.
func later(plain, wrapped hcl.Diagnostics) hcl.Diagnostics {
	if !wrapped.HasErrors() || wrapped[0].Subject == nil || plain[0].Subject == nil {
		return plain
	}
	if at := *wrapped[0].Subject; plain[0].Subject.Start.Line > 0 && at.Start.Line > plain[0].Subject.Start.Line+1 {
		return syntax.Errorf(at, "%s", wrapped[0].Summary)
	}
	return plain
}

func keyOf(expr hclsyntax.Expression) string {
	traversal, diags := hcl.AbsTraversalForExpr(expr)
	if diags.HasErrors() {
		key, diags := eval.Constant(expr)
		if diags.HasErrors() {
			return ""
		}
		return textOf(key)
	}
	names := []string{traversal.RootName()}
	for _, step := range traversal[1:] {
		attr, ok := step.(hcl.TraverseAttr)
		if !ok {
			return ""
		}
		names = append(names, attr.Name)
	}
	return strings.Join(names, ".")
}
