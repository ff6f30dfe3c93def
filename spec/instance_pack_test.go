package spec_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/spec"
)

const (
	packMetadata = "app {\n  url = \"\"\n}\npack {\n  name = \"shop\"\n  description = \"\"\n  version = \"1.0.0\"\n}\n"
	fromPack     = "source = \"../packs/shop\"\n"
	shopInstance = "s/shop.instance.hcl"
	webTemplate  = "packs/shop/templates/web.nomad.tpl"
)

// withPack is a project with an instance of a pack that gives a web and a worker, and these files.
func withPack(more files) files {
	repo := files{
		shopInstance:              fromPack,
		"packs/shop/metadata.hcl": packMetadata,
		"packs/shop/variables.hcl": `variable "name" { default = "shop" }
variable "x" { default = "default" }
variable "worker" { default = true }`,
		webTemplate:                             job(`[[ var "name" . ]]-web`, `meta = { x = [[ var "x" . | quote ]] }`),
		"packs/shop/templates/worker.nomad.tpl": `[[ if var "worker" . ]]` + job(`[[ var "name" . ]]-worker`) + "[[ end ]]",
	}
	maps.Copy(repo, more)
	return repo
}

func TestInstanceOfAPackGivesEachOfItsJobs(t *testing.T) {
	repo := withPack(files{shopInstance: fromPack + `var_files = ["v.hcl"]`, "s/v.hcl": `name = "eu", x = "file"`})
	p := load(t, repo, spec.Options{})
	faults(t, append(p.Errors, p.Warnings...))
	equal(t, ids(p.Specs), []string{"default/eu-web", "default/eu-worker"})
	web := p.Specs[0]
	equal(t, []string{web.File, web.SourceFile, web.Source}, []string{shopInstance, webTemplate, job("eu-web", `meta = { x = "file" }`)})

	equal(t, only(t, repo, spec.Options{Vars: []string{"x=flag"}, Jobs: []string{"eu-web"}}).Job.Meta["x"], "flag")
	for _, path := range []string{"packs", "packs/shop", webTemplate, "packs/shop/variables.hcl", shopInstance} {
		p := load(t, repo, spec.Options{Paths: []string{path}})
		faults(t, p.Errors)
		equal(t, len(p.Specs), 2)
	}
}

func TestInstancesInsideTheirPackAreSelectedOneByOne(t *testing.T) {
	repo := withPack(files{"packs/shop/eu.instance.hcl": "source = \".\"\nvars = { name = \"eu\" }"})
	equal(t, ids(load(t, repo, spec.Options{Paths: []string{"packs/shop/eu.instance.hcl"}}).Specs), []string{"default/eu-web", "default/eu-worker"})
}

func TestFaultInRenderedHCLShowsTheRenderedLineWithoutValues(t *testing.T) {
	p := load(t, withPack(files{webTemplate: "[[/* a\ncomment */ -]]\n" + job("web", `[[ "ty" ]]po = 1`)}), spec.Options{})
	faults(t, p.Errors, shopInstance+": "+webTemplate+`:4: In the rendered jobspec: job has no argument "typo"`)
	equal(t, p.Errors[0].Excerpt, "typo = 1\n^^^^")
	equal(t, p.Unloaded, []spec.Rendered{{File: shopInstance, Template: webTemplate, Text: job("web", "typo = 1"), Values: map[string]string{}}})
	equal(t, len(p.Specs), 0)

	p = load(t, withPack(files{webTemplate: job("web", `typo = "[[ var "x" . ]]"`)}), spec.Options{Vars: []string{"x=hunter2\nhunter3"}})
	if e := p.Errors[0]; strings.Contains(e.Message+e.Excerpt, "hunter") || !strings.Contains(e.Excerpt, "${var.x}") {
		t.Errorf("got %v with %q", e, e.Excerpt)
	}
}

func TestOnlyACommitTakesAJobFromAPack(t *testing.T) {
	workerLeft := func(more files, vars ...string) bool {
		return load(t, withPack(more), spec.Options{Vars: vars}).Left(shopInstance, "default", "shop-worker")
	}
	noWorker := files{shopInstance: fromPack + "vars = { worker = false }"}
	equal(t, workerLeft(noWorker), true)
	equal(t, workerLeft(noWorker, "x=other"), true)
	equal(t, workerLeft(nil, "worker=false"), false)
	equal(t, workerLeft(nil, "name=other"), false)
	equal(t, workerLeft(files{"packs/shop/metadata.hcl": "broken {"}), false)
	required := files{"packs/shop/variables.hcl": "variable \"name\" { default = \"shop\" }\nvariable \"x\" {}\nvariable \"worker\" { default = true }"}
	equal(t, workerLeft(required, "x=1", "worker=false"), false)
}

func TestAPacksFileInAnotherLetterCaseIsNamed(t *testing.T) {
	for _, name := range []string{"variables", "metadata"} {
		repo, file := withPack(nil), "packs/shop/"+name
		repo[file+".HCL"] = repo[file+".hcl"]
		delete(repo, file+".hcl")
		faults(t, load(t, repo, spec.Options{}).Errors, "rename it to "+name+".hcl")
	}
}

func TestPackJobDependsOnTheCallersValuesOnlyIfTheyMakeIt(t *testing.T) {
	repo := withPack(files{shopInstance: fromPack + "vars = { worker = false }"})
	jobs := loaded.Of(load(t, repo, spec.Options{Vars: []string{"worker=true"}})).Identities
	web, _ := jobs.Find("default", "shop-web")
	worker, _ := jobs.Find("default", "shop-worker")
	equal(t, [][]string{web.IDVars, worker.IDVars}, [][]string{nil, {"worker"}})
}

func TestTemplatesReadOnlyTheAllowedEnvironment(t *testing.T) {
	repo := withPack(files{webTemplate: job("web", `meta = { x = "[[ env "A" ]]-[[ env "B" ]]" }`)})
	opts := spec.Options{AllowEnv: []string{"A"}, Jobs: []string{"web"}, Cache: new(spec.Cache)}
	for _, a := range []string{"1", "2"} {
		opts.Environ = []string{"A=" + a, "B=b", "NOMAD_VAR_name=ignored"}
		p := load(t, repo, opts)
		equal(t, p.Specs[0].Job.Meta["x"], a+"-")
		faults(t, p.Warnings, "pass --allow-env B")
	}
	_, err := spec.Load(repo.fs(), spec.Options{AllowEnv: []string{"A=hunter2"}})
	contains(t, err, "--allow-env takes the name of one variable")
}

func TestPackKeepsALiveRandomValueAndSubmitsNoSecret(t *testing.T) {
	web := spec.Options{Jobs: []string{"web"}}
	repo := withPack(files{webTemplate: job("web", `meta = { x = "[[ uuidv4 ]]" }`)})
	first, second := only(t, repo, web), only(t, repo, web)
	equal(t, second.Hash(), first.Hash())
	equal(t, second.KeepLive(first.Job).Meta, first.Job.Meta)

	s := only(t, withPack(nil), spec.Options{Jobs: []string{"shop-web"}, Vars: []string{"x=hunter2"}})
	equal(t, s.Submission(s.Job, isPassword).Source, s.Source)
	equal(t, s.Submission(s.Job, func(name, _ string) bool { return name == "x" }), nil)
}

func TestCacheRendersOnlyThePacksThatAChangeTouches(t *testing.T) {
	base := withPack(files{"s/eu.instance.hcl": fromPack + `vars = { name = "eu" }`, "db.nomad": job("db")})
	equal(t, decodedAgain(t, base, files{"db.nomad": job("db", "priority = 1")}), "db")
	equal(t, decodedAgain(t, base, files{shopInstance: fromPack + `vars = { x = "new" }`}), "shop-webshop-worker")
	equal(t, decodedAgain(t, base, files{"packs/shop/templates/_helpers.tpl": ""}), "eu-webeu-workershop-webshop-worker")
}

func TestMistakeInAPackTakesNoJobAway(t *testing.T) {
	const worker = "packs/shop/templates/worker.nomad.tpl"
	onlyIf := func(condition string) files {
		return files{worker: "[[ if " + condition + " ]]" + job("shop-worker") + "[[ end ]]"}
	}
	for want, change := range map[string]files{
		`worker.nomad.tpl:1: the template printed no job after it read the undeclared variable "wroker" as empty; did you mean "worker"?`: onlyIf(`var "wroker" .`),
		`read the undeclared variable "background" as empty; declare it`:                                                                  onlyIf(`var "background.on" .`),
		`read the environment variable WORKER as empty`:                                                                                   onlyIf(`env "WORKER"`),
		`read the undeclared variable "nme" as empty; did you mean "name"?`:                                                               {worker: job(`[[ var "nme" . ]]-worker`)},
		"worker.nomad.tpl: the template is empty":                                                                                         {worker: "\n"},
		"worker.nomad.tmpl: this looks like a job":                                                                                        {worker: "[[/* moved */]]", "packs/shop/templates/worker.nomad.tmpl": job("shop-worker")},
	} {
		opts := spec.Options{Cache: new(spec.Cache)}
		for range 2 {
			p := load(t, withPack(change), opts)
			faults(t, p.Errors)
			warned := slices.ContainsFunc(p.Warnings, func(e *spec.Error) bool { return strings.Contains(e.Error(), want) })
			if left := p.Left(shopInstance, "default", "shop-worker"); left || !warned {
				t.Errorf("%s: left is %v, with the warnings %v", want, left, p.Warnings)
			}
		}
	}
	// Packs often leave an optional variable undeclared.
	faults(t, load(t, withPack(files{webTemplate: job(`web[[ var "suffix" . ]]`)}), spec.Options{}).Warnings)
}

func TestJobWithAnEmptyIDDoesNotLoad(t *testing.T) {
	p := load(t, withPack(files{webTemplate: job(`[[ var "id_of_web" . ]]`), "a.nomad": job("")}), spec.Options{})
	faults(t, p.Errors, "the job in a.nomad has an empty ID", "the job in "+webTemplate+" has an empty ID")
}

func TestMisspeltTargetBlockStopsOnlyTheTargetItIsMeantFor(t *testing.T) {
	repo := withPack(files{"jobctl.hcl": "target \"prod\" {}\ntarget \"staging\" {}", shopInstance: fromPack + `target "prd" {}`})
	p := load(t, repo, spec.Options{Target: "prod"})
	faults(t, p.Errors, `no target "prd"; did you mean "prod"?`)
	equal(t, p.Left(shopInstance, "default", "shop-web"), false)
	faults(t, load(t, repo, spec.Options{Target: "staging"}).Errors)
}

func TestTargetsVariableFileOfNoJobIsAWarning(t *testing.T) {
	p := load(t, withPack(files{
		"jobctl.hcl":             "exclude = [\"old.nomad\"]\ntarget \"prod\" {}",
		shopInstance:             fromPack + "target \"prod\" {\n var_files = [\"common.prod.vars.hcl\"]\n}",
		"s/common.prod.vars.hcl": "", "s/shop.prod.vars.hcl": "", "s/shpo.prod.vars.hcl": "", "old.nomad": job("old"), "old.prod.vars.hcl": "",
	}), spec.Options{})
	faults(t, p.Warnings, `s/shpo.prod.vars.hcl: this file is not read, since its folder has no jobspec or instance named "shpo"`)
}

func TestTemplatePrintsNoAddress(t *testing.T) {
	faults(t, load(t, packOf(printing(`[[ printf "%8p" (dict) ]]`), nil), spec.Options{}).Errors, "%p prints an address")
	equal(t, printed(only(t, packOf(printing(`[[ printf "%d%%p" 1 ]]`), nil), spec.Options{})), "1%p")
}
