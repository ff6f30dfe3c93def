package levant

import (
	"encoding/json"
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v2"

	"github.com/jobctl/jobctl/internal/text/pattern"
	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/template"
)

// DefaultFiles are the variable files that Levant looks for when it is given none. It takes the first.
func DefaultFiles() []string {
	return []string{"levant.yaml", "levant.yml", "levant.json", "levant.tf"}
}

// OwnsFile reports whether a variable file is in a format that only Levant reads.
func OwnsFile(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".yaml" || ext == ".yml" || ext == ".tf"
}

// ParseValues reads a variable file in YAML, JSON, Terraform's syntax, or that of a jobspec's.
func ParseValues(name string, src []byte) (values jobspec.Values, diags hcl.Diagnostics) {
	if len(src) > syntax.MaxFileSize {
		return values, syntax.Errorf(syntax.Whole(name), "the file is larger than the limit of %d MiB; move long text into files of its own and read them with fileContents", syntax.MaxFileSize>>20)
	}
	var data dict
	switch src = syntax.TrimBOM(src); strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml":
		data, diags = parseYAML(name, src)
	case ".json":
		data, diags = parseJSONFile(name, src)
	case ".tf":
		data, diags = parseTerraform(name, src)
	case ".hcl":
		return jobspec.ParseValues(name, src)
	default:
		diags = syntax.Errorf(syntax.Whole(name), "a variable file for Levant is named *.yaml, *.yml, *.json or *.tf; rename it")
	}
	if diags != nil {
		return values, diags
	}
	if template.TooLarge(data) {
		return values, syntax.Errorf(syntax.Whole(name), "the values are past the limit of 8 MiB or 200 levels; use fewer aliases")
	}
	values = jobspec.Values{Origin: name, ByName: map[string]jobspec.Value{}, Decoded: dict{}}
	for key, value := range data {
		value = withTextKeys(value)
		values.Decoded[key], values.ByName[key] = value, jobspec.Value{Value: toHCL(value), At: syntax.Whole(name)}
	}
	return values, nil
}

// yamlErrorText finds the line of an error, and its words up to where they quote the file, which may be all secrets.
var yamlErrorText = pattern.Lazy(`^yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?((?:[\w -]|'.')*)`)

// parseYAML follows YAML 1.1, as Levant does: yes and on are true.
func parseYAML(name string, src []byte) (data dict, diags hcl.Diagnostics) {
	err := yaml.Unmarshal(src, &data)
	if err == nil {
		return data, nil
	}
	at, cause := syntax.Whole(name), "check its tags and keys"
	if m := yamlErrorText().FindStringSubmatch(err.Error()); m != nil {
		at.Start.Line, _ = strconv.Atoi(m[1])
		cause = strings.TrimSpace(m[2])
	}
	switch cause {
	case "cannot unmarshal":
		cause = "it must hold one name: value for each variable"
	case "found character that cannot start any token":
		cause = "a line is indented with a tab, or a value starts with @, % or `; use spaces, and quote such a value"
	}
	return nil, syntax.Errorf(at, "the file is not valid YAML for variables: %s", cause)
}

// parseJSONFile makes each number a float, as Levant does.
func parseJSONFile(name string, src []byte) (data dict, diags hcl.Diagnostics) {
	if diags := syntax.CheckJSON(name, src); diags != nil {
		return nil, diags
	}
	if json.Unmarshal(src, &data) != nil {
		return nil, syntax.Errorf(syntax.Whole(name), `the file must hold one JSON object, such as {"count": 3}`)
	}
	return data, nil
}

// parseTerraform takes the default of each variable block.
func parseTerraform(name string, src []byte) (dict, hcl.Diagnostics) {
	body, diags := syntax.Parse(name, src)
	if diags != nil {
		diags[0].Detail = "" // it may quote a secret
		return nil, diags
	}
	if len(body.Attributes) > 0 {
		return nil, syntax.Errorf(syntax.Whole(name), `a .tf file sets a variable in a block; write variable "name" { default = ... }`)
	}
	data := dict{}
	for _, block := range body.Blocks {
		if block.Type != "variable" || len(block.Labels) != 1 {
			continue
		}
		attr := block.Body.Attributes["default"]
		if attr == nil {
			data[block.Labels[0]] = nil
			continue
		}
		value, diags := eval.Constant(attr.Expr)
		if diags.HasErrors() {
			return nil, syntax.Errorf(attr.Expr.Range(), "a default must be a constant, with no functions or references")
		}
		// Terraform's old types in quotes convert nothing here.
		if declared := block.Body.Attributes["type"]; declared != nil {
			if t, diags := typeexpr.TypeConstraint(declared.Expr); !diags.HasErrors() {
				var err error
				if value, err = eval.Convert(value, t); err != nil {
					return nil, syntax.Errorf(attr.Expr.Range(), "the default does not fit the type %s", typeexpr.TypeString(t))
				}
			}
		}
		data[block.Labels[0]] = template.FromHCL(value)
	}
	return data, nil
}

// withTextKeys turns YAML's maps into dicts, which sprig's functions take, where all keys are text.
func withTextKeys(value any) any {
	switch value := value.(type) {
	case []any:
		for i, v := range value {
			value[i] = withTextKeys(v)
		}
	case map[any]any:
		d := dict{}
		for key, v := range value {
			value[key] = withTextKeys(v)
			if text, ok := key.(string); ok {
				d[text] = value[key]
			}
		}
		if len(d) == len(value) {
			return d
		}
	}
	return value
}

// toHCL gives a value to the variables of a jobspec, and to what hides values in messages.
func toHCL(value any) cty.Value {
	switch value := value.(type) {
	case nil:
		return cty.NullVal(cty.DynamicPseudoType)
	case bool:
		return cty.BoolVal(value)
	case int:
		return cty.NumberIntVal(int64(value))
	case float64:
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			return cty.NumberFloatVal(value)
		}
	case []any:
		list := make([]cty.Value, len(value))
		for i, v := range value {
			list[i] = toHCL(v)
		}
		return cty.TupleVal(list)
	case dict:
		return toObject(value)
	case map[any]any:
		return toObject(value)
	}
	return cty.StringVal(fmt.Sprint(value))
}

func toObject[K comparable](m map[K]any) cty.Value {
	attrs := make(map[string]cty.Value, len(m))
	for key, v := range m {
		attrs[fmt.Sprint(key)] = toHCL(v)
	}
	return cty.ObjectVal(attrs)
}
