package spec_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

// shop is a project that uses every setting.
func shop() files {
	return files{
		"jobctl.hcl": `
project   = "shop"
include   = ["jobs/**"]
exclude   = ["**/old/**"]
sensitive = ["*_DSN"]
file_base = "."

target "prod" {
  address   = "https://nomad.example.com:4646"
  namespace = "shop"
  region    = "eu"
  var_files = ["prod.vars.hcl"]
  vars      = { replicas = 6 }
}

rollout "*" {
  depends_on = ["migrate"]
  drift      = "report"
}

rollout "web*" {
  canary  = "manual"
  pending = "supersede"
  failed  = "forward"
  pacing  = "strict"
  prune   = false
}

rollout "web" {
  failed = "hold"
}
`,
		"prod.vars.hcl":     "replicas = 2\nimage = \"web:2\"\n",
		"motd.txt":          "hello",
		"jobs/web.vars.hcl": `tags = ["a"]`,
		"jobs/web.nomad.hcl": "variables {\nreplicas = 1\nimage = \"web:1\"\ntags = [\"\"]\n}\n" +
			withMeta(`"${var.replicas} ${var.image} ${var.tags[0]} ${file("motd.txt")}"`),
		"jobs/migrate.nomad.hcl": job("migrate"),
		"jobs/old/web.nomad.hcl": job("web"),
		"other/web.nomad.hcl":    job("web"),
	}
}

func TestEverySetting(t *testing.T) {
	p := load(t, shop(), spec.Options{Target: "prod"})
	faults(t, append(p.Errors, p.Warnings...))
	equal(t, p.Name, "shop")
	equal(t, p.Sensitive, []string{"*_DSN"})
	equal(t, p.Target, spec.Target{Name: "prod", Address: "https://nomad.example.com:4646", Namespace: "shop", Region: "eu"})
	equal(t, ids(p.Specs), []string{"shop/migrate", "shop/web"})
	migrate, web := p.Specs[0], p.Specs[1]
	equal(t, web.Job.Meta["x"], "6 web:2 a hello")
	equal(t, web.Settings, spec.Settings{
		DependsOn: []string{"migrate"}, Canary: spec.CanaryManual, Pending: spec.PendingSupersede,
		Failed: spec.FailedHold, Pacing: spec.PacingStrict, Drift: spec.DriftReport, Protected: true,
	})
	equal(t, ids(migrate.Needs()), nil)
	equal(t, p.SettingsFor("web/gone").Protected, true)
	equal(t, p.SettingsFor("api").Protected, false)
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	want := load(t, shop(), spec.Options{Target: "prod"}).Specs[1]
	repo := files{}
	for name, text := range shop() {
		if strings.HasSuffix(name, ".hcl") {
			text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		repo[strings.NewReplacer("web.nomad.hcl", "web.NOMAD.HCL", "web.vars.hcl", "web.VARS.HCL", "jobctl.hcl", "jobctl.HCL").Replace(name)] = text
	}
	p := load(t, repo, spec.Options{Target: "prod"})
	faults(t, p.Errors)
	equal(t, p.Specs[1].Job, want.Job)
	equal(t, p.Specs[1].Settings, want.Settings)
}

func TestBadSettings(t *testing.T) {
	for text, want := range map[string]string{
		`projcet = "a"`:                          `jobctl.hcl:1: the top level has no setting "projcet"; did you mean "project"?`,
		`colour = "a"`:                           `it takes exclude, file_base, include, project, sensitive, target, rollout`,
		`rollouts "a" {}`:                        `did you mean "rollout"?`,
		`rollout "a" { depend_on = [] }`:         `did you mean "depends_on"?`,
		`target "a" { var_file = [] }`:           `did you mean "var_files"?`,
		`rollout "a" { canary = "manaul" }`:      `canary must be "manual" or "auto"; did you mean "manual"?`,
		`rollout "a" { prune = "no" }`:           `prune must be true or false`,
		`rollout "a" { depends_on = "b" }`:       `depends_on must be a list of strings`,
		`rollout "a" { depends_on = [null] }`:    `depends_on holds an empty item`,
		`rollout "a[" {}`:                        `not a valid glob`,
		`rollout {}`:                             `takes one name`,
		`target = "a"`:                           `target is a block`,
		"target \"a\" {}\ntarget \"a\" {}":       `jobctl.hcl:2: target "a" is defined twice`,
		"target \"a\" {\nvars {}\n}":             `write vars = ...`,
		`target "a" { vars = [1] }`:              `vars must be an object`,
		`target "a" { address = "nomad:4646" }`:  `address must be a URL`,
		`target "a" { var_files = ["no.hcl"] }`:  `jobctl.hcl:1: cannot read the variable file no.hcl`,
		`target "a" { var_files = ["../x"] }`:    `outside the repository`,
		`target "b" {}`:                          `there is no target "a", only b`,
		``:                                       `there is no target "a"; define it`,
		`project = ""`:                           `project is empty`,
		`project = shop`:                         `put text in quotes`,
		`include = ["jobs\\web"]`:                `with forward slashes`,
		`exclude = ["../a"]`:                     `only inside the project's folder`,
		`file_base = ".."`:                       `file_base is not a folder of the repository`,
		`project = "a`:                           `jobctl.hcl:1: Unterminated template string`,
		"\xff\xfep\x00r\x00o\x00j\x00e\x00c\x00": `not UTF-8`,
	} {
		_, err := spec.Load(files{"jobctl.hcl": text}.fs(), spec.Options{Target: "a"})
		contains(t, err, want)
	}
}

func TestBadSettingIsQuoted(t *testing.T) {
	_, err := spec.Load(files{"jobctl.hcl": "\n\tprojcet = \"a\"\r\n"}.fs(), spec.Options{})
	e, ok := errors.AsType[*spec.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *spec.Error", err)
	}
	equal(t, e.Excerpt, "  projcet = \"a\"\n  ^^^^^^^")
}

func TestSettingsThatReachNothingWarn(t *testing.T) {
	p := load(t, files{
		"jobctl.hcl":     "rollout \"wbe-app\" {}\nrollout \"gone\" { prune = false }\ntarget \"a\" { vars = { replica = 1 } }",
		"web.nomad":      "variables { replicas = 2 }\n" + job("web-app"),
		"sub/jobctl.hcl": "",
	}, spec.Options{Target: "a"})
	faults(t, p.Warnings,
		`jobctl.hcl:1: rollout "wbe-app" matches no job; did you mean "web-app"?`,
		`jobctl.hcl:3: no job declares the variable "replica" that target "a" sets; did you mean "replicas"?`,
		"sub/jobctl.hcl: these settings are not read")
	equal(t, len(p.Specs), 1)
}

func TestWhereAJobGoes(t *testing.T) {
	settings := "target \"t\" {\nnamespace = \"target\"\nregion = \"target\"\n}"
	for want, tc := range map[string]struct {
		lines []string
		opts  spec.Options
	}{
		"default ":      {},
		"flag flag":     {opts: spec.Options{Namespace: "flag", Region: "flag"}},
		"target target": {opts: spec.Options{Namespace: "flag", Region: "flag", Target: "t"}},
		"own own":       {[]string{`namespace = "own"`, `region = "own"`}, spec.Options{Namespace: "flag", Target: "t"}},
	} {
		s := only(t, files{"jobctl.hcl": settings, "web.nomad": job("web", tc.lines...)}, tc.opts)
		equal(t, s.Namespace+" "+s.Region, want)
		equal(t, s.Job.Namespace != nil, tc.lines != nil)
	}
}
