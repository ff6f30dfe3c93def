package jobspec

import (
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

const (
	// blockCost is what a block counts against the budget beside its source.
	blockCost = 1024
	// enough is the number of diagnostics after which more would not help.
	enough = 100
)

// A decoder fills the structs of the API from blocks.
type decoder struct {
	scope  *eval.Scope
	diags  hcl.Diagnostics
	errors int
}

// A block is one that was written, or one that a dynamic block made.
type block struct {
	*hclsyntax.Block
	ctx *hcl.EvalContext
}

// report keeps diagnostics, and tells whether they hold an error.
func (d *decoder) report(diags hcl.Diagnostics) bool {
	failed := diags.HasErrors()
	if failed {
		d.errors++
	}
	if failed || len(d.diags) < enough {
		d.diags = append(d.diags, diags...)
	}
	return failed
}

func (d *decoder) errorf(at hcl.Range, format string, args ...any) {
	d.report(syntax.Errorf(at, format, args...))
}

func (d *decoder) warnf(at hcl.Range, format string, args ...any) {
	d.report(syntax.Warnf(at, format, args...))
}

// fields fills the struct dst from a block.
func (d *decoder) fields(b block, s *schema, dst reflect.Value) {
	for name, attr := range b.Body.Attributes {
		if f := s.attrs[name]; f != nil {
			d.attribute(attr, b.ctx, dst.FieldByIndex(f.index))
		} else if d.errors <= enough {
			d.unknownAttribute(b, s, attr)
		}
	}
	for _, name := range s.required {
		if b.Body.Attributes[name] == nil {
			d.errorf(b.DefRange(), "%s needs the argument %q", b.Type, name)
		}
	}
	for _, child := range b.Body.Blocks {
		if d.errors > enough {
			return
		}
		if child.Type == "dynamic" {
			d.dynamic(block{child, b.ctx}, b, s, dst)
		} else if f := s.blocks[child.Type]; f == nil {
			d.unknownBlock(b, s, child.Type, child.TypeRange)
		} else if !d.report(checkLabels(child, f.labels())) {
			d.child(block{child, b.ctx}, b, f, dst.FieldByIndex(f.index))
		}
	}
}

func (d *decoder) unknownAttribute(b block, s *schema, attr *hclsyntax.Attribute) {
	if s.blocks[attr.Name] != nil {
		d.errorf(attr.NameRange, "%s is a block here, and only HCL1 took it with an equals sign; write %s { ... }", attr.Name, attr.Name)
		return
	}
	d.errorf(attr.NameRange, "%s has no argument %q%s", b.Type, attr.Name, syntax.Suggest(attr.Name, maps.Keys(s.attrs)))
}

func (d *decoder) unknownBlock(b block, s *schema, name string, at hcl.Range) {
	if s.attrs[name] != nil {
		d.errorf(at, "%s is an argument here, not a block; write %s = ...", name, name)
		return
	}
	d.errorf(at, "%s has no block %q%s", b.Type, name, syntax.Suggest(name, maps.Keys(s.blocks)))
}

// child puts the block b into dst, a field of its parent.
func (d *decoder) child(b, parent block, f *field, dst reflect.Value) {
	if d.report(d.scope.Charge(blockCost, b.TypeRange)) {
		return
	}
	if !f.repeated && (!dst.IsNil() || parent.Body.Attributes[b.Type] != nil) {
		d.errorf(b.DefRange(), "%s takes one %s, and this is the second; merge them", parent.Type, b.Type)
		return
	}
	if f.inner == nil {
		d.mapBlock(b, dst)
		return
	}
	ptr := reflect.New(structIn(dst.Type()))
	if f.inner.label != nil {
		setLabel(ptr.Elem().FieldByIndex(f.inner.label), b.Labels[0])
	}
	d.structBlock(b, f.inner, ptr)
	switch {
	case dst.Kind() == reflect.Pointer:
		dst.Set(ptr)
	case dst.Kind() == reflect.Map:
		d.setByLabel(b, dst, ptr)
	case dst.Type().Elem().Kind() == reflect.Pointer:
		dst.Set(reflect.Append(dst, ptr))
	default:
		dst.Set(reflect.Append(dst, ptr.Elem()))
	}
}

func setLabel(dst reflect.Value, label string) {
	if dst.Kind() == reflect.Pointer {
		dst.Set(reflect.ValueOf(&label))
	} else {
		dst.SetString(label)
	}
}

func (d *decoder) setByLabel(b block, dst, ptr reflect.Value) {
	if dst.IsNil() {
		dst.Set(reflect.MakeMap(dst.Type()))
	}
	key := reflect.ValueOf(b.Labels[0])
	if dst.MapIndex(key).IsValid() {
		d.warnf(b.DefRange(), "%s %q replaces an earlier one of that name; remove one of them", b.Type, b.Labels[0])
	}
	dst.SetMapIndex(key, ptr)
}

// structBlock fills *ptr, with the rewrites that Nomad makes to its kind of block.
func (d *decoder) structBlock(b block, s *schema, ptr reflect.Value) {
	switch v := ptr.Interface().(type) {
	case *api.Constraint:
		d.constraint(b, v)
		return
	case *api.Affinity:
		d.affinity(b, v)
		return
	case *groupVault, *groupSecret:
		d.leniently(b, func() { d.fields(b, s, ptr.Elem()) })
		return
	}
	d.fields(b, s, ptr.Elem())
	switch v := ptr.Interface().(type) {
	case *groupBlock:
		d.finishGroup(b, v)
	case *taskBlock:
		d.finishTask(b, v)
	case *taskScaling:
		d.finishTaskScaling(b, v)
	}
}

// leniently turns the errors of decode into warnings, where Nomad ignores them. It
// evaluates config blocks in a later pass, which ignores nothing.
func (d *decoder) leniently(b block, decode func()) {
	diags, errors := slices.Clip(d.diags), d.errors
	decode()
	found := d.diags[len(diags):]
	d.diags, d.errors = diags, errors
	for _, diag := range found {
		inConfig := func(c *hclsyntax.Block) bool { return c.Type == "config" && c.Body.SrcRange.Overlaps(*diag.Subject) }
		if slices.ContainsFunc(b.Body.Blocks, inConfig) {
			d.report(hcl.Diagnostics{diag})
		} else {
			d.warnf(*diag.Subject, "Nomad ignores this mistake in a group's %s block: %s", b.Type, diag.Summary)
		}
	}
	d.report(d.scope.Charge(0, b.TypeRange)) // a limit or a refused file stays an error
}
