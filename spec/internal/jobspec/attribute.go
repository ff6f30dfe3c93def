package jobspec

import (
	"errors"
	"reflect"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"
)

func (d *decoder) value(expr hclsyntax.Expression, ctx *hcl.EvalContext) (cty.Value, bool) {
	v, diags := d.scope.Value(expr, ctx)
	return v, !d.report(diags)
}

func (d *decoder) attribute(attr *hclsyntax.Attribute, ctx *hcl.EvalContext, dst reflect.Value) {
	if v, ok := d.value(attr.Expr, ctx); ok {
		if err := assign(v, dst); err != nil {
			d.unsuitable(attr, v, err)
		}
	}
}

func (d *decoder) unsuitable(attr *hclsyntax.Attribute, v cty.Value, err error) {
	d.errorf(attr.Expr.Range(), "%s has an unsuitable value: %v%s", attr.Name, err, placeholderHint(v))
}

var (
	durationType = reflect.TypeFor[time.Duration]()
	errDuration  = errors.New(`a duration such as "30s", "5m" or "1h30m" is required`)
	errNull      = errors.New("null is not allowed here")
)

// assign converts v to the type of dst and stores it there.
func assign(v cty.Value, dst reflect.Value) error {
	t := dst.Type()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == durationType {
		return assignDuration(v, dst)
	}
	if t.Kind() == reflect.String && v.Type() == cty.String && !v.IsNull() {
		allocate(dst).SetString(v.AsString())
		return nil
	}
	v, err := convert.Convert(v, ctyType(t))
	if err != nil {
		return err
	}
	if v.IsNull() && dst.Kind() != reflect.Pointer && dst.Kind() != reflect.Slice && dst.Kind() != reflect.Map {
		return errNull
	}
	return gocty.FromCtyValue(v, dst.Addr().Interface())
}

func assignDuration(v cty.Value, dst reflect.Value) error {
	var d time.Duration
	err := errDuration
	switch {
	case v.IsNull():
	case v.Type() == cty.String:
		d, err = time.ParseDuration(v.AsString())
	case v.Type() == cty.Number:
		err = gocty.FromCtyValue(v, &d)
	}
	if err != nil {
		return errDuration
	}
	allocate(dst).SetInt(int64(d))
	return nil
}

// allocate returns dst or, if it is a pointer, a new value that it points to.
func allocate(dst reflect.Value) reflect.Value {
	if dst.Kind() != reflect.Pointer {
		return dst
	}
	dst.Set(reflect.New(dst.Type().Elem()))
	return dst.Elem()
}

func ctyType(t reflect.Type) cty.Type {
	switch t.Kind() {
	case reflect.String:
		return cty.String
	case reflect.Bool:
		return cty.Bool
	case reflect.Slice:
		return cty.List(ctyType(t.Elem()))
	case reflect.Map:
		return cty.Map(ctyType(t.Elem()))
	}
	return cty.Number
}
