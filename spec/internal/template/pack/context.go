package pack

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/template"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

type dict = map[string]any

// A context is the dot of a template: its own pack under self, and the context of
// each dependency under its alias.
type context map[string]holder

const self = "_self"

// A holder is a context, or the data of one pack.
type holder interface{ data() *data }

// data is what the functions var and meta look into.
type data struct {
	name, dir   string
	vars, metas dict
}

func (d *data) data() *data { return d }

// String keeps an address out of what a template prints.
func (d *data) String() string { return d.name }

// Pack is ._self.Pack, for templates. It has those fields of Pack's own type that hold metadata.
func (d *data) Pack() dict {
	text := func(key string) any { return metaOrEmpty(key, d) }
	return dict{"Name": d.name, "Path": d.dir, "Metadata": dict{
		"App":  dict{"URL": text("app.url")},
		"Pack": dict{"Name": d.name, "Alias": text("pack.alias"), "Description": text("pack.description"), "Version": text("pack.version")},
	}}
}

func (c context) data() *data { return dataOf(c[self]) }

// Name is the pack's name, for templates.
func (c context) Name() string { return c.data().name }

var errNoPack = errors.New("its last argument must be a pack: . or a dependency such as .db, and inside range or with, $")

// dataOf panics where text/template turns that into an error.
func dataOf(h holder) *data {
	if h == nil {
		panic(errNoPack)
	}
	return h.data()
}

func (p *part) context(values map[string]cty.Value, files *tree.Files) context {
	// The path is relative, so that it is the same in every checkout.
	dir := files.Relative(p.dir)
	d := &data{name: p.metadata.pack.text("name"), dir: dir, vars: make(dict, len(p.variables)), metas: p.metadata.values(dir)}
	for _, v := range p.variables {
		d.vars[v.name] = eval.Converter{ListsOfDicts: true}.Convert(values[p.prefix+v.name])
	}
	c := context{self: d}
	for _, dep := range p.deps {
		c[dep.alias] = dep.context(values, files)
	}
	return c
}

// lookup follows a key such as "resources.cpu" through dicts.
func lookup(in dict, key string) (value any, found bool) {
	for name := range strings.SplitSeq(key, ".") {
		if value, found = in[name]; !found {
			return "", false
		}
		in, _ = value.(dict)
	}
	return value, true
}

func mustVar(key string, h holder) (any, error) {
	value, found := lookup(dataOf(h).vars, key)
	if !found {
		return "", fmt.Errorf("the pack has no variable %q; declare it in variables.hcl", key)
	}
	return value, nil
}

// variableOrEmpty is the function var.
func variableOrEmpty(r *template.Run) any {
	return func(key string, h holder) any {
		vars := dataOf(h).vars
		name, _, _ := strings.Cut(key, ".")
		if _, declared := vars[name]; !declared {
			r.Undeclared(name, maps.Keys(vars))
		}
		value, _ := lookup(vars, key)
		return value
	}
}

func mustMeta(key string, h holder) (any, error) {
	value, found := lookup(dataOf(h).metas, key)
	if _, isText := value.(string); !found || !isText {
		return "", fmt.Errorf("the pack's metadata has no text under %q", key)
	}
	return value, nil
}

func metaOrEmpty(key string, h holder) any {
	value, _ := mustMeta(key, h)
	return value
}

func (c context) deps() context {
	deps := maps.Clone(c)
	delete(deps, self)
	return deps
}

// tree lists all dependencies, as a template would refer to them.
func (c context) tree() []string {
	paths := []string{}
	for _, alias := range slices.Sorted(maps.Keys(c.deps())) {
		paths = append(paths, "."+alias)
		for _, below := range c[alias].(context).tree() {
			paths = append(paths, "."+alias+below)
		}
	}
	return paths
}
