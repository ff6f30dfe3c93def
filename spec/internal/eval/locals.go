package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// locals are evaluated in source order, and earlier when another one needs them.
type locals struct {
	first  map[string]*hclsyntax.Attribute
	values map[string]cty.Value
	active []string
}

// EvaluateLocals gives local.* its values. Of two with one name, the later wins.
func (s *Scope) EvaluateLocals(attrs []*hclsyntax.Attribute) hcl.Diagnostics {
	if len(attrs) == 0 {
		return nil
	}
	l := &s.locals
	l.first, l.values = map[string]*hclsyntax.Attribute{}, map[string]cty.Value{}
	for _, attr := range slices.Backward(attrs) {
		l.first[attr.Name] = attr
	}
	var warnings hcl.Diagnostics
	for _, attr := range attrs {
		if first := l.first[attr.Name]; first != attr {
			warnings = append(warnings, syntax.Warnf(attr.NameRange, "local %q replaces the one on line %d; remove one of them", attr.Name, first.NameRange.Start.Line)...)
		} else if _, done := l.values[attr.Name]; done {
			continue
		}
		if _, diags := s.evaluateLocal(attr); diags != nil {
			return diags
		}
	}
	return warnings
}

func (s *Scope) local(name string, at hcl.Range) (cty.Value, hcl.Diagnostics) {
	l := &s.locals
	if v, done := l.values[name]; done {
		return v, nil
	}
	attr := l.first[name]
	if attr == nil {
		return cty.DynamicVal, syntax.Errorf(at, "no local %q is defined in this file%s", name, syntax.Suggest(name, maps.Keys(l.first)))
	}
	if i := slices.Index(l.active, name); i >= 0 {
		return cty.DynamicVal, syntax.Errorf(at, "locals form a cycle: %s -> %s", strings.Join(l.active[i:], " -> "), name)
	}
	if len(l.active) > syntax.MaxDepth {
		s.fatal = syntax.Errorf(at, "locals refer forward through more than the limit of %d others; define each before its use", syntax.MaxDepth)
		return cty.DynamicVal, s.fatal
	}
	return s.evaluateLocal(attr)
}

func (s *Scope) evaluateLocal(attr *hclsyntax.Attribute) (cty.Value, hcl.Diagnostics) {
	if diags := s.Charge(valueCost+attr.SrcRange.End.Byte-attr.SrcRange.Start.Byte, attr.NameRange); diags != nil {
		return cty.DynamicVal, diags
	}
	l := &s.locals
	l.active = append(l.active, attr.Name)
	v, diags := s.Value(attr.Expr, s.ctx)
	l.active = l.active[:len(l.active)-1]
	if diags == nil {
		l.values[attr.Name] = v
	}
	return v, diags
}

// allLocals is the value of a bare `local`: every local that can be had by now.
func (s *Scope) allLocals() cty.Value {
	for _, name := range slices.Sorted(maps.Keys(s.locals.first)) {
		if s.Charge(valueCost, s.locals.first[name].NameRange) != nil {
			break
		}
		_, _ = s.local(name, hcl.Range{}) // EvaluateLocals reports a failure in its turn
	}
	return cty.ObjectVal(s.locals.values)
}
