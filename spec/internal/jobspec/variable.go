package jobspec

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

type variable struct {
	name  string
	at    hcl.Range
	typ   cty.Type  // cty.NilType with neither a type nor a default
	value cty.Value // cty.NilVal until it has one
	rules []*rule
}

// A rule is a validation block.
type rule struct {
	condition hclsyntax.Expression
	message   string
	// scope is set, and the condition prepared for it, by the first use.
	scope  *eval.Scope
	faults hcl.Diagnostics
}

var (
	variableSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "description"}, {Name: "default"}, {Name: "type"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "validation"}},
	}
	ruleSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "condition", Required: true}, {Name: "error_message", Required: true}},
	}
)

func declare(b *hclsyntax.Block) (*variable, hcl.Diagnostics) {
	v := &variable{name: b.Labels[0], at: b.DefRange()}
	if !validName(v.name) {
		return v, syntax.Errorf(v.at, "a variable's name starts with a letter or underscore, and holds only letters, digits, underscores and dashes")
	}
	content, diags := b.Body.Content(variableSchema)
	if diags.HasErrors() {
		return v, diags
	}
	if attr := content.Attributes["description"]; attr != nil {
		if _, diags := constantString(attr); diags != nil {
			return v, diags
		}
	}
	if attr := content.Attributes["type"]; attr != nil {
		if v.typ, diags = typeexpr.Type(attr.Expr); diags.HasErrors() {
			return v, diags
		}
	}
	if attr := content.Attributes["default"]; attr != nil {
		if diags := v.setDefault(attr.Expr); diags != nil {
			return v, diags
		}
	}
	for _, block := range content.Blocks {
		diags = append(diags, v.addRule(block.Body)...)
	}
	return v, diags
}

// validName spares plain names the cost of HCL's scanner.
func validName(name string) bool {
	plain := name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') })
	return plain || hclsyntax.ValidIdentifier(name)
}

func declareDefaults(b *hclsyntax.Block) (vars []*variable, diags hcl.Diagnostics) {
	for _, attr := range inOrder(b.Body.Attributes) {
		v := &variable{name: attr.Name, at: attr.NameRange}
		vars, diags = append(vars, v), append(diags, v.setDefault(attr.Expr)...)
	}
	return vars, diags
}

func (v *variable) setDefault(expr hcl.Expression) hcl.Diagnostics {
	value, diags := eval.Constant(expr)
	if diags.HasErrors() {
		return diags
	}
	if v.typ == cty.NilType {
		v.typ = value.Type()
	}
	return v.set(value, "its default", expr.Range())
}

func (v *variable) set(value cty.Value, origin string, at hcl.Range) hcl.Diagnostics {
	if v.typ != cty.NilType {
		var err error
		if value, err = eval.Convert(value, v.typ); err != nil {
			return syntax.Errorf(at, "variable %q has the type %s, and %s does not fit: %v", v.name, typeexpr.TypeString(v.typ), origin, err)
		}
	}
	v.value = value
	return nil
}

func (v *variable) addRule(body hcl.Body) hcl.Diagnostics {
	content, diags := body.Content(ruleSchema)
	if diags.HasErrors() {
		return diags
	}
	condition := content.Attributes["condition"].Expr.(hclsyntax.Expression)
	refs := condition.Variables()
	if len(refs) == 0 || slices.ContainsFunc(refs, func(t hcl.Traversal) bool { return !v.is(t) }) {
		return syntax.Errorf(condition.Range(), "the condition must refer to var.%s, and to nothing else", v.name)
	}
	attr := content.Attributes["error_message"]
	message, diags := constantString(attr)
	if diags != nil {
		return diags
	}
	v.rules = append(v.rules, &rule{condition: condition, message: message})
	return nil
}

func (v *variable) is(t hcl.Traversal) bool {
	if t.RootName() != "var" || len(t) < 2 {
		return false
	}
	attr, ok := t[1].(hcl.TraverseAttr)
	return ok && attr.Name == v.name
}

func (v *variable) validate(src []byte, origin string) hcl.Diagnostics {
	for _, r := range v.rules {
		if r.scope == nil {
			r.scope = eval.NewScope(src, nil)
			r.condition, r.faults = r.scope.PrepareExpression(r.condition)
		}
		if r.faults != nil {
			return r.faults
		}
		scope, condition := r.scope, r.condition
		scope.Clear()
		scope.Vars = map[string]cty.Value{v.name: v.value}
		result, diags := scope.Value(condition, scope.Context())
		if diags != nil {
			return diags
		}
		result, err := convert.Convert(result, cty.Bool)
		if err != nil || result.IsNull() {
			return syntax.Errorf(condition.Range(), "the condition must be true or false")
		}
		if result.False() {
			return syntax.Errorf(condition.Range(), "variable %q refuses %s: %s", v.name, origin, r.message)
		}
	}
	return nil
}

func constantString(attr *hcl.Attribute) (string, hcl.Diagnostics) {
	value, diags := eval.Constant(attr.Expr)
	if diags.HasErrors() {
		return "", diags
	}
	value, err := convert.Convert(value, cty.String)
	if err != nil || value.IsNull() {
		return "", syntax.Errorf(attr.Expr.Range(), "%s must be a string", attr.Name)
	}
	return value.AsString(), nil
}
