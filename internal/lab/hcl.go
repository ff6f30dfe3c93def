package lab

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// HCL returns the job as a jobspec, which parses to [Job.API].
func (j Job) HCL() string {
	job := j.API()
	job.ID, job.Name = nil, nil
	file := hclwrite.NewEmptyFile()
	writeBody(file.Body().AppendNewBlock("job", []string{j.ID}).Body(), reflect.ValueOf(*job))
	return string(file.Bytes())
}

// writeBody writes the set fields of an api struct, or a map's entries, as their hcl tags direct.
func writeBody(body *hclwrite.Body, v reflect.Value) {
	if v.Kind() == reflect.Map {
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			body.SetAttributeValue(key.String(), ctyValue(v.MapIndex(key)))
		}
		return
	}
	for field, value := range v.Fields() {
		name, kind, _ := strings.Cut(field.Tag.Get("hcl"), ",")
		switch {
		case name == "" || kind == "label" || value.IsZero():
		case kind != "block":
			body.SetAttributeValue(name, ctyValue(value))
		case value.Kind() == reflect.Slice:
			for _, item := range value.Seq2() {
				writeBlock(body, name, item)
			}
		default:
			writeBlock(body, name, value)
		}
	}
}

func writeBlock(parent *hclwrite.Body, name string, v reflect.Value) {
	v = reflect.Indirect(v)
	var labels []string
	if v.Kind() == reflect.Struct {
		for field, value := range v.Fields() {
			if strings.HasSuffix(field.Tag.Get("hcl"), ",label") {
				labels = append(labels, reflect.Indirect(value).String())
			}
		}
	}
	// A jobspec has one block for both kinds of port.
	if name == "reserved_ports" {
		name = "port"
	}
	writeBody(parent.AppendNewBlock(name, labels).Body(), v)
}

func ctyValue(v reflect.Value) cty.Value {
	switch {
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		return ctyValue(v.Elem())
	case v.Type() == reflect.TypeFor[time.Duration]():
		return cty.StringVal(time.Duration(v.Int()).String())
	case v.Kind() == reflect.Slice:
		var items []cty.Value
		for _, item := range v.Seq2() {
			items = append(items, ctyValue(item))
		}
		return cty.TupleVal(items)
	case v.Kind() == reflect.Bool:
		return cty.BoolVal(v.Bool())
	case v.CanInt():
		return cty.NumberIntVal(v.Int())
	}
	return cty.StringVal(v.String())
}
