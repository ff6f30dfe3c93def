package jobspec

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

var dynamicSchemas = [...]*hcl.BodySchema{ // by the number of labels
	{
		Attributes: []hcl.AttributeSchema{{Name: "for_each", Required: true}, {Name: "iterator"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "content"}},
	},
	{
		Attributes: []hcl.AttributeSchema{{Name: "for_each", Required: true}, {Name: "iterator"}, {Name: "labels", Required: true}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "content"}},
	},
}

// A loop is a checked dynamic block.
type loop struct {
	iterator string
	over     cty.Value
	labels   []hcl.Expression
	content  *hclsyntax.Body
}

// dynamic expands the dynamic block b into dst, the struct of its parent.
func (d *decoder) dynamic(b, parent block, s *schema, dst reflect.Value) {
	if d.report(checkLabels(b.Block, 1)) {
		return
	}
	f := s.blocks[b.Labels[0]]
	if f == nil {
		d.unknownBlock(parent, s, b.Labels[0], b.LabelRanges[0])
		return
	}
	l, ok := d.loop(b, f.labels())
	if !ok {
		return
	}
	made := *b.Block
	made.Type, made.Body = b.Labels[0], l.content
	cost := l.content.SrcRange.End.Byte - l.content.SrcRange.Start.Byte
	for it, errors := l.over.ElementIterator(), d.errors; d.errors == errors && it.Next(); {
		key, value := it.Element()
		ctx := b.ctx.NewChild()
		ctx.Variables = map[string]cty.Value{l.iterator: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})}
		if made.Labels, ok = d.labels(l.labels, ctx); ok && !d.report(d.scope.Charge(cost, b.TypeRange)) {
			d.child(block{&made, ctx}, parent, f, dst.FieldByIndex(f.index))
		}
	}
}

func (d *decoder) loop(b block, labels int) (l loop, ok bool) {
	content, diags := b.Body.Content(dynamicSchemas[labels])
	if d.report(diags) {
		return l, false
	}
	if len(content.Blocks) != 1 {
		d.errorf(b.DefRange(), "a dynamic block takes exactly one content block")
		return l, false
	}
	l.iterator, l.content = b.Labels[0], content.Blocks[0].Body.(*hclsyntax.Body)
	if attr := content.Attributes["iterator"]; attr != nil {
		if l.iterator = hcl.ExprAsKeyword(attr.Expr); l.iterator == "" {
			d.errorf(attr.Expr.Range(), "iterator must be one name, without quotes")
			return l, false
		}
	}
	if attr := content.Attributes["labels"]; attr != nil {
		if l.labels, _ = hcl.ExprList(attr.Expr); len(l.labels) != labels {
			d.errorf(attr.Expr.Range(), "labels must be written as a list of one name, such as [%s.key]", l.iterator)
			return l, false
		}
	}
	each := b.Body.Attributes["for_each"].Expr
	if l.over, ok = d.value(each, b.ctx); ok && (l.over.IsNull() || !l.over.CanIterateElements()) {
		d.errorf(each.Range(), "for_each must be a list, set, map or object")
		return l, false
	}
	return l, ok
}

func (d *decoder) labels(exprs []hcl.Expression, ctx *hcl.EvalContext) ([]string, bool) {
	var labels []string
	for _, expr := range exprs {
		v, ok := d.value(expr.(hclsyntax.Expression), ctx)
		if !ok {
			return nil, false
		}
		v, err := convert.Convert(v, cty.String)
		if err != nil || v.IsNull() {
			d.errorf(expr.Range(), "a label must be a string")
			return nil, false
		}
		labels = append(labels, v.AsString())
	}
	return labels, true
}
