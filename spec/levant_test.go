package spec_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

// levantOf is a project with this Levant template.
func levantOf(template string, more files) files {
	f := files{"jobctl.hcl": `levant { files = ["jobs/**"] }`, "jobs/web.nomad": template}
	maps.Copy(f, more)
	return f
}

func TestLevantFunctions(t *testing.T) {
	t.Parallel()
	for actions, want := range map[string]string{
		`[[ range loop 2 ]][[ . ]][[ end ]] [[ range $i := loop 3 5 ]][[ $i ]][[ end ]]`:                    "01 34",
		`[[ 10 | subtract 3 ]] [[ 7 | divide 2 ]] [[ 7.0 | divide 2 ]] [[ modulo 4 7 ]] [[ multiply 2 3 ]]`: "7 3 3.5 3 6",
		`[[ add 1 2.9 ]] [[ levantAdd 1 2.5 ]] [[ replace "a" "b" "aa" ]] [[ levantReplace "aa" "a" "c" ]]`: "3 3.5 bb cc",
		`[[ parseBool "" ]] [[ parseInt "-4" ]] [[ parseUint "4" ]] [[ parseFloat "1.5" ]]`:                 "false -4 4 1.5",
		`[[ (fileContents "conf.json" | parseJSON).a ]] [[ fileContents "" ]][[ parseJSON "" ]]`:            "1 map[]",
		`[[ toUpper "a" ]][[ toLower "B" ]] [[ firstRuneToUpper "élan" ]] [[ runeToLower "ABC" 1 ]]`:        "Ab Élan AbC",
		`[[ timeNowUTC | len ]] [[ timeNowTimezone "Asia/Tokyo" | hasSuffix "+09:00" ]] [[ or .absent 1 ]]`: "20 true 1",
	} {
		equal(t, printed(only(t, levantOf(printing(actions), files{"jobs/conf.json": `{"a": 1}`}), spec.Options{})), want)
	}
	for actions, want := range map[string]string{
		`[[ consulKeyOrDefault "a" "b" ]]`: "jobs/web.nomad:3: The template failed: consulKeyOrDefault: it reads Consul's KV store",
		`[[ divide 0 1 ]]`:                 "it divides by zero",
		`[[ subtract 1 "2" ]]`:             "parseInt",
		`[[ .db.port ]]`:                   "set it in one of the var_files",
		`[[ loop 9000000000 ]]`:            "past the limit",
	} {
		faults(t, load(t, levantOf(printing(actions), nil), spec.Options{}).Errors, want)
	}
	faults(t, load(t, levantOf(printing("[[ .absent ]]"), nil), spec.Options{}).Warnings, `jobs/web.nomad:3: this has no value`)
	faults(t, load(t, levantOf("[[ if .on ]]\n"+job("web")+"[[ end ]]", nil), spec.Options{}).Errors, "prints no job")
}

func TestLevantVariableFiles(t *testing.T) {
	t.Parallel()
	template := printing(`[[ .db.port | typeOf ]] [[ .db.port ]] [[ .tags ]] [[ .debug ]]`)
	for name, test := range map[string]struct{ text, want string }{
		"levant.yml":  {"\ufeffdb:\r\n  port: 80\r\ntags: [a, b]\r\ndebug: yes\r\n", "int 80 [a b] true"},
		"levant.json": {`{"db": {"port": 80}, "tags": ["a"], "debug": false}`, "float64 80 [a] false"},
		"levant.tf": {
			"variable \"db\" {\ntype = map(string)\ndefault = { port = 80 }\n}\nvariable \"tags\" {\ntype = \"list\"\ndefault = [1]\n}\nvariable \"debug\" { default = true }",
			"string 80 [1] true",
		},
	} {
		equal(t, printed(only(t, levantOf(template, files{name: test.text}), spec.Options{})), test.want)
	}
	for name, test := range map[string]struct{ text, want string }{
		"a.yml":  {"a: 1\nb: [\n", "a.yml:2: the file is not valid YAML"},
		"b.YAML": {"hunter2", "b.YAML:1: the file is not valid YAML for variables: it must hold one name: value"},
		"f.yml":  {"a:\n\tb: 1", "f.yml:2: the file is not valid YAML for variables: a line is indented with a tab"},
		"g.yml":  {"a: *hunter2", "unknown anchor"},
		"h.yml":  {"a: caf\xe9 noir", "UTF-8"},
		"i.json": {"{\"a\": \"caf\xe9\"}", "UTF-8"},
		"c.json": {"{\n\"a\": }", "c.json:2:"},
		"d.tf":   {"a = 1", "sets a variable in a block"},
		"e.toml": {"", "is named *.yaml"},
	} {
		f := levantOf(template, files{name: test.text, "jobctl.hcl": "levant {\nfiles = [\"jobs\"]\nvar_files = [\"" + name + "\"]\n}"})
		_, err := spec.Load(f.fs(), spec.Options{})
		contains(t, err, test.want)
		equal(t, strings.Contains(fmt.Sprint(err), "hunter2"), false)
	}
}

func TestLevantValuesRankLikeAJobspecs(t *testing.T) {
	t.Parallel()
	f := levantOf(printing(`[[ .a ]] [[ .b ]] [[ .c ]] [[ .d ]] [[ .e ]] [[ .f.g ]]`), files{
		"jobctl.hcl": `
levant {
  files     = ["jobs/**"]
  var_files = ["base.yml"]
}
target "prod" {
  vars = { c = "target", d = "target" }
  levant { var_files = ["prod.json"] }
}`,
		"base.yml":          "{a: base, b: base, f: {g: base}}",
		"prod.json":         `{"b": "prod", "c": "prod"}`,
		"jobs/web.vars.hcl": "d = \"own\"\ne = \"own\"",
	})
	opts := spec.Options{
		Target: "prod", Cache: new(spec.Cache), Environ: []string{"NOMAD_VAR_a=environment"},
		VarFiles: []spec.VarFile{{Name: "ci.yaml", Data: []byte("e: file")}}, Vars: []string{"f.g=flag"},
	}
	equal(t, printed(only(t, f, opts)), "base prod target own file flag")
	f["base.yml"] = "a: edited"
	equal(t, printed(only(t, f, opts)), "edited prod target own file flag")

	_, err := spec.Load(f.fs(), spec.Options{Target: "prod", Vars: []string{"imgae=1"}})
	contains(t, err, `no job declares the variable "imgae"`)
}

func TestLevantRendersOnlyTheFilesThatAreListed(t *testing.T) {
	t.Parallel()
	named := func(id string) string { return job(id, `meta = { x = "[[ .who ]]" }`) }
	f := files{
		"jobctl.hcl":          "levant {\nfiles = [\"jobs/**\"]\nvar_files = [\"jobs/a.yml\"]\n}\nlevant {\nfiles = [\"odd/*.in\"]\nvar_files = [\"b.yml\"]\n}",
		"jobs/a.yml":          "who: a",
		"b.yml":               "who: b",
		"jobs/one.nomad.tpl":  named("one"),
		"jobs/one.vars.hcl":   `who = "own"`,
		"jobs/two.hcl":        `[[ $id := "two" ]]job "[[ $id ]]" { meta = { x = "[[ .who ]]" } }`,
		"jobs/one.nomad.orig": named("backup"),
		"jobs/README.md":      named("example"),
		"jobs/nginx.conf.tpl": "listen [[ .port ]];",
		"jobs/plain.nomad":    job("plain"),
		"odd/three.in":        named("three"),
		"unlisted.nomad":      named("unlisted"),
	}
	p := load(t, f, spec.Options{})
	faults(t, p.Errors)
	got := map[string]string{}
	for _, s := range p.Specs {
		got[s.ID] = s.Job.Meta["x"]
	}
	equal(t, got, map[string]string{"one": "own", "two": "a", "three": "b", "plain": "", "unlisted": "[[ .who ]]"})

	_, err := spec.Load(files{"jobctl.hcl": "levant {}"}.fs(), spec.Options{})
	contains(t, err, "names no templates")
}
