package spec_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/spec"
)

// newerThanNomad are the fields that nomad/api has and the reference does not.
var newerThanNomad = []string{"MaxRunDuration", "ExtraClaims", "RunOnFirstRender"}

// A reference is the nomad program.
type reference struct{ program, address string }

func newReference(t *testing.T) reference {
	lab.SkipIfShort(t)
	program, err := lab.Nomad(t.Context(), lab.Latest)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("nomad job run -output asked a server for %s", r.URL)
	}))
	t.Cleanup(server.Close)
	return reference{program, server.URL}
}

// compare checks that jobctl and nomad give the same job for a file in dir, or
// that both refuse it.
func (r reference) compare(t *testing.T, dir, name string, flags []string, refused bool) {
	cmd := exec.CommandContext(t.Context(), r.program, slices.Concat([]string{"job", "run", "-output"}, flags, []string{name})...)
	cmd.Dir, cmd.Env = dir, []string{"NOMAD_ADDR=" + r.address}
	out, err := cmd.CombinedOutput()
	if (err != nil) != refused {
		t.Fatalf("nomad: %v\n%s", err, out)
	}
	opts := spec.Options{Root: dir, Paths: []string{name}, Isolated: true}
	for _, flag := range flags {
		if pair, ok := strings.CutPrefix(flag, "-var="); ok {
			opts.Vars = append(opts.Vars, pair)
		} else if file, ok := strings.CutPrefix(flag, "-var-file="); ok {
			opts.VarFiles = append(opts.VarFiles, spec.VarFile{Name: file, Data: []byte(readFile(t, filepath.Join(dir, file)))})
		}
	}
	p, err := spec.Load(os.DirFS(dir), opts)
	if err != nil || (len(p.Errors) > 0) != refused {
		t.Fatalf("jobctl: %v %v\nnomad: %s", err, p, out)
	}
	if refused {
		if e := p.Errors[0]; e.File != name || name != "refused/empty" && (e.Line == 0 || e.Excerpt == "") {
			t.Errorf("got %#v, want the file, a line and an excerpt", e)
		}
		return
	}
	ours, err := json.Marshal(map[string]any{"Job": p.Specs[0].Job})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, withoutNewer(decodeJSON(t, ours)), decodeJSON(t, out))
}

func decodeJSON(t *testing.T, data []byte) (tree any) {
	if err := json.Unmarshal(data, &tree); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return tree
}

func withoutNewer(tree any) any {
	switch tree := tree.(type) {
	case map[string]any:
		for key, v := range tree {
			if withoutNewer(v) == nil && slices.Contains(newerThanNomad, key) {
				delete(tree, key)
			}
		}
	case []any:
		for _, v := range tree {
			withoutNewer(v)
		}
	}
	return tree
}

func TestLanguageMatchesNomad(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/language.txtar")
	if err != nil {
		t.Fatal(err)
	}
	cases := files{
		"every-field":  `job "j" {` + everyField(reflect.TypeFor[api.Job]()) + "}",
		"bom-and-crlf": "\ufeff" + strings.ReplaceAll(job("j", "meta {", "a = <<-EOT", "  ${node.class} é", "  EOT", "}"), "\n", "\r\n"),
	}
	flags := map[string][]string{}
	for _, f := range archive.Files {
		cases[f.Name] = string(f.Data)
		if rest, ok := strings.CutPrefix(string(f.Data), "# flags:"); ok {
			line, text, _ := strings.Cut(rest, "\n")
			cases[f.Name], flags[f.Name] = text, strings.Fields(line)
		}
	}
	dir, nomad := cases.write(t), newReference(t)
	for name := range cases {
		if !strings.HasPrefix(name, "data/") {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				nomad.compare(t, dir, name, flags[name], strings.HasPrefix(name, "refused/"))
			})
		}
	}
}

func TestExamplesMatchNomad(t *testing.T) {
	t.Parallel()
	examples, _ := filepath.Glob("../examples/jobs/*.nomad.hcl")
	if len(examples) == 0 {
		t.Fatal("no examples were found")
	}
	nomad := newReference(t)
	for _, file := range append(examples, "testdata/realistic.nomad.hcl") {
		t.Run(file, func(t *testing.T) {
			var flags []string
			if vars := strings.TrimSuffix(file, ".nomad.hcl") + ".vars.hcl"; exists(vars) {
				flags = append(flags, "-var-file="+filepath.Base(vars))
			}
			nomad.compare(t, filepath.Dir(file), filepath.Base(file), flags, false)
		})
	}
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// everyField writes a body that sets each argument and block of an API struct.
func everyField(t reflect.Type) string {
	var body strings.Builder
	body.WriteString("\n")
	for f := range t.Fields() {
		name, kind, _ := strings.Cut(f.Tag.Get("hcl"), ",")
		inner := f.Type
		for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, inner.Kind()) {
			inner = inner.Elem()
		}
		switch {
		case name == "" || kind == "label" || slices.Contains(newerThanNomad, f.Name):
		case t == reflect.TypeFor[api.ScalingPolicy]() && name == "type":
		case kind != "block":
			fmt.Fprintf(&body, "%s = %s\n", name, exampleValue(f.Type, name))
		case inner.Kind() != reflect.Struct:
			fmt.Fprintf(&body, "%s { key = %s }\n", name, exampleValue(f.Type.Elem(), name))
		case hasLabel(inner) || f.Name == "ScalingPolicies":
			fmt.Fprintf(&body, "%s \"cpu\" {%s}\n", name, everyField(inner))
		default:
			fmt.Fprintf(&body, "%s {%s}\n", name, everyField(inner))
		}
	}
	return body.String()
}

func hasLabel(t reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return strings.HasSuffix(f.Tag.Get("hcl"), ",label") })
}

func exampleValue(t reflect.Type, name string) string {
	switch t.Kind() {
	case reflect.Pointer:
		return exampleValue(t.Elem(), name)
	case reflect.Slice:
		return "[" + exampleValue(t.Elem(), name) + "]"
	case reflect.Map:
		return "{ key = " + exampleValue(t.Elem(), name) + " }"
	case reflect.String, reflect.Interface:
		return `"` + name + `"`
	case reflect.Bool:
		return "true"
	}
	if t == reflect.TypeFor[time.Duration]() {
		return fmt.Sprintf(`"%ds"`, len(name))
	}
	return fmt.Sprint(len(name))
}
