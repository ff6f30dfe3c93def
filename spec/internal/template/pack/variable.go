package pack

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// A variable is a block of variables.hcl. Pack's rules for types are not a jobspec's.
type variable struct {
	name     string
	at       hcl.Range
	typ      cty.Type // cty.NilType if it has none
	optional *typeexpr.Defaults
	initial  cty.Value // cty.NilVal if it has no default
	rules    []rule
}

// A rule is a validation block. It keeps its condition as text, since evaluation
// rewrites an expression and instances share the pack.
type rule struct {
	condition []byte
	at        hcl.Range
	message   string
}

var (
	variablesSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "variable", LabelNames: []string{"name"}}, {Type: "nomad_variable", LabelNames: []string{"name"}},
	}}
	variableSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "description"}, {Name: "default"}, {Name: "type"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "validation"}},
	}
	ruleSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "condition", Required: true}, {Name: "error_message", Required: true}},
	}
)

func (r *reader) readVariables(p *part) hcl.Diagnostics {
	name := path.Join(p.dir, "variables.hcl")
	src, err := r.read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return syntax.Errorf(syntax.Whole(name), "cannot read the file: %v", err)
	}
	body, diags := syntax.Parse(name, src)
	if diags != nil {
		return diags
	}
	content, diags := body.Content(variablesSchema)
	if diags.HasErrors() {
		return diags
	}
	for _, block := range content.Blocks {
		if block.Type == "nomad_variable" {
			r.pack.warnings = append(r.pack.warnings, syntax.Warnf(block.DefRange, "jobctl does not create a pack's nomad_variable; create it with `nomad var put`, or list it under manage in jobctl.hcl")...)
			continue
		}
		v := &variable{name: block.Labels[0], at: block.DefRange}
		if diags := v.declare(block.Body, src); diags.HasErrors() {
			return diags
		}
		// Pack lets a second declaration replace the first.
		p.variables = slices.DeleteFunc(p.variables, func(o *variable) bool { return o.name == v.name })
		p.variables = append(p.variables, v)
	}
	return nil
}

func (v *variable) declare(body hcl.Body, src []byte) hcl.Diagnostics {
	content, diags := body.Content(variableSchema)
	if diags.HasErrors() {
		return diags
	}
	if attr := content.Attributes["type"]; attr != nil {
		if v.typ, v.optional, diags = typeexpr.TypeConstraintWithDefaults(attr.Expr); diags.HasErrors() {
			return diags
		}
	}
	if attr := content.Attributes["default"]; attr != nil {
		if diags := v.setDefault(attr.Expr); diags.HasErrors() {
			return diags
		}
	}
	for _, block := range content.Blocks {
		content, diags := block.Body.Content(ruleSchema)
		if diags.HasErrors() {
			return diags
		}
		message, diags := eval.Constant(content.Attributes["error_message"].Expr)
		if diags.HasErrors() {
			return diags
		}
		at := content.Attributes["condition"].Expr.Range()
		v.rules = append(v.rules, rule{at.SliceBytes(src), at, textOf(message)})
	}
	return nil
}

func (v *variable) setDefault(expr hcl.Expression) hcl.Diagnostics {
	value, diags := eval.Constant(expr)
	if diags.HasErrors() {
		return diags
	}
	v.initial = v.withOptional(value)
	// Pack lets {} stand for an object that is not set.
	if v.typ == cty.NilType || v.typ.IsObjectType() && v.initial.RawEquals(cty.EmptyObjectVal) {
		return nil
	}
	var err error
	if v.initial, err = eval.Convert(v.initial, v.typ); err != nil {
		return syntax.Errorf(expr.Range(), "%s: %v", v.misfit("its default"), err)
	}
	return nil
}

func (v *variable) misfit(origin string) string {
	typ := typeexpr.TypeString(v.typ)
	if strings.Contains(typ, "object(") { // which can fill a screen
		typ = v.typ.FriendlyName()
	}
	return fmt.Sprintf("variable %q has the type %s, and %s does not fit", v.name, typ, origin)
}

func (v *variable) withOptional(value cty.Value) cty.Value {
	if v.optional == nil || value.IsNull() {
		return value
	}
	return v.optional.Apply(value)
}

// take returns the value that the variable gets from a file or a flag.
func (v *variable) take(given jobspec.Value, origin string) (cty.Value, hcl.Diagnostics) {
	if given.Value == cty.NilVal {
		return v.parse(given.Text, origin)
	}
	// Pack does not convert a value from a file, and packs rely on that: an object
	// may lack attributes of its type, or have more.
	value := given.Value
	if value.Type().IsObjectType() {
		value = v.withOptional(value)
	}
	if v.typ == cty.NilType || !v.typ.IsPrimitiveType() && !value.Type().IsPrimitiveType() {
		return value, nil
	}
	if _, err := eval.Convert(value, v.typ); err != nil {
		return value, syntax.Warnf(given.At, "%s; the pack's templates get it as it is", v.misfit(origin))
	}
	return value, nil
}

func (v *variable) parse(text, origin string) (cty.Value, hcl.Diagnostics) {
	value := cty.StringVal(text)
	if v.typ == cty.NilType {
		return value, nil
	}
	if v.typ != cty.String && v.typ != cty.Number {
		expr, diags := syntax.ParseExpression(origin, []byte(text))
		if !diags.HasErrors() {
			value, diags = eval.Constant(expr)
		}
		if diags.HasErrors() {
			return value, syntax.Errorf(v.at, `variable %q takes a constant in HCL, such as true, ["a"] or {a = 1}, and %s is not one`, v.name, origin)
		}
	}
	value, err := eval.Convert(v.withOptional(value), v.typ)
	if err != nil {
		return value, syntax.Errorf(v.at, "%s", v.misfit(origin))
	}
	return value, nil
}

func (v *variable) validate(value cty.Value, origin string) hcl.Diagnostics {
	for _, r := range v.rules {
		result, diags := r.evaluate(v.name, value)
		for _, d := range diags {
			d.Subject = &r.at
		}
		if diags.HasErrors() {
			return diags
		}
		if !result.RawEquals(cty.True) {
			return syntax.Errorf(r.at, "variable %q refuses %s: %s", v.name, origin, r.message)
		}
	}
	return nil
}

func (r rule) evaluate(name string, value cty.Value) (cty.Value, hcl.Diagnostics) {
	scope := eval.NewScope(r.condition, nil)
	scope.Vars = map[string]cty.Value{name: value}
	condition, diags := syntax.ParseExpression(r.at.Filename, r.condition)
	if !diags.HasErrors() {
		condition, diags = scope.PrepareExpression(condition)
	}
	if diags.HasErrors() {
		return cty.False, diags
	}
	return scope.Value(condition, scope.Context())
}
