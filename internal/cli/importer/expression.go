package importer

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/internal/text/words"
)

const longestList = 80

// expression writes a value that stands at the given depth of indentation.
func expression(v reflect.Value, depth int) string {
	switch v = concrete(v); {
	case !v.IsValid():
		return "null"
	case v.Type() == reflect.TypeFor[time.Duration]():
		return quote(words.Duration(time.Duration(v.Int())))
	case v.Kind() == reflect.String:
		return text(v.String(), depth)
	case v.Kind() == reflect.Slice:
		return tuple(v, depth)
	case v.Kind() == reflect.Map:
		return objectOf(v, depth)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	}
	return fmt.Sprint(v.Interface())
}

func concrete(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

func tuple(v reflect.Value, depth int) string {
	items := make([]string, v.Len())
	for i := range items {
		items[i] = expression(v.Index(i), depth+1)
	}
	if line := strings.Join(items, ", "); len(line) <= longestList && !strings.Contains(line, "\n") {
		return "[" + line + "]"
	}
	for i, item := range items {
		if strings.HasPrefix(item, "<<") {
			items[i] += "\n" // the marker must have its line to itself
		}
	}
	return "[\n" + strings.Join(items, ",\n") + ",\n]"
}

func objectOf(v reflect.Value, depth int) string {
	if v.Len() == 0 {
		return "{}"
	}
	out := "{\n"
	for _, key := range sortedKeys(v) {
		name := key.String()
		if !hclsyntax.ValidIdentifier(name) || name == "for" {
			name = quote(name)
		}
		out += name + " = " + expression(v.MapIndex(key), depth+1) + "\n"
	}
	return out + "}"
}

func sortedKeys(m reflect.Value) []reflect.Value {
	keys := m.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

func plainKeys(m reflect.Value) bool {
	return !slices.ContainsFunc(m.MapKeys(), func(key reflect.Value) bool { return !hclsyntax.ValidIdentifier(key.String()) })
}

// quote writes s so that nothing in it is interpolated.
func quote(s string) string { return string(hclwrite.TokensForValue(cty.StringVal(s)).Bytes()) }

// text writes a string as a person would: as a heredoc if it has several lines.
func text(s string, depth int) string {
	lines := strings.Split(strings.TrimSuffix(s, "\n"), "\n")
	unprintable := strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' })
	if len(lines) < 2 || unprintable {
		return unescapeRuntime(quote(s))
	}
	marker := "EOT"
	for strings.Contains(s, marker) {
		marker += "_"
	}
	// An indented heredoc loses the indentation that its lines share, except from lines of spaces.
	opening, indent := "<<", ""
	if slices.ContainsFunc(lines, func(line string) bool { return line != "" && line == strings.TrimLeftFunc(line, unicode.IsSpace) }) &&
		!slices.ContainsFunc(lines, func(line string) bool { return line != "" && strings.TrimSpace(line) == "" }) {
		opening, indent = "<<-", strings.Repeat("  ", depth+1)
	}
	var out strings.Builder
	escape := strings.NewReplacer("${", "$${", "%{", "%%{")
	for _, line := range lines {
		if line != "" {
			out.WriteString(indent + escape.Replace(line))
		}
		out.WriteString("\n")
	}
	heredoc := opening + marker + "\n" + unescapeRuntime(out.String()) + strings.Repeat("  ", depth) + marker
	if !strings.HasSuffix(s, "\n") {
		return "chomp(" + heredoc + "\n)"
	}
	return heredoc
}

// runtime matches an escaped reference that a jobspec passes on to Nomad anyway,
// and whatever after it would make the parser double a brace.
var runtime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$+\{(?:NOMAD_\w+|(?:attr|meta|node|device|secret)(?:\.[A-Za-z_][\w-]*)+)\}(?: *\})?`)
})

// unescapeRuntime turns $${node.class} back into the usual ${node.class}.
func unescapeRuntime(escaped string) string {
	return runtime().ReplaceAllStringFunc(escaped, func(match string) string {
		if strings.HasPrefix(match, "$${") && strings.Count(match, "}") == 1 {
			return match[1:]
		}
		return match
	})
}
