package spec_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/spec"
)

func parse(t *testing.T, text string) *spec.Spec {
	t.Helper()
	return only(t, files{"web.nomad": text}, spec.Options{})
}

// Clusters store these hashes. If one changes, every held spec is submitted again.
func TestHashNeverChanges(t *testing.T) {
	equal(t, parse(t, job("web", "priority = 0")).Hash(), fmt.Sprintf("%x", sha256.Sum256([]byte(`{"2:ID"3:web"4:Name"3:web"8:Priority#0;}`))))
	equal(t, parse(t, readFile(t, "testdata/realistic.nomad.hcl")).Hash(), "5ce08a0bbe4ee01a3c0f0a9f4f1a4b84b873be470dd76ffe075eb78ee135e825")
	equal(t, parse(t, inTask("config {", `a = [1, 0.5, null, false, "", {}, []]`, "}")).Hash(), "a80dba82f70bff96168f651b7cb1ad02c96afa5fdd373de0f2afc22f156f54ca")
	equal(t, parse(t, withMeta(`"${uuidv4()} ${bcrypt("a", 4)}"`)).Hash(), "c04442e6d618d3a98905965dfb17d693da54f323f5bbb382ceaee3f23d449451")
}

func TestHashIgnoresHowAJobIsWritten(t *testing.T) {
	want := parse(t, inTask("config { n = 1 }", "env {", "A = 1", "B = 2", "}"))
	asJSON, err := json.Marshal(want.Job)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		"# a comment\nlocals { two = 2 }\n" + inTask(`env = { B = local.two, A = "1" }`, "", "config { n = 1.0 }", "meta {}", `user = ""`),
		string(asJSON),
	} {
		equal(t, only(t, files{"other/name.nomad.json": text}, spec.Options{}).Hash(), want.Hash())
	}
	equal(t, (&spec.Spec{Job: want.Job}).Hash(), want.Hash())
}

func TestHashTellsJobsApart(t *testing.T) {
	seen := map[string]string{}
	for _, line := range []string{
		"", "vault {}", "resources {}", "resources { cpu = 0 }", `env { A = "" }`, `meta { A = "" }`, `env { AB = "C" }`, `env { A = "BC" }`,
		"config { a = 0 }", "config { a = false }", `config { a = "" }`, `config { a = "0" }`, "config { a = [] }", "config { a = [null] }",
		"config { a = [1, 2] }", "config { a = [2, 1] }", "config { a = [12] }", "config { a = [[1], 2] }",
		"env { A = uuidv4() }", `env { A = "a${uuidv4()}" }`, `env { A = bcrypt("a", 4) }`, `env { A = bcrypt("b", 4) }`, `env { A = bcrypt("a", 5) }`,
	} {
		hash := parse(t, inTask(line)).Hash()
		if other, ok := seen[hash]; ok {
			t.Errorf("%q and %q have one hash", line, other)
		}
		seen[hash] = line
	}
}

// asLive returns a job as a server would: with defaults, and through JSON.
func asLive(t *testing.T, job *api.Job) (live *api.Job) {
	data, err := json.Marshal(job)
	if err == nil {
		err = json.Unmarshal(data, &live)
	}
	if err != nil {
		t.Fatal(err)
	}
	live.Canonicalize()
	return live
}

func TestKeepLive(t *testing.T) {
	for _, tc := range []struct {
		was, is string
		kept    bool
	}{
		{was: `uuidv4()`, kept: true},
		{was: `"v1-${substr(uuidv4(), 0, 8)}"`, kept: true},
		{was: `sha256(uuidv4())`, kept: true},
		{was: `base64encode(uuidv4())`, kept: true},
		{was: `"a\nid = ${replace(uuidv4(), "a", "")};\nb"`, kept: true},
		{was: `"admin:${bcrypt("a", 4)}"`, kept: true},
		{was: `replace(bcrypt("a", 4), "$", "$$")`, kept: true},
		{was: `base64encode("admin:${bcrypt("a", 4)}")`, kept: true},
		{was: `bcrypt(uuidv4(), 4)`, kept: true},
		{was: `"fixed"`, is: `uuidv4()`},
		{was: `"v1-${uuidv4()}"`, is: `"v2-${uuidv4()}"`},
		{was: `"${uuidv4()} a ${uuidv4()}"`, is: `"${uuidv4()} b ${uuidv4()}"`},
		{was: `"a\n${replace(uuidv4(), "a", "")}"`, is: `"b\n${replace(uuidv4(), "a", "")}"`},
		{was: `bcrypt("old", 4)`, is: `bcrypt("new", 4)`},
		{was: `bcrypt("a", 4)`, is: `bcrypt("a", 5)`},
		{was: `replace(bcrypt("old", 4), "$", "$$")`, is: `replace(bcrypt("new", 4), "$", "$$")`},
		{was: `base64encode("admin:${bcrypt("old", 4)}")`, is: `base64encode("admin:${bcrypt("new", 4)}")`},
		{was: `"auth = ${base64encode("admin:${bcrypt("old", 4)}")}"`, is: `"auth = ${base64encode("admin:${bcrypt("new", 4)}")}"`},
	} {
		if tc.kept {
			tc.is = tc.was
		}
		was, is := parse(t, withMeta(tc.was)), parse(t, withMeta(tc.is))
		own, want := is.Job.Meta["x"], is.Job.Meta["x"]
		if tc.kept {
			want = was.Job.Meta["x"]
		}
		got := is.KeepLive(asLive(t, was.Job)).Meta["x"]
		if got != want || own == was.Job.Meta["x"] || is.Job.Meta["x"] != own || !is.Volatile() || (is.Hash() == was.Hash()) != tc.kept {
			t.Errorf("%s after %s: got %q, want %q", tc.is, tc.was, got, want)
		}
	}
}

func TestKeepLiveKeepsOnlyRandomValues(t *testing.T) {
	text := func(image, first string) string {
		return "locals { id = uuidv4() }\n" + job("web", first, `task "t" {`, "config {", `image = "`+image+`"`, `args = ["-id", local.id]`, "}", "template { data = local.id }", "}")
	}
	live := asLive(t, parse(t, text("web:1", "")).Job)
	s := parse(t, text("web:2", `task "new" {}`))
	task, id := s.KeepLive(live).TaskGroups[1].Tasks[0], *live.TaskGroups[0].Tasks[0].Templates[0].EmbeddedTmpl
	equal(t, task.Config, map[string]any{"image": "web:2", "args": []any{"-id", id}})
	equal(t, *task.Templates[0].EmbeddedTmpl, id)
	equal(t, task.Resources, nil)
	equal(t, s.KeepLive(nil), s.Job)

	steady := parse(t, withMeta(`uuidv5("dns", "a")`))
	equal(t, steady.Volatile(), false)
	equal(t, steady.KeepLive(live), steady.Job)
}
