package eval

import (
	"errors"
	"fmt"
	"regexp"
	regexsyntax "regexp/syntax"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// Refusal marks an error that Nomad would not have raised: a limit, or a file that
// jobctl may not read. Were try() to hide it, the job would silently differ.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

var errTooLarge = Refusal{fmt.Errorf("the jobspec expands past the limit of %d MiB of values, or %d items in one list; make its loops, lists or strings smaller", budget>>20, maxItems)}

var errVastNumber = Refusal{errors.New("a number is past the limit of about 1,200 digits")}

func (s *Scope) noteRefusal(d *hcl.Diagnostic) {
	call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](d)
	if ok && s.fatal == nil && errors.As(call.FunctionCallError(), new(Refusal)) {
		s.fatal = hcl.Diagnostics{d}
	}
}

// An estimate says how much a call would cost, before it is made.
type estimate func(args []cty.Value) float64

// guarded refuses a call whose result could be far larger than its arguments, and keeps
// the arguments out of its error.
func guarded(fn function.Function, cost estimate) function.Function {
	return function.New(&function.Spec{
		Params:   fn.Params(),
		VarParam: fn.VarParam(),
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			for _, arg := range args {
				if !arg.IsWhollyKnown() {
					return cty.DynamicVal, nil
				}
				if arg.Type() == cty.Number && size(arg, budget) > budget {
					return cty.DynamicVal, errTooLarge
				}
			}
			if cost != nil && cost(args) > budget {
				return cty.DynamicVal, errTooLarge
			}
			result, err := fn.Call(args)
			if err != nil {
				return result, withoutArguments(err, args)
			}
			return result, nil
		},
	})
}

func withoutArguments(err error, args []cty.Value) error {
	if errors.As(err, new(function.PanicError)) {
		return err // its text is never shown
	}
	var texts []string
	for _, arg := range args {
		if arg.Type() == cty.String && !arg.IsNull() {
			texts = append(texts, arg.AsString())
		}
	}
	masked := errors.New(redact.Arguments(err.Error(), texts))
	if wrong, ok := errors.AsType[function.ArgError](err); ok {
		return function.NewArgError(wrong.Index, masked)
	}
	return masked
}

func length(v cty.Value) float64 {
	switch {
	case v.IsNull():
		return 0
	case v.Type() == cty.String:
		return float64(len(v.AsString()))
	case v.CanIterateElements():
		return float64(v.LengthInt())
	}
	return 1
}

func count(v cty.Value, part string) float64 { return float64(strings.Count(v.AsString(), part)) }

func convertSize(args []cty.Value) float64 {
	if vastAs(args[0], typeexpr.TypeConstraintFromVal(args[1])) {
		return budget + 1
	}
	return 0
}

func indentSize(args []cty.Value) float64 {
	spaces, _ := args[0].AsBigFloat().Float64()
	return spaces * (1 + count(args[1], "\n"))
}

func joinSize(args []cty.Value) (total float64) {
	for _, list := range args[1:] {
		total += length(args[0]) * length(list)
	}
	return total
}

func splitSize(args []cty.Value) float64 { return valueCost * count(args[1], args[0].AsString()) }

func replaceSize(args []cty.Value) float64 {
	return count(args[0], args[1].AsString()) * length(args[2])
}

func regexReplaceSize(args []cty.Value) float64 {
	copies := count(args[2], "$") * length(args[0])
	if steps := length(args[0]) * programSize(args[1].AsString()); steps > mostRegexSteps {
		return budget + 1
	}
	if worst := copies + (1+length(args[0]))*length(args[2]); worst <= budget {
		return worst
	}
	re, err := regexp.Compile(args[1].AsString())
	if err != nil {
		return 0
	}
	matches := 0.0
	re.ReplaceAllStringFunc(args[0].AsString(), func(string) string { matches++; return "" })
	return copies + matches*length(args[2])
}

// mostRegexSteps bounds the time of a match, which may take a step for each byte and instruction.
const mostRegexSteps = 200e6

// programSize returns how many instructions a regular expression has, or 0 if it is none.
func programSize(pattern string) float64 {
	parsed, err := regexsyntax.Parse(pattern, regexsyntax.Perl)
	if err != nil {
		return 0
	}
	program, err := regexsyntax.Compile(parsed.Simplify())
	if err != nil {
		return 0
	}
	return float64(len(program.Inst))
}

func productSize(args []cty.Value) float64 {
	total := float64(valueCost * (1 + len(args)))
	for _, arg := range args {
		total *= length(arg)
	}
	return total
}

// distinctSize and parseIntSize stand for time, which is quadratic in both.
func distinctSize(args []cty.Value) float64 { return 16 * length(args[0]) * length(args[0]) }
func parseIntSize(args []cty.Value) float64 { return length(args[0]) * length(args[0]) }

func csvSize(args []cty.Value) float64 {
	return valueCost * (count(args[0], ",") + count(args[0], "\n"))
}

func jsonSize(args []cty.Value) float64 {
	if syntax.DeepJSON([]byte(args[0].AsString())) >= 0 {
		return budget + 1
	}
	return valueCost * (count(args[0], ",") + count(args[0], "[") + count(args[0], "{"))
}

// yamlSize decodes the text, since aliases share their values until they are walked.
func yamlSize(args []cty.Value) float64 {
	if args[0].IsNull() {
		return 0
	}
	if syntax.DeepJSON([]byte(args[0].AsString())) >= 0 || count(args[0], strings.Repeat("- ", syntax.MaxDepth)) > 0 {
		return budget + 1
	}
	nodes := count(args[0], ",") + count(args[0], "\n")
	if valueCost*nodes > budget || count(args[0], "*") == 0 {
		return valueCost * nodes
	}
	v, err := yaml.Standard.Unmarshal([]byte(args[0].AsString()), cty.DynamicPseudoType)
	if err != nil {
		return 0
	}
	return float64(size(v, budget))
}
