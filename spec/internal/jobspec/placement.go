package jobspec

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

var (
	constraintArguments = map[string]cty.Type{
		"attribute": cty.String, "operator": cty.String, "value": cty.String,
		"version": cty.String, "semver": cty.String, "regexp": cty.String,
		"set_contains": cty.String, "set_contains_all": cty.String, "set_contains_any": cty.String,
		"is_set": cty.String, "is_not_set": cty.String,
		"distinct_hosts": cty.Bool, "distinct_property": cty.String,
	}
	affinityArguments = map[string]cty.Type{
		"attribute": cty.String, "operator": cty.String, "value": cty.String,
		"version": cty.String, "semver": cty.String, "regexp": cty.String,
		"set_contains": cty.String, "set_contains_all": cty.String, "set_contains_any": cty.String,
		"weight": cty.Number,
	}
)

// arguments holds the values of a constraint or affinity that are not null.
type arguments map[string]cty.Value

func (a arguments) text(name string) string {
	if v, ok := a[name]; ok {
		return v.AsString()
	}
	return ""
}

// comparison returns the operator and value. The last shorthand that is set wins.
func (a arguments) comparison(shorthands ...string) (operator, value string) {
	operator, value = cmp.Or(a.text("operator"), "="), a.text("value")
	for _, name := range shorthands {
		if text := a.text(name); text != "" {
			operator, value = name, text
		}
	}
	return operator, value
}

func (d *decoder) arguments(b block, types map[string]cty.Type) arguments {
	for _, child := range b.Body.Blocks {
		d.errorf(child.TypeRange, "%s has no block %q", b.Type, child.Type)
	}
	args := arguments{}
	for name, attr := range b.Body.Attributes {
		t, known := types[name]
		if !known {
			d.errorf(attr.NameRange, "%s has no argument %q%s", b.Type, name, syntax.Suggest(name, maps.Keys(types)))
			continue
		}
		v, ok := d.value(attr.Expr, b.ctx)
		if !ok {
			continue
		}
		if converted, err := convert.Convert(v, t); err != nil {
			d.unsuitable(attr, v, err)
		} else if !converted.IsNull() {
			args[name] = converted
		}
	}
	return args
}

func (d *decoder) constraint(b block, c *api.Constraint) {
	args := d.arguments(b, constraintArguments)
	c.LTarget = args.text("attribute")
	c.Operand, c.RTarget = args.comparison("version", "semver", "regexp", "set_contains")
	if distinct, ok := args["distinct_hosts"]; ok {
		c.Operand, c.RTarget = "distinct_hosts", strconv.FormatBool(distinct.True())
	}
	if property := args.text("distinct_property"); property != "" {
		c.Operand, c.LTarget = "distinct_property", property
	}
	for _, name := range [...]string{"set_contains_all", "set_contains_any", "is_set", "is_not_set"} {
		if _, set := args[name]; set {
			d.warnf(b.Body.Attributes[name].NameRange, "Nomad ignores %s as an argument of a constraint; write operator = %q", name, name)
		}
	}
}

func (d *decoder) affinity(b block, a *api.Affinity) {
	args := d.arguments(b, affinityArguments)
	a.LTarget = args.text("attribute")
	a.Operand, a.RTarget = args.comparison("version", "semver", "regexp", "set_contains_any", "set_contains_all", "set_contains")
	if v, ok := args["weight"]; ok {
		weight, _ := v.AsBigFloat().Int64()
		if a.Weight = new(int8(weight)); int64(*a.Weight) != weight {
			d.warnf(b.Body.Attributes["weight"].Expr.Range(), "Nomad wraps this weight around to %d; use one from -100 to 100", *a.Weight)
		}
	}
}
