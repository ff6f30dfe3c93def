package importer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestOddNamesGetSafeFilesOfTheirOwn(t *testing.T) {
	t.Parallel()
	safe := regexp.MustCompile(`^(\w[\w-]{0,110}/)?\w[\w-]{0,110}\.nomad\.hcl$`)
	taken := map[string]string{}
	for _, name := range []string{
		"web", "Web", "web.prod", "web-prod", "web/prod", "../../web", `..\web`, ".git", "-rf", "nul", "COM1", "日本", "a:b", "${node.class}",
		"jobctl", "vendor", "node_modules", "_old", strings.Repeat("a", 300), strings.Repeat("a", 301),
	} {
		for _, namespace := range []string{"default", name} {
			job := withTask(name, api.Task{})
			job.Namespace = &namespace
			path := roundTrip(t, job, nil).Files[0].Path
			if other, clash := taken[strings.ToLower(path)]; clash || !safe.MatchString(path) || path == "nul.nomad.hcl" {
				t.Errorf("%q gets %q; taken by %q", name, path, other)
			}
			taken[strings.ToLower(path)] = name
		}
	}
	if taken["web.nomad.hcl"] != "web" || taken["web-prod/web-prod.nomad.hcl"] != "web-prod" {
		t.Errorf("plain names changed: %q", taken)
	}
}

func TestWriteOverwritesNothingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	result := Result{Files: []File{{"web.nomad.hcl", []byte("new")}, {"shop/web.vars.hcl", []byte("new")}}}
	for name, occupy := range map[string]func(path string) error{
		"a file":          func(path string) error { return os.WriteFile(path, []byte("mine"), 0o600) },
		"a dangling link": func(path string) error { return os.Symlink("elsewhere", path) },
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "web.nomad.hcl")
		lab.Must(t, occupy(path))
		if err := Write(dir, result); !errors.Is(err, fs.ErrExist) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", name, err)
		}
		entries, _ := os.ReadDir(dir)
		if data, _ := os.ReadFile(path); len(entries) != 1 || string(data) == "new" {
			t.Errorf("%s: left %v, and %q", name, entries, data)
		}
	}
}

func TestWriteStaysInItsFolder(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	lab.Must(t, os.Symlink(outside, filepath.Join(dir, "shop")))
	err := Write(dir, Result{Files: []File{{"shop/web.nomad.hcl", nil}}})
	if entries, _ := os.ReadDir(outside); err == nil || len(entries) > 0 {
		t.Errorf("got %v, and wrote %v", err, entries)
	}
}
