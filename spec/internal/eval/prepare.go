package eval

import (
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// Prepare rewrites the expressions of a body in place, so that they evaluate as
// in Nomad's fork of HCL and count against the scope's budget.
func (s *Scope) Prepare(body *hclsyntax.Body) hcl.Diagnostics {
	p := preparer{scope: s}
	p.body(body)
	return p.diags
}

// PrepareExpression is Prepare for one expression.
func (s *Scope) PrepareExpression(expr hclsyntax.Expression) (hclsyntax.Expression, hcl.Diagnostics) {
	p := preparer{scope: s}
	p.rewrite(&expr)
	return expr, p.diags
}

type preparer struct {
	scope *Scope
	depth int
	diags hcl.Diagnostics
}

func (p *preparer) body(b *hclsyntax.Body) {
	if p.depth++; p.depth > syntax.MaxDepth {
		p.diags = syntax.TooDeep(b.SrcRange)
		return
	}
	for _, attr := range b.Attributes {
		p.rewrite(&attr.Expr)
	}
	for _, block := range b.Blocks {
		p.depth += len(block.Labels) // in config, each label is a level
		p.body(block.Body)
		p.depth -= len(block.Labels)
	}
	p.depth--
}

func (p *preparer) rewrite(slots ...*hclsyntax.Expression) {
	for _, slot := range slots {
		if *slot == nil || p.diags != nil {
			continue
		}
		if p.depth++; p.depth > syntax.MaxDepth {
			p.diags = syntax.TooDeep((*slot).Range())
			return
		}
		*slot = p.expression(*slot)
		p.depth--
	}
}

func (p *preparer) each(exprs []hclsyntax.Expression) {
	for i := range exprs {
		p.rewrite(&exprs[i])
	}
}

func (p *preparer) expression(expr hclsyntax.Expression) hclsyntax.Expression {
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() == cty.Number && size(e.Val, budget) > budget {
			p.diags = syntax.Errorf(e.SrcRange, "this number is past the limit of about 1,200 digits")
		}
	case *hclsyntax.TemplateExpr:
		if e.IsStringLiteral() {
			if literal := e.Parts[0].(*hclsyntax.LiteralValueExpr); literal.Val.Type() == cty.String {
				literal.SrcRange = e.SrcRange
				return literal
			}
		}
		p.each(e.Parts)
	case *hclsyntax.ScopeTraversalExpr:
		return p.meter(&reference{e, p.scope}, 0)
	case *hclsyntax.FunctionCallExpr:
		return p.call(e)
	case *hclsyntax.TupleConsExpr:
		p.items(len(e.Exprs), e.OpenRange)
		p.each(e.Exprs)
	case *hclsyntax.ObjectConsExpr:
		p.items(len(e.Items), e.OpenRange)
		for i := range e.Items {
			p.rewrite(&e.Items[i].KeyExpr, &e.Items[i].ValueExpr)
		}
	case *hclsyntax.ObjectConsKeyExpr:
		if _, bare := e.Wrapped.(*hclsyntax.ScopeTraversalExpr); !bare || e.ForceNonLiteral {
			p.rewrite(&e.Wrapped)
		}
	case *hclsyntax.ForExpr:
		p.loop(e)
		return p.meter(e, 0)
	case *hclsyntax.IndexExpr:
		p.rewrite(&e.Collection, &e.Key)
		e.Collection = unmetered(e.Collection)
		return p.meter(e, 0)
	case *hclsyntax.RelativeTraversalExpr:
		p.rewrite(&e.Source)
		e.Source = unmetered(e.Source)
		return p.meter(e, 0)
	case *hclsyntax.SplatExpr:
		p.rewrite(&e.Source, &e.Each)
	case *hclsyntax.BinaryOpExpr:
		p.rewrite(&e.LHS, &e.RHS)
		p.operands(e.Op, &e.LHS, &e.RHS)
		if e.Op.ShortCircuit != nil { // Nomad evaluates both sides of && and ||
			e.Op = &hclsyntax.Operation{Impl: e.Op.Impl, Type: e.Op.Type}
		}
	case *hclsyntax.UnaryOpExpr:
		p.rewrite(&e.Val)
		p.operands(e.Op, &e.Val)
	case *hclsyntax.ConditionalExpr:
		p.rewrite(&e.Condition, &e.TrueResult, &e.FalseResult)
	case *hclsyntax.ParenthesesExpr:
		p.rewrite(&e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		p.rewrite(&e.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		p.rewrite(&e.Tuple)
	}
	return expr
}

func (p *preparer) items(n int, at hcl.Range) {
	if n > maxItems {
		p.diags = syntax.Errorf(at, "%v", errTooLarge)
	}
}

func (p *preparer) meter(e hclsyntax.Expression, cost int) *metered {
	return &metered{Expression: e, scope: p.scope, cost: cost}
}

// unmetered spares a lookup the cost of the whole collection that it looks into.
func unmetered(e hclsyntax.Expression) hclsyntax.Expression {
	if m, ok := e.(*metered); ok {
		if _, call := m.Expression.(*hclsyntax.FunctionCallExpr); !call {
			return m.Expression
		}
	}
	return e
}

func (p *preparer) loop(e *hclsyntax.ForExpr) {
	p.rewrite(&e.CollExpr, &e.KeyExpr, &e.ValExpr, &e.CondExpr)
	for _, slot := range []*hclsyntax.Expression{&e.KeyExpr, &e.ValExpr, &e.CondExpr} {
		if *slot != nil {
			r := (*slot).Range()
			*slot = p.meter(unmetered(*slot), max(0, r.End.Byte-r.Start.Byte))
		}
	}
}

// operands meters what arithmetic works on, since a short string can be a vast number.
func (p *preparer) operands(op *hclsyntax.Operation, slots ...*hclsyntax.Expression) {
	if op.Type != cty.Number {
		return
	}
	for _, slot := range slots {
		*slot = &metered{Expression: unmetered(*slot), scope: p.scope, number: true}
	}
}

func (p *preparer) call(e *hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	p.scope.bind(e.Name)
	args := e.Args
	if e.Name == "convert" && len(args) == 2 {
		args = args[:1] // the second is a type
	}
	p.each(args)
	if _, known := builtins().Functions[e.Name]; !known && p.scope.ctx != nil {
		if _, bound := p.scope.ctx.Functions[e.Name]; !bound {
			return &unknownCall{e}
		}
	}
	return p.meter(e, 0)
}

// unknownCall fails only when it is evaluated, as try() and unused branches allow.
type unknownCall struct{ *hclsyntax.FunctionCallExpr }

func (u *unknownCall) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	hint := terraformOnly[u.Name]
	if hint == "" {
		hint = syntax.Suggest(u.Name, maps.Keys(builtins().Functions))
	}
	return cty.DynamicVal, syntax.Errorf(u.NameRange, "Nomad has no function %q%s", u.Name, hint)
}

var terraformOnly = map[string]string{
	"templatefile": "; it is Terraform's: use file() with replace(), or a heredoc",
	"timestamp":    "; it is Terraform's: pass the time as a variable",
	"toset":        "; it is Terraform's: use convert(x, set(string))",
	"tolist":       "; it is Terraform's: use convert(x, list(string))",
	"tomap":        "; it is Terraform's: use convert(x, map(string))",
	"tostring":     "; it is Terraform's: use convert(x, string)",
	"tonumber":     "; it is Terraform's: use convert(x, number)",
}
