package jobspec

import (
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

func (d *decoder) value(expr hclsyntax.Expression, ctx *hcl.EvalContext) (cty.Value, bool) {
	v, diags := d.scope.Value(expr, ctx)
	return v, !d.report(diags)
}

func (d *decoder) attribute(attr *hclsyntax.Attribute, ctx *hcl.EvalContext, dst reflect.Value) {
	if v, ok := d.value(attr.Expr, ctx); ok {
		d.store(attr.Name, attr.Expr.Range(), v, dst)
	}
}

func (d *decoder) store(name string, at hcl.Range, v cty.Value, dst reflect.Value) {
	if err := assign(v, dst); err != nil {
		d.errorf(at, "%s has an unsuitable value: %v%s", name, err, placeholderHint(v))
	}
}

// placeholderHint explains a string that was meant to be replaced before Nomad saw it.
func placeholderHint(v cty.Value) string {
	if v.Type() != cty.String || v.IsNull() {
		return ""
	}
	text := v.AsString()
	switch {
	case strings.HasPrefix(text, "${") && !strings.Contains(text, ".") && !strings.HasPrefix(text, "${NOMAD_"):
		return "; " + syntax.TerraformAdvice
	case strings.HasPrefix(text, "${"):
		return "; Nomad fills in ${...} only in strings, when the task runs"
	case strings.HasPrefix(text, "{{"), strings.HasPrefix(text, "[["):
		if advice := syntax.Template([]byte(text), []byte(text)); advice != "" {
			return "; " + advice
		}
	}
	return ""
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
