package spec_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

const serviceSource = `variable "x" {
  default = "default"
  validation {
    condition     = strlen(var.x) > 1
    error_message = "It is too short."
  }
}
job "service" {
  meta = { x = var.x }
}
`

const fromService = "source = \"../templates/service.nomad.hcl\"\n"

// withService is a project with a shared source and the target prod, and these files.
func withService(more files) files {
	repo := files{"jobctl.hcl": "exclude = [\"templates\"]\ntarget \"prod\" {}\n", "templates/service.nomad.hcl": serviceSource}
	maps.Copy(repo, more)
	return repo
}

func TestInstanceIsTheJobThatAPlainFileWouldBe(t *testing.T) {
	plain := only(t, files{"api.nomad.hcl": job("api", `meta = { x = "one" }`)}, spec.Options{})
	for name, text := range map[string]string{
		"s/api.instance.hcl": fromService + `vars = { x = "one" }`,
		"s/api.Instance.HCL": "\ufeff" + strings.ReplaceAll(fromService, "\n", "\r\n") + "vars = { x = \"one\" }\r\n",
	} {
		s := only(t, withService(files{name: text}), spec.Options{})
		equal(t, s.Job, plain.Job)
		equal(t, []string{s.Hash(), s.File, s.SourceFile}, []string{plain.Hash(), name, "templates/service.nomad.hcl"})

		again := only(t, files{"a.nomad": s.Source}, spec.Options{Vars: []string{"x=" + s.Variables["x"]}})
		equal(t, again.Job, s.Job)
	}
}

func TestInstanceNamesItsJobUnlessTheSourceSetsAnID(t *testing.T) {
	for _, tc := range []struct{ line, id, name, warning string }{
		{"", "api", "api", ""},
		{`id = "fixed"`, "fixed", "service", ""},
		{"id = \"fixed\"\nname = \"Fixed\"", "fixed", "Fixed", ""},
		{`name = "api"`, "api", "api", ""},
		{`name = "other"`, "api", "api", `s/api.instance.hcl: templates/service.nomad.hcl:2: the job is named for its instance`},
	} {
		p := load(t, withService(files{"templates/service.nomad.hcl": job("service", tc.line), "s/api.instance.hcl": fromService}), spec.Options{})
		s := p.Specs[0]
		equal(t, []string{s.ID, *s.Job.Name}, []string{tc.id, tc.name})
		equal(t, s.Submission(s.Job, isPassword) == nil, tc.warning != "")
		if tc.warning != "" {
			faults(t, p.Warnings, tc.warning)
		}
	}
}

func TestInstanceVariablesRank(t *testing.T) {
	places := []string{"environment", "project-target", "file", "vars", "own", "target-file", "target-vars", "own-target", "flag"}
	for n, strongest := range places {
		set := func(place string) string {
			if strings.Contains(" "+strings.Join(places[:n+1], " ")+" ", " "+place+" ") {
				return fmt.Sprintf("x = %q", place)
			}
			return ""
		}
		opts := spec.Options{Target: "prod", Environ: []string{"NOMAD_VAR_x=environment"}}
		if set("flag") != "" {
			opts.Vars = []string{"x=flag"}
		}
		s := only(t, withService(files{
			"jobctl.hcl": "exclude = [\"templates\"]\ntarget \"dev\" {}\ntarget \"prod\" { vars = { " + set("project-target") + " } }",
			"s/api.instance.hcl": fromService + "var_files = [\"../common.vars.hcl\"]\nvars = { " + set("vars") + " }\n" +
				"target \"prod\" {\nvar_files = [\"p.vars.hcl\"]\nvars = { " + set("target-vars") + " }\n}\ntarget \"dev\" { vars = { x = \"dev\" } }",
			"common.vars.hcl": set("file"), "s/p.vars.hcl": set("target-file"),
			"s/api.vars.hcl": set("own"), "s/api.prod.vars.hcl": set("own-target"),
		}), opts)
		equal(t, s.Job.Meta["x"], strongest)
	}
}

func TestInstancesOfOneSourceShareNothing(t *testing.T) {
	repo := withService(files{
		"templates/service.nomad.hcl": strings.Replace(serviceSource, "x = var.x }", `x = local.x }`, 1) +
			`locals { x = "${var.x}${file("end.txt")}" }`,
		"templates/end.txt": "!",
	})
	values := []string{"", `x = "one"`, `x = "-"`, `x = "two"`}
	for i := range 40 {
		repo[fmt.Sprintf("s/%02d.instance.hcl", i)] = fromService + "vars = { " + values[i%4] + " }"
	}
	p := load(t, repo, spec.Options{})
	equal(t, []int{len(p.Specs), len(p.Errors)}, []int{30, 10})
	for i, s := range p.Specs {
		equal(t, s.Job.Meta["x"], []string{"default!", "one!", "two!"}[i%3])
	}
}

func TestInstanceFaultsNameTheInstanceAndTheLine(t *testing.T) {
	const name, source = "s/api.instance.hcl", "templates/service.nomad.hcl"
	for want, repo := range map[string]files{
		name + ": the instance has no source":                       {name: ""},
		name + `:1: an instance has no setting "sorce"; did you`:    {name: `sorce = "a"`},
		name + ":1: the source a.hcl does not exist":                {name: `source = "a.hcl"`},
		"jobctl fetches nothing from a registry or a URL":           {name: `source = "https://example.com/pack"`},
		name + ":1: source takes a path from the instance's folder": {name: `source = "/a.hcl"`},
		"it is outside the repository":                              {name: `source = "../../a.hcl"`},
		name + ": this is an instance too":                          {name: `source = "api.instance.hcl"`},
		name + ":2: cannot read the variable file s/v.hcl":          {name: fromService + `var_files = ["v.hcl"]`},
		name + ": s/v.vars.hcl:1: ":                                 {name: fromService + `var_files = ["v.vars.hcl"]`, "s/v.vars.hcl": "x ="},
		name + ":3: " + source + ` declares no variable "y"`:        {name: fromService + "vars = {\ny = 1\n}"},
		name + `:2: variable "x" has the type string`:               {name: fromService + `vars = { x = [] }`},
		name + ": " + source + `:4: variable "x" refuses`:           {name: fromService + `vars = { x = "-" }`},
		name + ": " + source + `:2: job has no argument "typo"`:     {name: fromService, source: job("a", "typo = 1")},
		name + ": " + source + ": the file has no job block":        {name: fromService, source: ""},
		name + `:3: target "prod" is defined twice`:                 {name: fromService + "target \"prod\" {}\ntarget \"prod\" {}"},
	} {
		p := load(t, withService(repo), spec.Options{})
		faults(t, p.Errors, want)
		equal(t, p.Errors[0].Job, "api")
		equal(t, p.Left(name, "default", "api") || p.Left(name, "default", "other"), false)
	}
}

func TestInstanceWarnings(t *testing.T) {
	repo := withService(files{
		"jobctl.hcl":         `target "prod" {}`,
		"s/api.instance.hcl": fromService + "var_files = [\"c.hcl\"]\ntarget \"prd\" {}",
		"s/web.instance.hcl": fromService + `var_files = ["c.hcl"]`,
		"s/c.hcl":            "y = 1",
	})
	opts := spec.Options{Cache: new(spec.Cache)}
	for range 2 {
		p := load(t, repo, opts)
		equal(t, ids(p.Specs), []string{"default/api", "default/service", "default/web"})
		faults(t, p.Warnings, `s/api.instance.hcl:3: jobctl.hcl has no target "prd"; did you mean "prod"?`,
			`s/c.hcl:1: no job declares the variable "y"`, "templates/service.nomad.hcl: this is the source of s/api.instance.hcl, and also a job")
	}
}

func TestJobspecNamedLikeAnInstanceStaysAJobspec(t *testing.T) {
	s := only(t, files{"db.instance.hcl": serviceSource, "db.instance.vars.hcl": `x = "own"`}, spec.Options{})
	equal(t, []string{s.ID, s.Job.Meta["x"]}, []string{"service", "own"})
}

func TestMisnamedInstanceIsAnError(t *testing.T) {
	p := load(t, withService(files{
		"s/a.instances.hcl": fromService, "s/b.hcl": fromService + "vars = {}",
		"s/values.hcl": fromService, "s/more.hcl": fromService + "count = 1",
	}), spec.Options{})
	faults(t, p.Errors, "s/a.instances.hcl: this looks like an instance", "s/b.hcl: this looks like an instance")
}

func TestPathOfASourceSelectsItsInstances(t *testing.T) {
	repo := withService(files{"s/api.instance.hcl": fromService, "s/web.instance.hcl": fromService, "db.nomad": job("db")})
	for path, want := range map[string][]string{
		"templates/service.nomad.hcl": {"default/api", "default/web"},
		"templates":                   {"default/api", "default/web"},
		"s/web.instance.hcl":          {"default/web"},
		"db.nomad":                    {"default/db"},
	} {
		equal(t, ids(load(t, repo, spec.Options{Paths: []string{path}}).Specs), want)
	}
}

func TestCacheDecodesOnlyTheInstancesThatAChangeTouches(t *testing.T) {
	source := strings.Replace(serviceSource, "x = var.x }", `x = var.x, f = file("f.txt") }`, 1)
	base := withService(files{
		"templates/service.nomad.hcl": source, "templates/f.txt": "1", "templates/other.nomad.hcl": serviceSource,
		"s/a.instance.hcl": fromService, "s/b.instance.hcl": fromService + `var_files = ["c.hcl"]`, "s/c.hcl": `x = "c1"`,
		"s/c.instance.hcl": `source = "../templates/other.nomad.hcl"`,
	})
	for _, tc := range []struct {
		change files
		want   string
	}{
		{files{"README": "a"}, ""},
		{files{"s/a.instance.hcl": fromService + `vars = { x = "new" }`}, "a"},
		{files{"s/a.vars.hcl": `x = "new"`}, "a"},
		{files{"s/c.hcl": `x = "c2"`}, "b"},
		{files{"templates/f.txt": "2"}, "ab"},
		{files{"templates/service.nomad.hcl": serviceSource}, "ab"},
	} {
		equal(t, decodedAgain(t, base, tc.change), tc.want)
	}
}

// decodedAgain joins the IDs of the jobs that a cache does not carry over a change.
func decodedAgain(t *testing.T, base, change files) (again string) {
	t.Helper()
	opts, repo := spec.Options{Cache: new(spec.Cache)}, maps.Clone(base)
	maps.Copy(repo, change)
	before, after, fresh := load(t, base, opts), load(t, repo, opts), load(t, repo, spec.Options{})
	faults(t, after.Errors)
	for i, s := range after.Specs {
		equal(t, s.Job, fresh.Specs[i].Job)
		if s.Job != before.Specs[i].Job {
			again += s.ID
		}
	}
	return again
}

func TestAVariableFileBesideASourceIsNotSilentlyUnread(t *testing.T) {
	for name, tc := range map[string]struct {
		settings, file, listed string
		warns                  bool
	}{
		"outside include":        {`include = ["s"]`, "service.vars.hcl", "", true},
		"excluded":               {`exclude = ["templates"]`, "service.vars.hcl", "", true},
		"only the source is":     {`exclude = ["templates/*.nomad.hcl"]`, "service.vars.hcl", "", true},
		"for a target":           {"include = [\"s\"]\ntarget \"prod\" {}", "service.prod.vars.hcl", "", true},
		"named for the instance": {`include = ["s"]`, "api.vars.hcl", "", true},
		"listed":                 {`include = ["s"]`, "service.vars.hcl", `var_files = ["../templates/service.vars.hcl"]`, false},
		"of something else":      {`include = ["s"]`, "other.vars.hcl", "", false},
	} {
		file := "templates/" + tc.file
		p := load(t, withService(files{"jobctl.hcl": tc.settings, file: `x = "one"`, "s/api.instance.hcl": fromService + tc.listed}), spec.Options{})
		warned := len(p.Warnings) == 1 && p.Warnings[0].File == file && strings.Contains(p.Warnings[0].Message, "not read")
		if warned != tc.warns || (!warned && len(p.Warnings) > 0) {
			t.Errorf("%s: got %v", name, p.Warnings)
		}
	}
}
