package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

const (
	// budget is how much data, in bytes, the evaluation of one file may handle.
	budget = 64 << 20
	// valueCost is what a value counts for beside its text.
	valueCost = 64
	// errorCost is what an error counts for, as try() can cause any number of them.
	errorCost = 512
	// maxExponent bounds numbers, in bits: printing a larger one takes too long.
	maxExponent = 4096
	// maxItems bounds one list or map, as converting its type takes quadratic time.
	maxItems = 10000
)

// Charge counts bytes against the budget, and fails once that is used up.
func (s *Scope) Charge(bytes int, at hcl.Range) hcl.Diagnostics {
	if s.spent += bytes; s.spent > budget && s.fatal == nil {
		s.fatal = syntax.Errorf(at, "%v", errTooLarge)
	}
	return s.fatal
}

// Refused reports whether evaluation has met a limit or a file that it may not read.
func (s *Scope) Refused() bool { return s.fatal != nil }

// ChargeValue counts a value against the budget.
func (s *Scope) ChargeValue(v cty.Value, at hcl.Range) hcl.Diagnostics {
	return s.Charge(size(v, budget-s.spent), at)
}

// size counts shared parts each time they occur, and gives up above limit.
func size(v cty.Value, limit int) int {
	n := valueCost
	switch t := v.Type(); {
	case !v.IsKnown() || v.IsNull():
	case t == cty.String:
		n += len(v.AsString())
	case t == cty.Number:
		if exp := v.AsBigFloat().MantExp(nil); exp > maxExponent || exp < -maxExponent {
			return budget + 1
		}
	case v.CanIterateElements():
		if v.LengthInt() > maxItems {
			return budget + 1
		}
		for it := v.ElementIterator(); n <= limit && it.Next(); {
			key, element := it.Element()
			if n += size(element, limit-n); t.IsMapType() || t.IsObjectType() {
				n += len(key.AsString())
			}
		}
	}
	return n
}

// Convert is convert.Convert, but refuses text that would become a number past the
// limit. A set prints each number that it takes in.
func Convert(v cty.Value, t cty.Type) (cty.Value, error) {
	if vastAs(v, t) {
		return cty.DynamicVal, errVastNumber
	}
	return convert.Convert(v, t)
}

func vastAs(v cty.Value, t cty.Type) bool {
	if t == cty.Number {
		n, err := convert.Convert(v, t)
		return err == nil && size(n, budget) > budget
	}
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
		return false
	}
	i := 0
	for key, element := range v.Elements() {
		switch {
		case t.IsCollectionType() && vastAs(element, t.ElementType()),
			t.IsObjectType() && key.Type() == cty.String && t.HasAttribute(key.AsString()) && vastAs(element, t.AttributeType(key.AsString())),
			t.IsTupleType() && i < t.Length() && vastAs(element, t.TupleElementType(i)):
			return true
		}
		i++
	}
	return false
}

// metered charges for each evaluation of an expression. References, calls and loop
// bodies are metered, since only they can yield more than their own source.
type metered struct {
	hclsyntax.Expression
	scope  *Scope
	cost   int
	number bool // the value is about to become a number
}

func (m *metered) UnwrapExpression() hcl.Expression { return m.Expression }

func (m *metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if diags := m.scope.Charge(m.cost, m.Range()); diags != nil {
		return cty.DynamicVal, diags
	}
	v, diags := m.Expression.Value(ctx)
	if diags.HasErrors() {
		m.scope.noteRefusal(diags[0])
		m.scope.spent += errorCost
		return cty.DynamicVal, diags[:1]
	}
	charged := v
	if m.number {
		if n, err := convert.Convert(v, cty.Number); err == nil {
			charged = n
		}
	}
	if diags := m.scope.ChargeValue(charged, m.Range()); diags != nil {
		return cty.DynamicVal, diags
	}
	return v, nil
}
