package spec_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/jobctl/jobctl/spec"
)

// files is a repository: contents by path. "-> x" is a symlink to x.
type files map[string]string

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		} else {
			fsys[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return fsys
}

// write puts the files on disk, and returns their folder.
func (f files) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, f.fs()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func load(t testing.TB, f files, opts spec.Options) *spec.Project {
	t.Helper()
	p, err := spec.Load(f.fs(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// only loads a project that has one job and no error.
func only(t testing.TB, f files, opts spec.Options) *spec.Spec {
	t.Helper()
	p := load(t, f, opts)
	if len(p.Errors) > 0 || len(p.Specs) != 1 {
		t.Fatalf("got %d jobs and the errors %v, want one job", len(p.Specs), p.Errors)
	}
	return p.Specs[0]
}

// job is a jobspec with these lines in its job block, which begin on line 2.
func job(id string, lines ...string) string {
	return `job "` + id + "\" {\n" + strings.Join(lines, "\n") + "\n}\n"
}

// withMeta is a jobspec whose meta.x has the value of an expression, on line 2.
func withMeta(expr string) string { return job("web", "meta = { x = "+expr+" }") }

func ids(specs []*spec.Spec) (names []string) {
	for _, s := range specs {
		names = append(names, s.Namespace+"/"+s.ID)
	}
	return names
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func contains(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

// faults checks that there is one error for each text, in order, and that it holds the text.
func faults(t testing.TB, errs []*spec.Error, texts ...string) {
	t.Helper()
	if len(errs) != len(texts) {
		t.Fatalf("got %q, want %q", errs, texts)
	}
	for i, text := range texts {
		contains(t, errs[i], text)
	}
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
