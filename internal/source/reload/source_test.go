package reload

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/spec"
)

func TestOnlyARealChangeIsPassedOn(t *testing.T) {
	web := lab.Job{ID: "web"}
	for name, tc := range map[string]struct {
		file, text, commit string
		changes            int
	}{
		"a comment":     {file: "web.nomad.hcl", text: "# why\n" + web.HCL()},
		"another file":  {file: "README.md", text: "hello"},
		"a spec":        {file: "web.nomad.hcl", text: web.At("v2").HCL(), changes: 1},
		"a new job":     {file: "db.nomad.hcl", text: lab.Job{ID: "db"}.HCL(), changes: 1},
		"a broken file": {file: "db.nomad.hcl", text: `job "db" {`, changes: 1},
		"a setting":     {file: "jobctl.hcl", text: `rollout "web" { canary = "auto" }`, changes: 1},
		"a commit":      {file: "README.md", commit: "abc", changes: 1},
	} {
		files, commit, changes := fstest.MapFS{"web.nomad.hcl": {Data: []byte(web.HCL())}}, "", 0
		load := func(context.Context) (diff.Source, error) {
			project, err := spec.Load(files, spec.Options{})
			return diff.Source{Project: project, Commit: commit}, err
		}
		first, err := load(t.Context())
		lab.Must(t, err)
		s := New(first, load, func(diff.Source) { changes++ })
		files[tc.file], commit = &fstest.MapFile{Data: []byte(tc.text)}, tc.commit
		for range 2 {
			_, err = s.Reload(t.Context())
			lab.Must(t, err)
		}
		if changes != tc.changes {
			t.Errorf("%s made %d changes, want %d", name, changes, tc.changes)
		}
	}
}

func TestAFailedLoadKeepsTheLastSource(t *testing.T) {
	load := func(context.Context) (diff.Source, error) { return diff.Source{}, errors.New("no route to host") }
	s := New(diff.Source{Commit: "abc"}, load, func(diff.Source) { t.Error("a change was passed on") })
	if _, err := s.Reload(t.Context()); err == nil || s.Current().Commit != "abc" {
		t.Errorf("got error %v and commit %q", err, s.Current().Commit)
	}
}
