package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// Scope evaluates the expressions of one file. It is not safe for concurrent use.
type Scope struct {
	// Vars holds the values of var.*.
	Vars map[string]cty.Value
	// Bcrypts lists the calls of bcrypt() since Reset.
	Bcrypts []Bcrypt
	// Volatile is set once uuidv4() or bcrypt() has been called.
	Volatile bool
	// RepeatedBrace warns of the first reference whose text gains a brace.
	RepeatedBrace hcl.Diagnostics

	src    []byte
	files  Files
	ctx    *hcl.EvalContext
	locals locals
	sample int
	spent  int
	// fatal holds an error that try() and can() must not hide.
	fatal hcl.Diagnostics
}

// NewScope returns a scope for the file with this source. Without files, the file
// functions fail.
func NewScope(src []byte, files Files) *Scope {
	return &Scope{src: src, files: files, ctx: builtins().NewChild()}
}

// Reset starts another evaluation of the file. In a sample above 0, uuidv4() and
// bcrypt() give stand-ins that depend only on the sample and their arguments.
func (s *Scope) Reset(sample int) {
	s.sample, s.spent, s.fatal, s.Bcrypts = sample, 0, nil, nil
	s.locals.values = nil
}

// Clear makes the scope, and what was prepared for it, ready for other variables.
func (s *Scope) Clear() {
	s.Reset(0)
	s.Vars, s.Volatile, s.RepeatedBrace = nil, false, nil
}

// Context is the context outside every dynamic block.
func (s *Scope) Context() *hcl.EvalContext { return s.ctx }

// Value evaluates a prepared expression. A nil context allows constants only.
func (s *Scope) Value(expr hclsyntax.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if literal, ok := expr.(*hclsyntax.LiteralValueExpr); ok {
		return literal.Val, nil
	}
	v, diags := expr.Value(ctx)
	switch {
	case s.fatal != nil:
		return cty.DynamicVal, s.fatal
	case diags.HasErrors():
		return cty.DynamicVal, diags[:1]
	case !v.IsWhollyKnown():
		return cty.DynamicVal, syntax.Errorf(expr.Range(), "this expression has no definite value; check it for a null")
	}
	return v, nil
}

// Constant evaluates an unprepared expression that may use no function or reference.
func Constant(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	s := new(Scope)
	native, ok := expr.(hclsyntax.Expression)
	if !ok {
		v, diags := expr.Value(nil)
		return v, append(diags, s.ChargeValue(v, expr.Range())...)
	}
	native, diags := s.PrepareExpression(native)
	if diags != nil {
		return cty.DynamicVal, diags
	}
	return s.Value(native, nil)
}

// bind makes a function that depends on this scope callable. Few files use any.
func (s *Scope) bind(name string) {
	if s.ctx == nil {
		return
	}
	if _, bound := s.ctx.Functions[name]; bound {
		return
	}
	if fn, ok := s.function(name); ok {
		if s.ctx.Functions == nil {
			s.ctx.Functions = map[string]function.Function{}
		}
		s.ctx.Functions[name] = fn
	}
}
