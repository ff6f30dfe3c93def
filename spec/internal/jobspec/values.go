package jobspec

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// Values is what one source gives to variables.
type Values struct {
	// Origin names the source in messages: a file, a flag or the environment.
	Origin string
	ByName map[string]Value
	// Strict makes a name that the job does not declare an error.
	Strict bool
	// Decoded holds the same values as Levant reads them from its own formats, where 3.0 is not 3.
	Decoded map[string]any
}

// Value is a value from a file, or else text whose meaning depends on the
// variable's type.
type Value struct {
	Value cty.Value
	At    hcl.Range
	Text  string
}

// ParseValues reads a variable file, in HCL or JSON.
func ParseValues(name string, src []byte) (Values, hcl.Diagnostics) {
	values := Values{Origin: name, ByName: map[string]Value{}}
	var body hcl.Body
	var diags hcl.Diagnostics
	if src = syntax.TrimBOM(src); syntax.IsJSON(src) {
		body, diags = syntax.ParseJSON(name, src)
	} else {
		body, diags = syntax.Parse(name, src)
	}
	if diags.HasErrors() {
		return values, withoutDetail(diags)
	}
	attrs, diags := body.JustAttributes()
	if diags.HasErrors() {
		return values, syntax.Errorf(*diags[0].Subject, "%s; a variable file holds one name = value for each variable", diags[0].Summary)
	}
	for _, key := range slices.Sorted(maps.Keys(attrs)) {
		v, diags := eval.Constant(attrs[key].Expr)
		if diags.HasErrors() {
			return values, withoutDetail(diags)
		}
		values.ByName[key] = Value{Value: v, At: attrs[key].NameRange}
	}
	return values, nil
}

// withoutDetail drops the part of HCL's message that may quote a secret.
func withoutDetail(diags hcl.Diagnostics) hcl.Diagnostics {
	d := *diags[0]
	d.Detail = ""
	return hcl.Diagnostics{&d}
}

// assign gives each variable its value, and notes in res those that are not defaults.
func (f *file) assign(in Input, res *Result) (diags hcl.Diagnostics) {
	f.scope.Vars = make(map[string]cty.Value, len(f.variables))
	for _, declared := range f.variables {
		v := *declared // which keeps its default for the next evaluation
		origin, more := v.assign(in.Values)
		if more == nil {
			more = f.scope.ChargeValue(v.value, v.at)
		}
		if more == nil {
			more = v.validate(in.Source, origin)
		}
		if diags = append(diags, more...); more == nil && origin != byDefault {
			res.give(&v)
		}
		f.scope.Vars[v.name] = v.value
	}
	for _, values := range in.Values {
		if !values.Strict {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(values.ByName)) {
			if _, ok := f.scope.Vars[name]; !ok {
				diags = append(diags, syntax.Errorf(values.ByName[name].At, "%s declares no variable %q%s", in.Name, name, syntax.Suggest(name, maps.Keys(f.scope.Vars)))...)
			}
		}
	}
	return diags
}

func (res *Result) give(v *variable) {
	if res.Given == nil {
		res.Given = map[string]string{}
	}
	text := v.flagText()
	res.Given[v.name] = text
	if v.survivesQuotes(text) {
		return
	}
	if res.Literals == nil {
		res.Literals = map[string]string{}
	}
	res.Literals[v.name] = string(hclwrite.TokensForValue(v.value).Bytes())
}

// survivesQuotes reports whether text in quotes, with no escapes, gives the variable its value.
func (v *variable) survivesQuotes(text string) bool {
	special := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`"\[{`, r) }
	if v.value.IsNull() || strings.ContainsFunc(text, special) {
		return false
	}
	return v.value.Type() == cty.String || v.typ != cty.NilType && v.typ.IsPrimitiveType()
}

const byDefault = "its default"

func (v *variable) assign(sources []Values) (origin string, diags hcl.Diagnostics) {
	origin = byDefault
	for _, values := range sources {
		given, ok := values.ByName[v.name]
		if !ok {
			continue
		}
		origin = "the value from " + values.Origin
		if given.Value == cty.NilVal {
			given.At = v.at
			if given.Value, diags = v.parse(given.Text, origin); diags != nil {
				return origin, diags
			}
		}
		if diags := v.set(given.Value, origin, given.At); diags != nil {
			return origin, diags
		}
	}
	if v.value == cty.NilVal {
		return origin, syntax.Errorf(v.at, "variable %q has no value%s", v.name, UnsetAdvice)
	}
	return origin, nil
}

func (v *variable) takesText() bool {
	return v.typ == cty.NilType || v.typ == cty.String || v.typ == cty.Number
}

func (v *variable) parse(text, origin string) (value cty.Value, diags hcl.Diagnostics) {
	if v.takesText() {
		return cty.StringVal(text), nil
	}
	expr, diags := syntax.ParseExpression(origin, []byte(text))
	if !diags.HasErrors() {
		value, diags = eval.Constant(expr)
	}
	if diags.HasErrors() {
		return value, syntax.Errorf(v.at, `variable %q takes a constant in HCL, such as true, ["a"] or {a = 1}, and %s is not one`, v.name, origin)
	}
	return value, nil
}

func (v *variable) flagText() string {
	if v.takesText() && v.value.Type() == cty.String && !v.value.IsNull() {
		return v.value.AsString()
	}
	if v.value.Type() == cty.Number && !v.value.IsNull() {
		return v.value.AsBigFloat().Text('f', -1)
	}
	return string(hclwrite.TokensForValue(v.value).Bytes())
}
