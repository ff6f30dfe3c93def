package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

func TestPrecedence(t *testing.T) {
	sources := []string{"default", "environment", "target file", "target vars", "own file", "own target file", "--var-file", "--var"}
	for strongest, want := range sources {
		// Each source up to the strongest sets v to its own name.
		set := func(source int, format string) string {
			if source > strongest {
				return ""
			}
			return fmt.Sprintf(format, sources[source])
		}
		opts := spec.Options{
			Target:   "prod",
			Environ:  []string{set(1, "NOMAD_VAR_v=%s"), "NOMAD_VAR_unknown=1"},
			VarFiles: []spec.VarFile{{Name: "flag.json", Data: []byte(set(6, `{"v": %q}`))}},
			Vars:     strings.Fields(set(7, "v=%s")),
		}
		s := only(t, files{
			"jobctl.hcl":            "target \"prod\" {\nvar_files = [\"shared.vars.hcl\"]\n" + set(3, "vars = { v = %q }") + "\n}",
			"shared.vars.hcl":       set(2, "v = %q"),
			"a/web.nomad.hcl":       set(0, "variables { v = %q }\n") + withMeta("var.v"),
			"a/web.vars.hcl":        set(4, "v = %q"),
			"a/web.prod.vars.hcl":   set(5, "v = %q"),
			"a/web.other.vars.hcl":  `v = "another target's"`,
			"web.vars.hcl":          `v = "another folder's"`,
			"a/web-admin.vars.hcl":  `v = "another job's"`,
			"a/web.nomad.hcl.orig":  "",
			"a/.web.nomad.hcl.swap": "",
		}, opts)
		equal(t, s.Job.Meta["x"], want)
		equal(t, s.Variables["v"] == want, strongest > 0)
	}
}

func TestSubmittedVariablesGiveTheSameJob(t *testing.T) {
	repo := files{"web.nomad": `
variable "text" { type = string }
variable "n" { type = number }
variable "on" { type = bool }
variable "map" { type = map(list(string)) }
variable "kept" { default = 1 }
` + withMeta("jsonencode(var)")}
	data := []byte(`{"text": "a\"${b}", "n": 0.25, "on": true, "map": {"a b": ["${c}", "\n"]}}`)
	first := only(t, repo, spec.Options{VarFiles: []spec.VarFile{{Name: "f", Data: data}}})
	var flags []string
	for name, text := range first.Variables {
		flags = append(flags, name+"="+text)
	}
	equal(t, len(flags), 4)
	equal(t, only(t, repo, spec.Options{Vars: flags}).Job, first.Job)
	equal(t, first.Source, repo["web.nomad"])
	equal(t, first.Format, "hcl2")
}

func TestAFlagGoesToTheJobsThatDeclareIt(t *testing.T) {
	repo := files{"web.nomad": "variable \"image\" {}\n" + withMeta("var.image"), "db.nomad": job("db")}
	p := load(t, repo, spec.Options{Vars: []string{"image=a"}})
	equal(t, ids(p.Specs), []string{"default/db", "default/web"})

	_, err := spec.Load(repo.fs(), spec.Options{Vars: []string{"imgae=hunter2"}})
	equal(t, err.Error(), `no job declares the variable "imgae" that --var sets; did you mean "image"?`)
	_, err = spec.Load(repo.fs(), spec.Options{VarFiles: []spec.VarFile{{Name: "f.hcl", Data: []byte("\nother = 1")}}})
	contains(t, err, `f.hcl:2: no job declares the variable "other"`)
	_, err = spec.Load(repo.fs(), spec.Options{Vars: []string{"image"}})
	contains(t, err, "no equals sign")

	// The syntax error is the news, and db must still load.
	repo["web.nomad"] += "}"
	p = load(t, repo, spec.Options{Vars: []string{"image=a"}})
	equal(t, ids(p.Specs), []string{"default/db"})
	faults(t, p.Errors, "web.nomad:5")
}

func TestAFaultInAJobsOwnVariableFile(t *testing.T) {
	for text, want := range map[string]string{
		"\ncuont = 2":         `web.vars.hcl:2: web.nomad declares no variable "cuont"; did you mean "count"?`,
		`count = "x"`:         `web.vars.hcl:1: variable "count" has the type number, and the value from web.vars.hcl does not fit`,
		`count = `:            `web.vars.hcl:1: `,
		`count = two`:         `only a constant is allowed here`,
		`variable "count" {}`: `a variable file holds one name = value`,
		"# a\rcount = 2\r":    "lines end in CR alone",
		"count\u00a0= 2\n":    "invisible character U+00A0",
		"count = \u200b2\n":   "invisible character U+200B",
		"count = 2\r":         "lines end in CR alone",
		"-> missing":          `web.vars.hcl: cannot read the variable file`,
	} {
		p := load(t, files{"web.nomad": "variables { count = 1 }\n" + job("web"), "web.vars.hcl": text, "db.nomad": job("db")}, spec.Options{})
		faults(t, p.Errors, want)
		equal(t, p.Errors[0].Job, "web")
		equal(t, ids(p.Specs), []string{"default/db"})
	}
}

func TestErrorsShowNoGivenValue(t *testing.T) {
	const secret = "hunter2-s3cret"
	for _, use := range []string{
		job("web", "priority = var.v"), job("web", "update { stagger = var.v }"), withMeta("parseint(var.v, 10)"),
		withMeta("file(var.v)"), withMeta("try(file(\"/${var.v}\"))"), withMeta("base64decode(var.v)"), withMeta("cidrhost(var.v, 1)"),
		withMeta("{ for s in [var.v, var.v] : s => 1 }"), withMeta("try(timeadd(var.v, var.v))"),
	} {
		repo := files{"web.nomad": "variable \"v\" {}\n" + use}
		for _, opts := range []spec.Options{
			{Vars: []string{"v=" + secret}},
			{Environ: []string{"NOMAD_VAR_v=" + secret}},
			{VarFiles: []spec.VarFile{{Name: "f", Data: []byte(`v = "` + secret + `"`)}}},
		} {
			if p := load(t, repo, opts); len(p.Errors) != 1 || strings.Contains(fmt.Sprintf("%#v", p.Errors[0]), secret) {
				t.Errorf("%s: got %q", use, p.Errors)
			}
		}
	}
	for _, text := range []string{`v = "` + secret, `v = ` + secret + ` x`, `v = ["` + secret + `"]`, `{"v": ` + secret + `}`} {
		p := load(t, files{"web.nomad": "variables { v = 1 }\n" + job("web"), "web.vars.hcl": text}, spec.Options{})
		if len(p.Errors) != 1 || strings.Contains(fmt.Sprintf("%#v", p.Errors[0]), "hunter2") {
			t.Errorf("%s: got %q", text, p.Errors)
		}
	}
}
