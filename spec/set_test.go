package spec_test

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

const settable = `
variable "x" { default = "none" }
variable "n" { default = 1 }
variable "on" { default = false }
variable "list" {
  type    = list(string)
  default = []
}
job "web" {
  meta = { x = var.x, n = var.n, on = var.on, list = join(",", var.list) }
}
`

func withTargets(more files) files {
	repo := files{
		"jobctl.hcl":  "exclude = [\"t\"]\ntarget \"dev\" {}\ntarget \"prod\" {}",
		"web.nomad":   settable,
		"t/app.nomad": settable,
	}
	maps.Copy(repo, more)
	return repo
}

// set runs "JOB TARGET VAR...", in which TARGET may be "-" for none, or FROM>TO.
func set(repo files, command string) (*spec.Edit, error) {
	words := strings.Fields(command)
	from, target, copies := strings.Cut(strings.Trim(words[1], "-"), ">")
	if !copies {
		from, target = "", from
	}
	return spec.Set(repo.fs(), spec.Options{Target: target}, spec.Assignment{Job: words[0], Vars: words[2:], From: from})
}

func TestSetEditsOnlyTheValue(t *testing.T) {
	const source, instance = "source = \"t/app.nomad\"\n", "api.instance.hcl"
	for _, tc := range []struct{ command, file, before, after string }{
		{"web - x=1.10 n=2 on=true", "web.vars.hcl", "", "x = \"1.10\"\nn = 2\non = true\n"},
		{`web prod list=["a"]`, "web.prod.vars.hcl", "# prod", "# prod\nlist = [\"a\"]\n"},
		{"web prod x=b", "web.prod.VARS.hcl", "n=3\nx   = \"a\" # why\n", "n=3\nx   = \"b\" # why\n"},
		{"web prod x=b", "web.prod.vars.hcl", "x = <<EOT\na\nEOT\nn = 2\n", "x = \"b\"\nn = 2\n"},
		{"web prod x=b", "web.prod.vars.hcl", "x = (\"a\")\n", "x = \"b\"\n"},
		{`web prod x=${a}"%{`, "web.prod.vars.hcl", "", `x = "$${a}\"%%{"` + "\n"},
		{"web dev>prod x", "web.prod.vars.hcl", "x = \"old\"\n", "x = \"none\"\n"},
		{"api - x=b", instance, source, source + "\nvars = {\n  x = \"b\"\n}\n"},
		{"api - x=b", instance, source + "\n# p\ntarget \"prod\" {}\n", source + "\nvars = {\n  x = \"b\"\n}\n\n# p\ntarget \"prod\" {}\n"},
		{"api - x=b", instance, source + "vars = {}", source + `vars = { x = "b" }`},
		{"api - x=b n=2", instance, source + `vars = { "x": "a", }`, source + `vars = { "x": "b", n = 2, }`},
		{"api - n=2", instance, source + "vars = {\n\tx = \"a\" # why\n}\n", source + "vars = {\n\tx = \"a\" # why\n\tn = 2\n}\n"},
		{"api prod n=2", instance, source, source + "\ntarget \"prod\" {\n  vars = {\n    n = 2\n  }\n}\n"},
		{"api prod n=2", instance, source + "target \"prod\" {}\n", source + "target \"prod\" {\n  vars = {\n    n = 2\n  }\n}\n"},
		{"api prod n=2", instance, source + "target \"prod\" { var_files = [] }\n", source + "target \"prod\" {\n  var_files = []\n  vars = {\n    n = 2\n  }\n}\n"},
		{"api dev>prod n", instance, source + "target \"dev\" { vars = { n = 5 } }\ntarget \"prod\" { vars = { n = 1 } }\n", source + "target \"dev\" { vars = { n = 5 } }\ntarget \"prod\" { vars = { n = 5 } }\n"},
		{"api prod n=2", "api.prod.vars.hcl", "n = 9\n", "n = 2\n"},
	} {
		windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
		for before, after := range map[string]string{tc.before: tc.after, windows("#\n" + tc.before): windows("#\n" + tc.after)} {
			repo := withTargets(files{instance: source})
			if before != "" {
				repo[tc.file] = before
			}
			edit, err := set(repo, tc.command)
			if err != nil {
				t.Errorf("%s on %q: %v", tc.command, before, err)
				continue
			}
			equal(t, len(edit.Files), 1)
			equal(t, string(edit.Files[tc.file]), after)
		}
	}
}

func TestSetKeepsAnyTextAsText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"$", "%", "{", "}", "${", `"`, `\`, "\n", "\r", "\t", "#", "/*", "é", "\x01", "~", " ", "a", "\u2028"}
	for range 300 {
		var text string
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		edit, err := spec.Set(files{"web.nomad": settable}.fs(), spec.Options{}, spec.Assignment{Job: "web", Vars: []string{"x=" + text}})
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		s := only(t, files{"web.nomad": settable, "web.vars.hcl": string(edit.Files["web.vars.hcl"])}, spec.Options{})
		equal(t, s.Job.Meta["x"], text)
	}
}

func TestSetRefuses(t *testing.T) {
	for _, tc := range []struct {
		command string
		repo    files
		want    string
	}{
		{"webb prod x=1", nil, `no job "webb"; did you mean`},
		{"web prod y=1", nil, `web.nomad declares no variable "y"`},
		{"web prod n=many", nil, `"n" has the type number`},
		{"web prod list={a=1}", nil, "the job would not load"},
		{"web prod x", nil, "needs a name and a value"},
		{"web stage>prod x", nil, `no target "stage"`},
		{"web prod x=1", files{"web.prod.vars.hcl": "x ="}, "web.prod.vars.hcl:1"},
		{"web prod x=1", files{"web.dev.vars.hcl": "", "web.prod.vars.hcl": "-> web.dev.vars.hcl"}, `job "web" in target "dev" would change too`},
		{"web prod x=1", files{"web.prod.vars.hcl": "-> ../outside"}, "outside the repository"},
		{"web prod x=1", files{"web.job": strings.Replace(settable, `"web"`, `"twin"`, 1)}, `job "twin" in target "prod" would change too`},
		{"web - x=1", files{"web.dev.vars.hcl": `x = "d"`, "web.prod.vars.hcl": `x = "p"`}, "every target has its own value"},
		{"web - x=1", files{"jobctl.hcl": "exclude = [\"t\"]\ntarget \"prod\" { vars = { x = \"p\" } }"}, `target "prod" has its own value`},
		{"web prod x=1", files{"jobctl.hcl": `target "prod" { exclude = ["t", "web.nomad"] }`}, `target "prod" excludes the job`},
	} {
		_, err := set(withTargets(tc.repo), tc.command)
		contains(t, err, tc.want)
	}
}

func TestSetSuppliesAMissingValueAndWarnsOfATargetThatKeepsItsOwn(t *testing.T) {
	edit, err := set(withTargets(files{"web.nomad": strings.Replace(settable, `default = "none"`, "", 1), "web.prod.vars.hcl": `x = "p"`}), "web - x=1")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, edit.Files, map[string][]byte{"web.vars.hcl": []byte("x = \"1\"\n")})
	faults(t, edit.Warnings, `target "prod" keeps its own value`)
}

func TestSetReachesPacksAndLevant(t *testing.T) {
	repo := files{
		"jobctl.hcl":              "levant {\n files = [\"*.nomad\"]\n}\ntarget \"prod\" {}\ntarget \"dev\" {\n levant { var_files = [\"dev.yml\"] }\n}",
		"dev.yml":                 "tag: \"1.9\"\ncount: 2\napp: {port: 80}",
		"web.nomad":               job("web", `meta = { tag = "[[ .tag ]]", count = "[[ .count ]]", app = "[[ .app ]]" }`),
		"web.vars.hcl":            "",
		"p/metadata.hcl":          "app {\n url = \"\"\n}\npack {\n name = \"p\"\n version = \"1\"\n}",
		"p/variables.hcl":         `variable "size" { default = 1 }` + "\n" + `variable "name" { default = "db" }`,
		"p/templates/p.nomad.tpl": job(`[[ var "name" . ]]`, `meta = { size = [[ var "size" . ]] }`),
		"store.instance.hcl":      "source = \"p\"\nvars = {\n  name   = \"db\"\n}\n",
	}
	for command, want := range map[string]files{
		"web dev tag=1.10 count=3":   {"web.dev.vars.hcl": "tag = \"1.10\"\ncount = 3\n"},
		"web dev>prod count tag app": {"web.prod.vars.hcl": "count = 2\ntag   = \"1.9\"\napp   = {\n  port = 80\n}\n"},
		"db - size=2":                {"store.instance.hcl": "source = \"p\"\nvars = {\n  name   = \"db\"\n  size   = 2\n}\n"},
	} {
		edit, err := set(repo, command)
		if err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		got := files{}
		for name, data := range edit.Files {
			got[name] = string(data)
		}
		equal(t, got, want)
	}
	for command, want := range map[string]string{
		"web dev app.port=81": "is a part of one",
		"web dev tga=2":       `declares no variable "tga"`,
		"web - tag=2":         `target "dev" has its own value`,
		"db dev size=big":     "has the type number",
	} {
		_, err := set(repo, command)
		contains(t, err, want)
	}
	edit, err := set(repo, "db dev name=other")
	if err != nil {
		t.Fatal(err)
	}
	faults(t, edit.Warnings, `no longer defines the job "default/db" in target "dev"`)
}

func TestSetKeepsAJSONFileJSON(t *testing.T) {
	const file = "web.prod.vars.hcl"
	for _, tc := range []struct{ vars, before, after string }{
		{"x=${b} n=2", `{"x": "a"}`, `{"x": "${b}", "n": 2}`},
		{"on=true", "{}\n", "{\"on\": true}\n"},
		{`list=["a"]`, "\ufeff{\r\n\t\"x\": \"a\"\r\n}\r\n", "\ufeff{\r\n\t\"x\": \"a\",\r\n\t\"list\": [\"a\"]\r\n}\r\n"},
	} {
		edit, err := set(withTargets(files{file: tc.before}), "web prod "+tc.vars)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, string(edit.Files[file]), tc.after)
	}
}

func TestSetReachesAVariableOfADependency(t *testing.T) {
	repo := withPack(files{
		"jobctl.hcl":                             "target \"dev\" {}\ntarget \"prod\" {}",
		shopInstance:                             fromPack + "target \"dev\" {\n  vars = { \"db.n\" = 2 }\n}\n",
		"packs/shop/metadata.hcl":                packMetadata + "dependency \"postgres\" {\n alias = \"db\"\n}",
		"packs/shop/deps/postgres/metadata.hcl":  packMetadata,
		"packs/shop/deps/postgres/variables.hcl": "variable \"n\" { default = 1 }\nvariable \"image\" { default = \"pg:16\" }",
	})
	for command, want := range map[string]string{
		"shop-web dev db.n=3 db.image=pg:17": `vars = { "db.n" = 3, "db.image" = "pg:17" }`,
		"shop-web dev>prod db.n":             "target \"prod\" {\n  vars = {\n    \"db.n\" = 2\n",
	} {
		edit, err := set(repo, command)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(edit.Files[shopInstance]); !strings.Contains(got, want) {
			t.Errorf("%s gave\n%s", command, got)
		}
	}
	_, err := set(repo, "shop-web dev db.imag=x")
	contains(t, err, `did you mean "db.image"?`)
}
