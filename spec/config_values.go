package spec

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// A setting is a string of jobctl.hcl and its place.
type setting struct {
	text string
	at   hcl.Range
}

// A settingsReader checks the values of jobctl.hcl and collects the errors.
type settingsReader struct{ diags hcl.Diagnostics }

// readers has a function for each setting that a block takes.
type readers map[string]func(*hclsyntax.Attribute)

func (r *settingsReader) errorf(at hcl.Range, format string, args ...any) {
	r.diags = append(r.diags, syntax.Errorf(at, format, args...)...)
}

func (r *settingsReader) read(body *hclsyntax.Body, where string, known readers, blocks ...string) {
	unknown := func(name string, at hcl.Range) {
		names := append(slices.Sorted(maps.Keys(known)), blocks...)
		hint := cmp.Or(syntax.Suggest(name, slices.Values(names)), "; it takes "+strings.Join(names, ", "))
		r.errorf(at, "%s has no setting %q%s", where, name, hint)
	}
	for name, attr := range body.Attributes {
		if read := known[name]; read != nil {
			read(attr)
		} else if slices.Contains(blocks, name) {
			r.errorf(attr.NameRange, `%s is a block; write %s "name" { ... }`, name, name)
		} else {
			unknown(name, attr.NameRange)
		}
	}
	for _, b := range body.Blocks {
		if known[b.Type] != nil {
			r.errorf(b.TypeRange, "%s is not a block; write %s = ...", b.Type, b.Type)
		} else if !slices.Contains(blocks, b.Type) {
			unknown(b.Type, b.TypeRange)
		}
	}
}

func (r *settingsReader) value(a *hclsyntax.Attribute, t cty.Type, want string) (cty.Value, bool) {
	v, diags := eval.Constant(a.Expr)
	if diags.HasErrors() {
		r.diags = append(r.diags, diags...)
		return v, false
	}
	v, err := convert.Convert(v, t)
	if err != nil || v.IsNull() {
		r.errorf(a.Expr.Range(), "%s must be %s", a.Name, want)
		return v, false
	}
	return v, true
}

func (r *settingsReader) flag(a *hclsyntax.Attribute) bool {
	v, ok := r.value(a, cty.Bool, "true or false")
	return ok && v.True()
}

func (r *settingsReader) text(a *hclsyntax.Attribute) setting {
	s := setting{at: a.Expr.Range()}
	if v, ok := r.value(a, cty.String, "a string"); ok {
		if s.text = v.AsString(); s.text == "" {
			r.errorf(s.at, "%s is empty; give it a value, or remove it", a.Name)
		}
	}
	return s
}

func (r *settingsReader) address(a *hclsyntax.Attribute) string {
	s := r.text(a)
	if u, err := url.Parse(s.text); s.text != "" && (err != nil || !slices.Contains([]string{"http", "https", "unix"}, u.Scheme)) {
		r.errorf(s.at, `address must be a URL, such as "https://nomad.example.com:4646"`)
	}
	return s.text
}

func choice[T ~string](r *settingsReader, a *hclsyntax.Attribute, choices ...T) T {
	s := r.text(a)
	if s.text != "" && !slices.Contains(choices, T(s.text)) {
		var names []string
		for _, c := range choices {
			names = append(names, string(c))
		}
		r.errorf(s.at, `%s must be "%s"%s`, a.Name, strings.Join(names, `" or "`), syntax.Suggest(s.text, slices.Values(names)))
	}
	return T(s.text)
}

func (r *settingsReader) list(a *hclsyntax.Attribute) (items []setting) {
	v, ok := r.value(a, cty.List(cty.String), `a list of strings, such as ["a", "b"]`)
	if !ok {
		return nil
	}
	for _, item := range v.Elements() {
		if item.IsNull() || item.AsString() == "" {
			r.errorf(a.Expr.Range(), "%s holds an empty item; remove it", a.Name)
			return nil
		}
		items = append(items, setting{item.AsString(), a.Expr.Range()})
	}
	return items
}

func textsOf(items []setting) (texts []string) {
	for _, item := range items {
		texts = append(texts, item.text)
	}
	return texts
}

func (r *settingsReader) checkGlob(s setting) {
	if !doublestar.ValidatePattern(s.text) {
		r.errorf(s.at, "%q is not a valid glob; close each [ and {", s.text)
	}
}

func (r *settingsReader) globs(a *hclsyntax.Attribute) []string {
	items := r.list(a)
	for _, item := range items {
		r.checkGlob(item)
	}
	return textsOf(items)
}

func (r *settingsReader) paths(a *hclsyntax.Attribute) []setting {
	items := r.list(a)
	for i, item := range items {
		if items[i].text = path.Clean(item.text); path.IsAbs(item.text) || strings.Contains(item.text, `\`) {
			r.errorf(item.at, "%s takes paths from the project's folder, with forward slashes, such as \"jobs/web\"", a.Name)
		}
	}
	return items
}

func (r *settingsReader) pathGlobs(a *hclsyntax.Attribute) []string {
	items := r.paths(a)
	for _, item := range items {
		if r.checkGlob(item); item.text == ".." || strings.HasPrefix(item.text, "../") {
			r.errorf(item.at, "%s reaches only inside the project's folder; remove the ..", a.Name)
		}
	}
	return textsOf(items)
}

func (r *settingsReader) values(a *hclsyntax.Attribute) map[string]jobspec.Value {
	const want = "an object, such as { replicas = 6 }"
	v, ok := r.value(a, cty.DynamicPseudoType, want)
	if !ok {
		return nil
	}
	if !v.Type().IsObjectType() {
		r.errorf(a.Expr.Range(), "%s must be %s", a.Name, want)
		return nil
	}
	values := map[string]jobspec.Value{}
	lines := linesOfKeys(a.Expr)
	for key, value := range v.Elements() {
		name := key.AsString()
		// No byte offsets, so that no message quotes these lines.
		at := hcl.Range{Filename: a.SrcRange.Filename, Start: hcl.Pos{Line: cmp.Or(lines[name], a.SrcRange.Start.Line)}}
		values[name] = jobspec.Value{Value: value, At: at}
	}
	return values
}

// linesOfKeys returns the line of each bare name in an object.
func linesOfKeys(object hcl.Expression) map[string]int {
	lines := map[string]int{}
	pairs, _ := hcl.ExprMap(object)
	for _, pair := range pairs {
		lines[hcl.ExprAsKeyword(pair.Key)] = pair.Key.Range().Start.Line
	}
	return lines
}
