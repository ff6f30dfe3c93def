package template

import (
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
)

// FlagText returns a value as --var takes it.
func FlagText(given jobspec.Value) string {
	switch v := given.Value; {
	case v == cty.NilVal:
		return given.Text
	case v.Type() == cty.String && !v.IsNull():
		return v.AsString()
	}
	return string(hclwrite.TokensForValue(given.Value).Bytes())
}

// FromHCL returns a value as templates see it. A whole number is an int.
func FromHCL(v cty.Value) any { return eval.Converter{}.Convert(v) }
