package importer

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/jobctl/jobctl/internal/text/redact"
)

var errVariables = errors.New("its variables cannot be read")

func fromSubmission(stem string, live *api.Job, sub *api.JobSubmission, r *redact.Redactor) (Result, error) {
	file, diags := hclsyntax.ParseConfig([]byte(sub.Source), "", hcl.InitialPos)
	if diags.HasErrors() {
		return Result{}, errors.New("it is not valid HCL2")
	}
	body := file.Body.(*hclsyntax.Body)
	values, err := submittedValues(sub, declaredTypes(body))
	if err != nil {
		return Result{}, err
	}
	result := Result{FromSubmission: true, Files: []File{{stem + ".nomad.hcl", withNamespace(sub.Source, body, namespaceOf(live))}}}
	if len(values) == 0 {
		return result, nil
	}
	vars := hclwrite.NewEmptyFile()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		vars.Body().SetAttributeValue(name, values[name])
		if text := string(hclwrite.TokensForValue(values[name]).Bytes()); text != `""` && r.Value(name, text) != text {
			result.Warnings = append(result.Warnings, looksSecret("variable "+name+" in "+stem+".vars.hcl"))
		}
	}
	result.Files = append(result.Files, File{stem + ".vars.hcl", vars.Bytes()})
	return result, nil
}

// withNamespace adds the namespace that a flag or the environment gave the job.
func withNamespace(source string, body *hclsyntax.Body, namespace string) []byte {
	i := slices.IndexFunc(body.Blocks, func(b *hclsyntax.Block) bool { return b.Type == "job" })
	if i < 0 || namespace == api.DefaultNamespace || body.Blocks[i].Body.Attributes["namespace"] != nil {
		return []byte(source)
	}
	at := body.Blocks[i].OpenBraceRange.End.Byte
	at += strings.IndexByte(source[at:], '\n') + 1
	newline := "\n"
	if strings.HasSuffix(source[:at], "\r\n") {
		newline = "\r\n"
	}
	return []byte(source[:at] + "  namespace = " + quote(namespace) + newline + newline + source[at:])
}

// declaredTypes says as much of each variable's type as reading a flag takes:
// string, number, or cty.DynamicPseudoType for an expression.
func declaredTypes(body *hclsyntax.Body) map[string]cty.Type {
	types := map[string]cty.Type{}
	for _, block := range body.Blocks {
		attrs := block.Body.Attributes
		switch {
		case block.Type == "variables":
			for name, attr := range attrs {
				types[name] = typeOfDefault(attr)
			}
		case block.Type != "variable" || len(block.Labels) != 1:
		case attrs["type"] != nil:
			types[block.Labels[0]] = cty.DynamicPseudoType
			if t, ok := map[string]cty.Type{"string": cty.String, "number": cty.Number}[hcl.ExprAsKeyword(attrs["type"].Expr)]; ok {
				types[block.Labels[0]] = t
			}
		case attrs["default"] != nil:
			types[block.Labels[0]] = typeOfDefault(attrs["default"])
		default:
			types[block.Labels[0]] = cty.String
		}
	}
	return types
}

func typeOfDefault(attr *hclsyntax.Attribute) cty.Type {
	if v, _ := attr.Expr.Value(nil); v.Type() == cty.String || v.Type() == cty.Number {
		return v.Type()
	}
	return cty.DynamicPseudoType
}

// submittedValues merges the variable files and flags. The flags include every
// NOMAD_VAR_* of whoever submitted the job, so undeclared names are left out.
func submittedValues(sub *api.JobSubmission, declared map[string]cty.Type) (map[string]cty.Value, error) {
	values := map[string]cty.Value{}
	if err := readVarFiles(sub.Variables, values); err != nil {
		return nil, err
	}
	for name, text := range sub.VariableFlags {
		t, ok := declared[name]
		if !ok {
			continue
		}
		v, err := flagValue(text, t)
		if err != nil {
			return nil, errVariables
		}
		values[name] = v
	}
	maps.DeleteFunc(values, func(name string, _ cty.Value) bool { return declared[name] == cty.NilType })
	return values, nil
}

func flagValue(text string, t cty.Type) (cty.Value, error) {
	if t != cty.DynamicPseudoType {
		return convert.Convert(cty.StringVal(text), t)
	}
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	return constant(expr)
}

func constant(expr hcl.Expression) (cty.Value, error) {
	v, diags := expr.Value(nil)
	if diags.HasErrors() || !v.IsWhollyKnown() {
		return cty.NilVal, errVariables
	}
	return v, nil
}

// readVarFiles reads what Nomad keeps of several files: their texts, joined.
func readVarFiles(text string, values map[string]cty.Value) error {
	file, diags := hclsyntax.ParseConfig([]byte(text), "", hcl.InitialPos)
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		file, diags = hcljson.Parse([]byte(text), "")
	}
	if diags.HasErrors() {
		// A name that comes again starts a later file, which overrides.
		at := diags[0].Subject
		if diags[0].Summary != "Attribute redefined" || at.Start.Byte == 0 {
			return errVariables
		}
		if err := readVarFiles(text[:at.Start.Byte], values); err != nil {
			return err
		}
		return readVarFiles(text[at.Start.Byte:], values)
	}
	attrs, diags := file.Body.JustAttributes()
	if diags.HasErrors() {
		return errVariables
	}
	for name, attr := range attrs {
		v, err := constant(attr.Expr)
		if err != nil {
			return err
		}
		values[name] = v
	}
	return nil
}
