package jobspec

import (
	"fmt"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// UnsetAdvice ends the error about a variable that has no value.
const UnsetAdvice = "; give it a default, set it in a variable file, or pass it with --var"

// A Declaration is a variable's type and default. Either may be nil in cty's way.
type Declaration struct {
	Type    cty.Type
	Default cty.Value
}

// Declarations returns the variables of a jobspec or of a pack's variables.hcl, as far as they can be told.
func Declarations(body *hclsyntax.Body) map[string]Declaration {
	var variables []*variable
	for _, b := range body.Blocks {
		switch {
		case b.Type == "variable" && len(b.Labels) == 1:
			v, _ := declare(b)
			variables = append(variables, v)
		case b.Type == "variables":
			more, _ := declareDefaults(b)
			variables = append(variables, more...)
		}
	}
	declared := map[string]Declaration{}
	for _, v := range variables {
		declared[v.name] = Declaration{v.typ, v.value}
	}
	return declared
}

// Parse reads text as --var does, and returns a value of the variable's type. A variable
// without a type keeps that of its current value, if the text fits it.
func (d Declaration) Parse(name, text string, current cty.Value) (cty.Value, error) {
	if !utf8.ValidString(text) {
		return cty.NilVal, fmt.Errorf("the value for %q is not UTF-8, which is all that an HCL file can hold", name)
	}
	if d.Type != cty.NilType && d.Type != cty.DynamicPseudoType {
		value, fits := parseAs(d.Type, text)
		if !fits {
			return value, fmt.Errorf(`variable %q has the type %s, and the value does not fit; write it as in HCL, such as 3, true, ["a"] or {a = 1}`,
				name, typeexpr.TypeString(d.Type))
		}
		return value, nil
	}
	like := d.Type
	if current != cty.NilVal {
		like = current.Type()
	}
	if like == cty.NilType {
		return cty.StringVal(text), nil
	}
	value, fits := parseAs(like, text)
	// 1.10 is a version, and must not become the number 1.1.
	if !fits || (value.Type().IsPrimitiveType() && (&variable{value: value}).flagText() != text) {
		return cty.StringVal(text), nil
	}
	return value, nil
}

func parseAs(t cty.Type, text string) (value cty.Value, fits bool) {
	if t.IsPrimitiveType() {
		value, err := convert.Convert(cty.StringVal(text), t)
		return value, err == nil && (t != cty.Number || !value.AsBigFloat().IsInf())
	}
	expr, diags := syntax.ParseExpression("the value", []byte(text))
	if diags.HasErrors() {
		return value, false
	}
	value, diags = eval.Constant(expr)
	return value, !diags.HasErrors()
}
