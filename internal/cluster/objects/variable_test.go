package objects

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/variable"
)

func TestVariableFilesMeanWhatTheyMeanToTheCLI(t *testing.T) {
	t.Parallel()
	c, dir := lab.Storage(t, lab.Latest), t.TempDir()
	other := c.NewNamespace(t).Namespace
	store, cli := &variables{client: nomad.New(c.API)}, lab.NewRunner(t, c.Program, dir, c.Env()...)
	for name, text := range map[string]string{
		"block.hcl": `path = "/a/block/"
			items {
			  text = "${not.a.variable} $${x} %{y} \"é\u00e9\" \\ \t"
			  "a.b c" = ""
			  number = 010, hex = 0x1f, fraction = 1.10, large = 1e3, yes = true, no = false
			  twice = "a"
			  twice = "b"
			  here = <<-EOT
			    one
			      two
			    EOT
			}
			items { more = "x" }`,
		"map.hcl":    "namespace = \"" + other + "\"\r\npath = \"nomad/jobs/map\"\r\ncreate_time = 5\r\nitems = {\r\n a = <<E\r\nb\r\nE\r\n}\r\n",
		"get.json":   `{"Namespace": "` + other + `", "Path": "a/get", "CreateTime": 5, "Items": {"a": "é\n", "b": null}}`,
		"lower.json": `{"path": "a/lower", "items": {"A": "1"}, "comment": "ignored"}`,
	} {
		lab.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		cli.Run("var", "put", "@"+name).Want(0)
		want, err := variable.Parse(object.File{Name: name, Data: []byte(text), Namespace: c.Namespace})
		lab.Must(t, err)
		live, err := store.Read(t.Context(), want.Key, want)
		lab.Must(t, err)
		if d := variable.Compare(want, live); len(d.Changes) > 0 {
			t.Errorf("%s: %s differs from what the CLI stored in %v", name, want.Key, d.Changes)
		}
	}
}

func TestVariablesAreWrittenAndDeletedByCheckAndSet(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		c, ctx := lab.Storage(t, version), t.Context()
		store := &variables{client: nomad.New(c.API)}
		with := func(value string) *object.Object {
			return parseVariable(t, "a.json", fmt.Sprintf(`{"Path": "a", "Namespace": %q, "Items": {"a": %q}}`, c.Namespace, value))
		}
		first, err := store.Write(ctx, with("1"), nil)
		lab.Must(t, err)
		second, err := store.Write(ctx, with("2"), first)
		lab.Must(t, err)
		_, asNew := store.Write(ctx, with("3"), nil)
		_, asFirst := store.Write(ctx, with("3"), first)
		for _, err := range []error{asNew, asFirst, store.Delete(ctx, first)} {
			if !errors.Is(err, nomad.ErrConflict) {
				t.Errorf("a stale write: %v", err)
			}
		}
		listed, err := store.List(ctx)
		lab.Must(t, err)
		if !slices.ContainsFunc(listed, func(l *object.Live) bool { return *l == *second }) {
			t.Errorf("the list lacks %v", second)
		}
		lab.Must(t, store.Delete(ctx, second))
		lab.Must(t, store.Delete(ctx, second))
		for _, k := range []object.Key{second.Key, {Kind: object.Variable, Namespace: "missing", Name: "a"}} {
			if live, err := store.Read(ctx, k, nil); live != nil || err != nil {
				t.Errorf("%s: %v, %v", k, live, err)
			}
		}
	})
}
