package spec_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

func TestCacheMissesNoChange(t *testing.T) {
	base := files{
		"jobctl.hcl":      "target \"t\" {\nvar_files = [\"t.vars.hcl\"]\nvars = { b = 1 }\n}\n",
		"t.vars.hcl":      "a = 1",
		"j/web.vars.hcl":  "c = 1",
		"j/read.txt":      "1",
		"j/set/one":       "",
		"read.txt":        "root",
		"j/web.nomad.hcl": "variables {\na = 0\nb = 0\nc = 0\nd = 0\n}\n" + withMeta(`jsonencode([var, file("read.txt"), fileexists("flag"), fileset("set", "*"), abspath(".")])`),
	}
	for name, tc := range map[string]struct {
		repo   files
		opts   spec.Options
		reused bool
	}{
		"nothing":           {reused: true},
		"another file":      {repo: files{"j/README": "a"}, reused: true},
		"the namespace":     {opts: spec.Options{Namespace: "shop"}, reused: true},
		"a rollout block":   {repo: files{"jobctl.hcl": base["jobctl.hcl"] + `rollout "web" { prune = false }`}, reused: true},
		"the jobspec":       {repo: files{"j/web.nomad.hcl": strings.Replace(base["j/web.nomad.hcl"], "d = 0", "d = 2", 1)}},
		"its variables":     {repo: files{"j/web.vars.hcl": "c = 2"}},
		"new variables":     {repo: files{"j/web.t.vars.hcl": "c = 2"}},
		"the target file":   {repo: files{"t.vars.hcl": "a = 2"}},
		"the target vars":   {repo: files{"jobctl.hcl": strings.Replace(base["jobctl.hcl"], "b = 1", "b = 2", 1)}},
		"file_base":         {repo: files{"jobctl.hcl": base["jobctl.hcl"] + `file_base = "."`}},
		"a file read":       {repo: files{"j/read.txt": "2"}},
		"a file looked for": {repo: files{"j/flag": ""}},
		"a file in a set":   {repo: files{"j/set/two": ""}},
		"the root":          {opts: spec.Options{Root: "/elsewhere"}},
		"a flag":            {opts: spec.Options{Vars: []string{"d=2"}}},
		"a flag's file":     {opts: spec.Options{VarFiles: []spec.VarFile{{Name: "f", Data: []byte("d = 2")}}}},
		"the environment":   {opts: spec.Options{Environ: []string{"NOMAD_VAR_d=2"}}},
	} {
		t.Run(name, func(t *testing.T) {
			cache := new(spec.Cache)
			before := only(t, base, spec.Options{Target: "t", Cache: cache})
			repo := maps.Clone(base)
			maps.Copy(repo, tc.repo)
			tc.opts.Target = "t"
			fresh := only(t, repo, tc.opts)
			tc.opts.Cache = cache
			after := only(t, repo, tc.opts)

			equal(t, after.Job == before.Job, tc.reused)
			equal(t, after.Hash() == before.Hash(), tc.reused)
			equal(t, []any{after.Job, after.Settings, after.Namespace}, []any{fresh.Job, fresh.Settings, fresh.Namespace})
			equal(t, []any{before.Settings, before.Namespace}, []any{spec.Settings{}, "default"})
		})
	}
}

func TestCacheForgetsFaultsBetweenFiles(t *testing.T) {
	opts := spec.Options{Cache: new(spec.Cache)}
	repo := files{"jobctl.hcl": dependsOn("web: db"), "web.nomad": job("web")}
	faults(t, load(t, repo, opts).Errors, "no file defines")
	repo["db.nomad"] = job("db")
	for range 2 {
		p := load(t, repo, opts)
		faults(t, p.Errors)
		if needs := p.Specs[1].Needs(); len(needs) != 1 || needs[0] != p.Specs[0] {
			t.Errorf("got %v, want the db of this load", needs)
		}
	}
}
