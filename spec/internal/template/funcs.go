package template

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	gotemplate "text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/davecgh/go-spew/spew"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// A Func returns a template function for one Run.
type Func func(*Run) any

// Funcs are the functions of a dialect, by name.
type Funcs map[string]Func

// Plain is a Func that needs nothing of the Run.
func Plain(fn any) Func { return func(*Run) any { return fn } }

// Refuse is a Func that always fails, in place of one that asks a server.
func Refuse(what, advice string) Func {
	return Plain(func(...any) (any, error) {
		return nil, fmt.Errorf("it reads %s, and a job must come from Git alone; %s", what, advice)
	})
}

// Sprig returns sprig's functions, changed where they would not give the same
// result for the same commit.
func Sprig() Funcs {
	originals := sprig.TxtFuncMap()
	funcs := Funcs{}
	for name, fn := range originals {
		funcs[name] = Plain(fn)
	}
	maps.Copy(funcs, Funcs{
		// These are text/template's own. Only the functions listed here are metered.
		"print": Plain(fmt.Sprint), "printf": Plain(printf), "println": Plain(fmt.Sprintln),
		"html": Plain(gotemplate.HTMLEscaper), "js": Plain(gotemplate.JSEscaper), "urlquery": Plain(gotemplate.URLQueryEscaper),

		"keys": Plain(sortedKeys), "values": Plain(sortedValues),

		"osBase": Plain(path.Base), "osClean": Plain(path.Clean), "osDir": Plain(path.Dir), "osExt": Plain(path.Ext), "osIsAbs": Plain(path.IsAbs),

		"env":           func(r *Run) any { return r.Getenv },
		"expandenv":     func(r *Run) any { return func(s string) string { return os.Expand(s, r.Getenv) } },
		"getHostByName": Refuse("DNS", "use the name itself, or put the address into a variable"),
	})
	for _, name := range []string{"merge", "mergeOverwrite"} {
		merge := originals[name].(func(dict, ...dict) any)
		funcs[name] = Plain(func(into dict, from ...dict) any { return merge(into, copies(from)...) })
	}
	for _, name := range []string{"mustMerge", "mustMergeOverwrite"} {
		merge := originals[name].(func(dict, ...dict) (any, error))
		funcs[name] = Plain(func(into dict, from ...dict) (any, error) { return merge(into, copies(from)...) })
	}
	addClock(funcs, originals)
	addRandom(funcs, originals)
	addKeys(funcs, originals)
	return funcs
}

// addressVerb matches %p, once each %% is gone.
var addressVerb = pattern.Lazy(`%[-+# .*\d\[\]]*p`)

func printf(format string, args ...any) (string, error) {
	if strings.Contains(format, "p") && addressVerb().MatchString(strings.ReplaceAll(format, "%%", "")) {
		return "", errors.New("%p prints an address in memory, which differs in each run; use %v, or %% for a percent sign")
	}
	return fmt.Sprintf(format, args...), nil
}

type dict = map[string]any

func sortedKeys(dicts ...dict) []string {
	keys := []string{}
	for _, d := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(d))...)
	}
	return keys
}

func sortedValues(d dict) []any {
	values := []any{}
	for _, key := range sortedKeys(d) {
		values = append(values, d[key])
	}
	return values
}

// copies keeps a merge from putting a dict into itself, and then following it for ever.
func copies(dicts []dict) []dict {
	copied := make([]dict, len(dicts))
	for i, d := range dicts {
		copied[i] = Copy(d).(dict)
	}
	return copied
}

// Copy returns a value that shares no dict with the given one, as templates can change those.
func Copy(value any) any {
	switch value := value.(type) {
	case dict:
		copied := make(dict, len(value))
		for key, v := range value {
			copied[key] = Copy(v)
		}
		return copied
	case map[any]any: // from YAML
		copied := make(map[any]any, len(value))
		for key, v := range value {
			copied[key] = Copy(v)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, v := range value {
			copied[i] = Copy(v)
		}
		return copied
	}
	return value
}

// Spew returns go-spew's default settings, but for what would differ between runs.
func Spew() *spew.ConfigState {
	return &spew.ConfigState{Indent: " ", SortKeys: true, DisablePointerAddresses: true}
}
