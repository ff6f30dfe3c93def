package template

import (
	"math/big"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/jobspec"
)

// FlagText returns a value as --var takes it.
func FlagText(given jobspec.Value) string {
	switch v := given.Value; {
	case v == cty.NilVal:
		return given.Text
	case v.Type() == cty.String && !v.IsNull():
		return v.AsString()
	}
	return string(hclwrite.TokensForValue(given.Value).Bytes())
}

// FromHCL returns a value as templates see it. A whole number is an int.
func FromHCL(v cty.Value) any { return Converter{}.Convert(v) }

// A Converter makes values for templates.
type Converter struct {
	// ListsOfDicts gives a list of objects the type []map[string]any, as Nomad Pack does.
	ListsOfDicts bool
}

// Convert returns a value as templates see it.
func (c Converter) Convert(v cty.Value) any {
	switch t := v.Type(); {
	case v.IsNull():
		return nil
	case t == cty.String:
		return v.AsString()
	case t == cty.Bool:
		return v.True()
	case t == cty.Number:
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact {
			return int(n)
		}
		f, _ := v.AsBigFloat().Float64()
		return f
	case isDict(t):
		d := make(dict, v.LengthInt())
		for key, element := range v.Elements() {
			d[key.AsString()] = c.Convert(element)
		}
		return d
	case c.ListsOfDicts && holdsDicts(t):
		list := make([]dict, 0, v.LengthInt())
		for _, element := range v.Elements() {
			d, _ := c.Convert(element).(dict)
			list = append(list, d)
		}
		return list
	}
	list := make([]any, 0, v.LengthInt())
	for _, element := range v.Elements() {
		list = append(list, c.Convert(element))
	}
	return list
}

func isDict(t cty.Type) bool { return t.IsMapType() || t.IsObjectType() }

func holdsDicts(list cty.Type) bool {
	if !list.IsTupleType() {
		return isDict(list.ElementType())
	}
	for _, t := range list.TupleElementTypes() {
		if !isDict(t) {
			return false
		}
	}
	return list.Length() > 0
}
