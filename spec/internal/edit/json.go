package edit

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// jsonProperty is Attribute for a variable file that holds one JSON object.
func jsonProperty(filename string, data []byte, name string, value cty.Value) ([]byte, hcl.Diagnostics) {
	src := syntax.TrimBOM(data)
	f := &file{bom: data[:len(data)-len(src)], src: src}
	body, diags := syntax.ParseJSON(filename, src)
	if diags.HasErrors() {
		return nil, diags
	}
	attributes, diags := body.JustAttributes()
	if diags.HasErrors() {
		return nil, diags
	}
	text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	if err != nil {
		return nil, syntax.Errorf(syntax.Whole(filename), "the value of %q cannot be written as JSON; write the file as name = value", name)
	}
	if a := attributes[name]; a != nil {
		at := a.Expr.Range()
		return f.splice(at.Start.Byte, at.End.Byte, string(text)), nil
	}
	last := bytes.TrimRight(src[:bytes.LastIndexByte(src, '}')], " \t\r\n")
	separator := ", "
	if bytes.HasSuffix(last, []byte("{")) {
		separator = ""
	}
	for _, a := range attributes {
		if key := a.NameRange.Start.Byte; a.Expr.Range().End.Byte == len(last) && f.startsLine(key) {
			separator = ",\n" + f.indentAt(key)
		}
	}
	return f.splice(len(last), len(last), separator+`"`+name+`": `+string(text)), nil
}
