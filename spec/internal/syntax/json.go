package syntax

import (
	"encoding/json"
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
)

// CheckJSON refuses a file that is not JSON, or is past the limits.
func CheckJSON(name string, src []byte) hcl.Diagnostics {
	if diags := checkSize(name, src); diags != nil {
		return diags
	}
	if at := DeepJSON(src); at >= 0 {
		return TooDeep(At(name, src, at))
	}
	var bad *json.SyntaxError
	if err := json.Unmarshal(src, new(json.RawMessage)); errors.As(err, &bad) {
		return orEncoding(name, src, Errorf(At(name, src, int(bad.Offset)-1), "not valid JSON: %v", err))
	}
	return orEncoding(name, src, nil)
}

// DeepJSON returns the offset at which src nests deeper than MaxDepth, or -1.
func DeepJSON(src []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(src); i++ {
		switch c := src[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth {
				return i
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return -1
}

// ParseJSON reads HCL's JSON syntax.
func ParseJSON(name string, src []byte) (hcl.Body, hcl.Diagnostics) {
	if diags := CheckJSON(name, src); diags != nil {
		return nil, diags
	}
	file, diags := hcljson.Parse(src, name)
	if diags.HasErrors() {
		return nil, diags[:1]
	}
	return file.Body, nil
}

// ParseTemplate reads a string of HCL's JSON syntax, which begins at start.
func ParseTemplate(name string, src []byte, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	if diags := checkShape(name, src, hclsyntax.LexTemplate); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseTemplate(src, name, start)
}
