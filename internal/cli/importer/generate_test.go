package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/nomad/api"
	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/lab"
)

func eachFile(t *testing.T, pattern string, test func(t *testing.T, job *api.Job)) {
	files, _ := filepath.Glob(filepath.Join("../../job/compare/testdata", pattern))
	if len(files) == 0 {
		t.Fatal("no jobspecs")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			source, err := os.ReadFile(file)
			lab.Must(t, err)
			test(t, lab.Parse(t, string(source)))
		})
	}
}

func TestEveryBlockComesBack(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		eachFile(t, "*.nomad.hcl", func(t *testing.T, job *api.Job) {
			c := lab.Storage(t, version)
			live := c.Store(t, job)
			result := roundTrip(t, live, nil)
			source := string(result.Files[0].Data)
			if len(result.Warnings) > 0 {
				t.Fatalf("warnings %q for:\n%s", result.Warnings, source)
			}
			for _, noise := range []string{"connect-proxy", "connect-ingress", "svc_", "semver", "os.signals", "delay_function", "left_delimiter", `"require_healthy"`} {
				if strings.Contains(source, noise) {
					t.Errorf("%s is in:\n%s", noise, source)
				}
			}
			// Nomad's own parser and server must make the same job of it.
			if again := c.Store(t, lab.Parse(t, source)); compare.Fingerprint(again) != compare.Fingerprint(live) {
				t.Errorf("changes %v from:\n%s", compare.Changes(live, again, nil), source)
			}
		})
	})
}

func TestBlocksThatNeedVaultOrEnterprise(t *testing.T) {
	t.Parallel()
	eachFile(t, "configured/*.nomad.hcl", func(t *testing.T, job *api.Job) {
		job.Canonicalize()
		if result := roundTrip(t, job, nil); len(result.Warnings) > 0 {
			t.Error(result.Warnings)
		}
	})
}

func TestGeneratedJobspecReadsLikeTheOriginal(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("testdata/shop.nomad.hcl")
	lab.Must(t, err)
	lab.EachVersion(t, func(t *testing.T, version string) {
		live := lab.Storage(t, version).Store(t, lab.Parse(t, string(source)))
		live.Namespace, live.Meta = new("default"), map[string]string{"jobctl_force": "1"}
		if diff := cmp.Diff(string(source), string(roundTrip(t, live, nil).Files[0].Data)); diff != "" {
			t.Error(diff)
		}
	})
}

func withTask(id string, task api.Task) *api.Job {
	task.Name, task.Driver = id, "exec"
	job := &api.Job{ID: &id, TaskGroups: []*api.TaskGroup{{Name: &id, Tasks: []*api.Task{&task}}}}
	job.Canonicalize()
	return job
}

func TestAnyTextSurvives(t *testing.T) {
	t.Parallel()
	pieces := append(strings.Fields(`$ % { } ${ %{ $${ ${node.class} ${NOMAD_PORT_http} ${var.x} ${meta.3d} ~} " \ \n EOT <<EOT for null # /* a é`),
		" ", "  ", "\t", "\n", "\n", "\n", "\n", "\r\n", "\x1b", "\u00a0")
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 10), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			s := text.Draw(t, "text")
			job := withTask("j"+s, api.Task{
				Env:       map[string]string{s: s},
				Config:    map[string]any{"args": []any{s, s}, "a": []any{map[string]any{s: s}}, "b": map[string]any{"c": []any{map[string]any{"d": s}}}},
				Templates: []*api.Template{{EmbeddedTmpl: &s}},
			})
			source := generate(job)
			if err := verify([]File{{"job.nomad.hcl", source}}, job); err != nil {
				t.Fatalf("%v:\n%s", err, source)
			}
		}
	})
}

func TestWhatHCLCannotSpellIsWrittenAsJSON(t *testing.T) {
	t.Parallel()
	for name, task := range map[string]api.Task{
		"decomposed Unicode":     {Env: map[string]string{"NAME": "e\u0301"}},
		"a config key with dots": {Config: map[string]any{"a.b": 1}},
	} {
		job := withTask("web", task)
		job.Namespace = nil
		result := roundTrip(t, lab.Storage(t, lab.Latest).Store(t, job), nil)
		if !strings.HasSuffix(result.Files[0].Path, "/web.nomad.json") || len(result.Warnings) != 1 {
			t.Errorf("%s: got %s and warnings %q", name, result.Files[0].Path, result.Warnings)
		}
	}
}
