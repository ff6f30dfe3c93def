package eval

import (
	"math"
	"math/big"

	"github.com/zclconf/go-cty/cty"
)

// A Converter turns values into the types of encoding/json, with int for whole numbers.
type Converter struct {
	// ListsOfDicts gives a list of objects the type []map[string]any, as Nomad Pack does.
	ListsOfDicts bool
	// TooLarge, if set, is called for each number that becomes infinite.
	TooLarge func()
}

// Convert returns a value as templates and drivers see it.
func (c Converter) Convert(v cty.Value) any {
	switch t := v.Type(); {
	case v.IsNull():
		return nil
	case t == cty.String:
		return v.AsString()
	case t == cty.Bool:
		return v.True()
	case t == cty.Number:
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact && int64(int(n)) == n {
			return int(n)
		}
		f, _ := v.AsBigFloat().Float64()
		if math.IsInf(f, 0) && c.TooLarge != nil {
			c.TooLarge()
		}
		return f
	case isDict(t):
		d := make(map[string]any, v.LengthInt())
		for key, element := range v.Elements() {
			d[key.AsString()] = c.Convert(element)
		}
		return d
	case c.ListsOfDicts && holdsDicts(t):
		list := make([]map[string]any, 0, v.LengthInt())
		for _, element := range v.Elements() {
			d, _ := c.Convert(element).(map[string]any)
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
