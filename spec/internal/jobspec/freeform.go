package jobspec

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/spec/internal/eval"
)

// mapBlock decodes a block whose keys are the user's own, such as env or config.
func (d *decoder) mapBlock(b block, dst reflect.Value) {
	if free, ok := dst.Addr().Interface().(*map[string]any); ok {
		*free = d.freeForm(b.Body, b.ctx, true)
		return
	}
	dst.Set(reflect.MakeMapWithSize(dst.Type(), len(b.Body.Attributes)))
	for _, child := range b.Body.Blocks {
		d.errorf(child.TypeRange, "%s holds only name = value pairs, and no blocks; for a computed set, write %s = { for ... } where Nomad allows it", b.Type, b.Type)
	}
	key, element := reflect.New(dst.Type().Key()).Elem(), reflect.New(dst.Type().Elem()).Elem()
	for name, attr := range b.Body.Attributes {
		element.SetZero()
		d.attribute(attr, b.ctx, element)
		key.SetString(name)
		dst.SetMapIndex(key, element)
	}
}

// freeForm decodes a body without a schema into the shapes that HCL1 gave it, which
// drivers expect: each nested block, label and literal object is wrapped in a list.
func (d *decoder) freeForm(body *hclsyntax.Body, ctx *hcl.EvalContext, top bool) map[string]any {
	m := make(map[string]any, len(body.Attributes)+len(body.Blocks))
	for _, b := range body.Blocks {
		if b.Type == "dynamic" {
			d.warnf(b.DefRange(), "Nomad does not expand dynamic here, and passes it on as a block named dynamic; write a list, such as name = [for ...]")
		}
		item := d.freeForm(b.Body, ctx, false)
		for i := len(b.Labels) - 1; i >= 0; i-- {
			item = map[string]any{b.Labels[i]: []any{item}}
		}
		list, _ := m[b.Type].([]any)
		m[b.Type] = append(list, item)
	}
	for name, attr := range body.Attributes {
		if _, hidden := m[name]; hidden {
			d.warnf(attr.NameRange, "Nomad drops this %s in favour of the block of that name; keep one form", name)
			continue
		}
		v, ok := d.value(attr.Expr, ctx)
		if !ok || top && v.IsNull() {
			continue
		}
		tooLarge := func() { d.errorf(attr.Expr.Range(), "%s holds a number that is too large", attr.Name) }
		m[name] = eval.Converter{TooLarge: tooLarge}.Convert(v)
		if _, literal := attr.Expr.(*hclsyntax.ObjectConsExpr); literal {
			m[name] = []any{m[name]}
		}
	}
	return m
}
