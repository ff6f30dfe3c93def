package spec_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/spec"
)

func TestTheManageBlockListsTheObjects(t *testing.T) {
	const namespaces = `manage { namespaces = ["ns/*"] }` + "\n"
	for name, c := range map[string]struct {
		settings string
		files    map[string]string
		options  spec.Options
		want     string
	}{
		"a folder":          {settings: `manage { namespaces = ["ns"] }`, want: "namespace a; namespace b"},
		"as people save it": {settings: namespaces, files: map[string]string{"ns/b.hcl": "\ufeffname = \"b\"\r\n", "ns/README.md": "x", "ns/.keep": ""}, want: "namespace a; namespace b"},
		"excluded":          {settings: namespaces + `exclude = ["ns/b.*"]`, want: "namespace a"},
		"ignored":           {settings: namespaces, options: spec.Options{Ignored: func(path string, _ bool) bool { return path == "ns/a.hcl" }}, want: "namespace b"},
		"narrowed":          {settings: namespaces, files: map[string]string{"ns/a.hcl": "{"}, options: spec.Options{Paths: []string{"ns/b.hcl"}}, want: "namespace b"},
		"a target adds": {
			settings: `manage { namespaces = ["ns/a.hcl"] }` + "\ntarget \"prod\" {\n manage { namespaces = [\"ns/b.hcl\"] }\n}",
			options:  spec.Options{Target: "prod"}, want: "namespace a; namespace b",
		},
		"twice":          {settings: namespaces, files: map[string]string{"ns/b.hcl": `name = "a"`}, want: "ns/a.hcl: namespace a is also declared in ns/b.hcl"},
		"of two kinds":   {settings: "manage {\n namespaces = [\"ns/*\"]\n volumes = [\"ns/a.hcl\"]\n}", want: "jobctl.hcl:3: ns/a.hcl is listed in both namespaces and volumes"},
		"no file":        {settings: `manage { variables = ["secret/*"] }`, want: `jobctl.hcl:1: variables: "secret/*" matches no file`},
		"misspelt":       {settings: `manage { namespace = ["ns/*"] }`, want: `"namespaces"`},
		"outside":        {settings: `manage { namespaces = ["../*"] }`, want: "only inside the project's folder"},
		"a stray policy": {settings: namespaces + `policy "api" { job = "api" }`, want: `jobctl.hcl:2: policy "api" matches no file`},
		"beside a dependency that does not load": {
			settings: namespaces + `rollout "web" { depends_on = ["db"] }`,
			files:    map[string]string{"db.nomad.hcl": `job "db" {`, "web.nomad.hcl": `job "web" {}`},
			want:     `job "web" depends on "db", which did not load`,
		},
		"a task alone": {settings: "policy \"api\" {\n job = \"api\"\n task = \"t\"\n}", want: "needs its group"},
	} {
		files := fstest.MapFS{"jobctl.hcl": {Data: []byte(c.settings)}, "ns/a.hcl": {Data: []byte(`name = "a"`)}, "ns/b.hcl": {Data: []byte(`name = "b"`)}}
		for file, text := range c.files {
			files[file] = &fstest.MapFile{Data: []byte(text)}
		}
		got := describeObjects(spec.Load(files, c.options))
		if listed := strings.HasPrefix(c.want, "namespace "); (listed && got != c.want) || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func describeObjects(p *spec.Project, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, o := range loaded.Of(p).Objects.Selected() {
		parts = append(parts, o.String())
	}
	for _, e := range append(p.Errors, p.Warnings...) {
		parts = append(parts, fmt.Sprint(e))
	}
	return strings.Join(parts, "; ")
}
