package spec_test

import (
	"maps"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/spec"
)

const packVariables = `
variable "count" {
  type    = number
  default = 2
  validation {
    condition     = var.count < 10
    error_message = "keep it under ten"
  }
}
variable "zones" {
  type    = set(string)
  default = ["b", "a"]
}
variable "limits" {
  type    = object({ cpu = number, memory = optional(number, 64) })
  default = { cpu = 0.5 }
}
variable "ports" {
  type    = list(object({ name = string }))
  default = [{ name = "http" }]
}
variable "unset" {
  type    = object({ name = string })
  default = {}
}
`

func TestPackFunctions(t *testing.T) {
	t.Parallel()
	more := files{
		"pack/variables.hcl":          packVariables,
		"pack/files/motd":             "hello",
		"pack/templates/_helpers.tpl": `[[ define "twice" ]][[ . ]][[ . ]][[ end ]]`,
		"pack/templates/notes.tpl":    `[[ not a job`,
	}
	for actions, want := range map[string]string{
		`[[ var "count" . ]] [[ var "count" . | typeOf ]] [[ must_var "limits.cpu" . ]]`:          "2 int 0.5",
		`[[ var "limits.memory" . ]] [[ var "ports" . | typeOf ]] [[ var "unset" . | len ]]`:      "64 []map[string]interface {} 0",
		`<[[ var "absent" . ]][[ var "count.x" . ]][[ (vars .).absent ]][[ meta "pack" . ]]>`:     "<>",
		`[[ var "zones" . | toStringList ]] [[ toStringList "a" ]]`:                               `["a", "b"] ["a"]`,
		`[[ meta "pack.name" . ]] [[ must_meta "pack.version" . ]] [[ (metas .).app.url ]]`:       "shop 1.2 https://example.com",
		`[[ ._self.Pack.Metadata.Pack.Version ]] [[ var "count" ._self ]]`:                        "1.2 2",
		`[[ .Name ]] [[ deps . | len ]] [[ deps_tree . ]]`:                                        "shop 0 []",
		`[[ tpl "[[ template \"twice\" (var \"count\" .) ]]" . ]]`:                                "22",
		`[[ fileRelative "files/motd" . ]] [[ fileContents (printf "%s/files/motd" packPath) ]]`:  "hello hello",
		`[[ fileContents (print (meta "pack.path" .) "/files/motd") ]]`:                           "hello",
		`[[ spewDump 1 | trim ]] [[ (customSpew | withSortKeys).Sdump "a" | trim ]]`:              `(int) 1 (string) (len=1) "a"`,
		`[[ $d := merge (dict) (dict "root" .) ]][[ range 2 ]][[ var "count" $d.root ]][[ end ]]`: "22",
	} {
		equal(t, printed(only(t, packOf(printing(actions), more), spec.Options{})), want)
	}
}

func TestPackVariables(t *testing.T) {
	t.Parallel()
	show := printing(`[[ var "count" . | typeOf ]] [[ var "count" . ]] [[ var "zones" . ]] [[ var "limits" . ]]`)
	with := func(values string) files {
		return packOf(show, files{"pack/variables.hcl": packVariables, "web.vars.hcl": values})
	}
	// As in Pack, a flag is converted to the variable's type, and a file's value is not.
	flags := spec.Options{Vars: []string{"count=3", `zones=["z","y"]`}}
	equal(t, printed(only(t, with("count = 4"), flags)), "int 3 [y z] map[cpu:0.5 memory:64]")
	file := "\ufeffcount = 4,\r\n\"zones\" = [\"z\", \"y\"]\r\nlimits = { disk = 1 } # no cpu"
	equal(t, printed(only(t, with(file), spec.Options{})), "int 4 [z y] map[disk:1 memory:64]")

	faults(t, load(t, with(`zones = "a"`), spec.Options{}).Warnings, `variable "zones" has the type set(string)`)
	faults(t, load(t, with(""), spec.Options{Vars: []string{"count=many"}}).Errors, `variables.hcl:2: variable "count" has the type number, and the value from --var does not fit`)
	for values, want := range map[string]string{
		"count = 11":       "keep it under ten",
		"\ncuont = 1":      `web.vars.hcl:2: the pack pack declares no variable "cuont"`,
		"count = upper(1)": "web.vars.hcl:1:",
	} {
		faults(t, load(t, with(values), spec.Options{}).Errors, want)
	}
}

func TestAPacksVariableIsUnsetOnlyOnPurpose(t *testing.T) {
	t.Parallel()
	f := packOf(printing(`<[[ var "a" . ]][[ var "b" . ]]>`), files{"pack/variables.hcl": "variable \"a\" {}\nvariable \"b\" { default = null }"})
	faults(t, load(t, f, spec.Options{}).Errors, `variable "a" has no value`, `variable "b" has no value`)
	f["web.vars.hcl"] = "a = null\nb = null"
	equal(t, printed(only(t, f, spec.Options{})), "<>")
}

func TestPackDependencies(t *testing.T) {
	t.Parallel()
	f := packOf(printing(`[[ var "name" .main ]] [[ template "greet" .spare ]] [[ deps_tree . ]]`), files{
		"pack/metadata.hcl": `
pack { name = "shop" }
dependency "db" { alias = "main" }
dependency "db" { alias = "spare" }
dependency "absent" { enabled = false }`,
		"pack/templates/off.nomad.tpl":                 "[[ if false ]]job \"off\" {}[[ end ]]\n",
		"pack/deps/db/metadata.hcl":                    "pack { name = \"db\" }\ndependency \"lib\" {}",
		"pack/deps/db/variables.hcl":                   `variable "name" { default = "db" }`,
		"pack/deps/db/templates/db.nomad.tpl":          job(`[[ var "name" . ]]`),
		"pack/deps/db/deps/lib/metadata.hcl":           `pack { name = "lib" }`,
		"pack/deps/db/deps/lib/variables.hcl":          `variable "word" { default = "hi" }`,
		"pack/deps/db/deps/lib/templates/_helpers.tpl": `[[ define "greet" ]][[ var "word" .lib ]][[ end ]]`,
		"web.vars.hcl":                                 "main.name = \"orders\"\nspare.lib.word = \"hello\"\n",
	})
	p := load(t, f, spec.Options{Vars: []string{"spare.name=stock"}})
	faults(t, p.Errors)
	equal(t, ids(p.Specs), []string{"default/orders", "default/stock", "default/web"})
	equal(t, printed(p.Specs[2]), "orders hello [.main .main.lib .spare .spare.lib]")

	delete(f, "pack/deps/db/deps/lib/metadata.hcl")
	faults(t, load(t, f, spec.Options{}).Errors, "pack/deps/db/metadata.hcl:2: the dependency \"lib\" is not in pack/deps/db/deps/lib")
}

func TestPacksThatCannotBeRenderedSayWhatToDo(t *testing.T) {
	t.Parallel()
	const old = `is the syntax from before Nomad Pack 0.1, which jobctl does not read; write var "NAME" .`
	for template, want := range map[string]string{
		job("web", "priority = [[ .my.priority ]]"):                  old,
		job("web", "priority = [[ .shop.priority ]]"):                old,
		job("[[ .nomad_pack.pack.name ]]"):                           old,
		job("web", `[[ index .my "priority" ]]`):                     old,
		job("web", `[[ range list 1 ]][[ var "count" . ]][[ end ]]`): "inside range or with, $",
		job("web", `[[ must_var "absent" . ]]`):                      `the pack has no variable "absent"`,
		"[[/* nothing */]]\n":                                        "gives no job",
	} {
		faults(t, load(t, packOf(template, nil), spec.Options{}).Errors, want)
	}
	endless := files{"pack/metadata.hcl": "pack { name = \"a\" }\ndependency \"a\" {}", "pack/deps/a": "-> .."}
	faults(t, load(t, packOf(job("web"), endless), spec.Options{}).Errors, "pack")
}

func TestAPacksJobKeepsTheMetaOfNomadPackRun(t *testing.T) {
	t.Parallel()
	added := map[string]string{"pack.deployment_name": "shop@latest", "pack.job": "web", "pack.name": "shop", "pack.path": "/p", "pack.registry": "dev", "pack.version": "latest"}
	live := &api.Job{Meta: maps.Clone(added)}
	live.Meta["x"], live.Meta["pack.other"] = "old", "gone"
	kept := func(f files, live *api.Job) map[string]string {
		s := only(t, f, spec.Options{})
		job := *s.Job
		s.KeepPackMeta(&job, live)
		equal(t, s.Job.Meta, map[string]string{"x": "new"})
		return job.Meta
	}
	added["x"] = "new"
	equal(t, kept(packOf(withMeta(`"new"`), nil), live), added)
	equal(t, kept(packOf(withMeta(`"new"`), nil), nil), map[string]string{"x": "new"})
	equal(t, kept(files{"web.nomad": withMeta(`"new"`)}, live), map[string]string{"x": "new"})
}
