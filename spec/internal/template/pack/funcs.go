package pack

import (
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
	"github.com/jobctl/jobctl/spec/internal/template"
)

// dialect is the language of the templates of the pack in dir.
func dialect(dir string) template.Dialect {
	funcs := template.Sprig()
	maps.Copy(funcs, template.Funcs{
		"var":          variableOrEmpty,
		"must_var":     template.Plain(mustVar),
		"vars":         template.Plain(func(h holder) dict { return dataOf(h).vars }),
		"meta":         template.Plain(metaOrEmpty),
		"must_meta":    template.Plain(mustMeta),
		"metas":        template.Plain(func(h holder) dict { return dataOf(h).metas }),
		"deps":         template.Plain(context.deps),
		"deps_tree":    template.Plain(context.tree),
		"toStringList": template.Plain(toStringList),
		"tpl":          func(r *template.Run) any { return r.Include },
		"fileContents": func(r *template.Run) any { return r.ReadFile },
		"fileRelative": func(r *template.Run) any {
			return func(name string, h holder) (string, error) { return r.ReadFile(path.Join(dataOf(h).dir, name)) }
		},
		"packPath": func(r *template.Run) any {
			return func() string { return r.Files().Relative(dir) }
		},
	})
	for _, name := range []string{"nomadNamespaces", "nomadNamespace", "nomadRegions"} {
		funcs[name] = template.Refuse("from Nomad", "put the value into a variable of the pack")
	}
	for _, name := range []string{"nomadVariables", "nomadVariable"} {
		funcs[name] = template.Refuse("Nomad's Variables", "let the task read it, with nomadVar in a template block")
	}
	addSpew(funcs)
	return template.Dialect{Funcs: funcs, DropNoValue: true, Explain: explain}
}

// toStringList prints a list as HCL, and anything else as a list of one.
func toStringList(value any) string {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	quoted := make([]string, len(list))
	for i, element := range list {
		quoted[i] = fmt.Sprintf("%q", element)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

var oldRoot = pattern.Lazy(`(^|[\s($])\.(my|nomad_pack)\b`)

// explain recognises the syntax in which the dot held each pack's variables by its name.
func explain(expression, message string) string {
	switch {
	case strings.Contains(expression, "."+self+"."):
		return message + `; write var "NAME" . for a variable and meta "pack.name" . for metadata`
	case oldRoot().MatchString(expression), strings.Contains(message, "nil pointer evaluating pack.holder."):
		return expression + ` is the syntax from before Nomad Pack 0.1, which jobctl does not read; write var "NAME" . for a variable and meta "pack.name" . for metadata`
	case strings.Contains(message, "pack.holder"):
		return message + "; pass . or a dependency such as .db, and inside range or with, $"
	}
	return message
}
