package spec_test

import (
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

func inTask(lines ...string) string {
	return job("web", "task \"t\" {\n"+strings.Join(lines, "\n")+"\n}")
}

func TestAnErrorSaysWhatTheFileIs(t *testing.T) {
	for text, want := range map[string]string{
		job("web", "priority = [[ .priority ]]"):                       ":2: this is a Levant template",
		job("web", "[[ if .canary ]]", "[[ end ]]"):                    ":2: this is a Levant template",
		job("web", `priority = "[[ .priority ]]"`):                     "a number is required; this is a Levant template",
		job("web", `priority = [[ var "priority" . ]]`):                ":2: this is a Nomad Pack template",
		"job [[ template \"job_name\" . ]] {\n}":                       ":1: this is a Nomad Pack template",
		"{% import 'lib' as lib %}\n" + job("web"):                     ":1: this is a Jinja template",
		job("web", "priority = {{ priority }}"):                        ":2: this is a Jinja template",
		job("web", "priority = {{ .Priority }}"):                       ":2: this is a Go template",
		job("web", "priority = ${priority}"):                           ":2: this looks like a template for Terraform",
		job("web", "%{ if canary }", "%{ endif }"):                     ":2: this looks like a template for Terraform",
		job("web-${stage}"):                                            ":1: this looks like a template for Terraform",
		job("web", `priority = "${priority}"`):                         "a number is required; this looks like a template for Terraform",
		job("web", `priority = "${meta.rank}"`):                        "only in strings, when the task runs",
		inTask("env {", `"a.b" = 1`, "}"):                              ":4: this is HCL1 syntax, which Nomad no longer reads; HCL2 takes no quoted keys",
		inTask("env {", `a.b = 1`, "}"):                                "no dotted keys",
		inTask("env {", "a = 1,", "b = 2", "}"):                        "no commas",
		inTask("env { a = 1 b = 2 }"):                                  "one-line block holds one argument",
		inTask("config { a { } }"):                                     "one-line block cannot hold a block",
		inTask("env", "{", "}"):                                        "opening brace belongs",
		inTask("config {", "a = [{", "b {", "}", "}]", "}"):            "no block inside an object",
		inTask("resources = { cpu = 1 }"):                              "only HCL1 took it with an equals sign",
		job("web", "priority = 0x10"):                                  "no hexadecimal",
		job("web", `region = "\d"`):                                    "double the backslash",
		withMeta(`templatefile("a", {})`):                              "it is Terraform's",
		withMeta(`uper("a")`):                                          `did you mean "upper"?`,
		job("web", "datacentres = []"):                                 `did you mean "datacenters"?`,
		job("web", "gruop \"a\" {}"):                                   `did you mean "group"?`,
		job("web", "region = \"\xe9\""):                                ":2: the file is not UTF-8",
		"version https://git-lfs.github.com/spec/v1\noid sha256:0\n":   "Git LFS pointer",
		"{\n\"ID\": \"web\",\n}":                                       ":3: not valid JSON",
		"{\"ID\": \"web\",\n\"Update\": {\"Stagger\": \"5s\"}}":        ":2: Job.Update.Stagger has an unsuitable value: Nomad's API wants a number of nanoseconds",
		`{"Job": {"Name": "web"}}`:                                     `has no "ID"`,
		`{"ID": "web", "TaskGroups": [null]}`:                          "TaskGroups holds a null",
		job("web", "region = <<E ", "a", "E"):                          ":2: a heredoc's marker must end its line",
		"# all commented out\n":                                        "has no job block",
		job("web", "<<<<<<< HEAD", "=======", ">>>>>>> other"):         ":2: the file has an unresolved merge conflict",
		inTask("template {", "data = <<E", "${PORT:-80}", "E", "}"):    "$${",
		inTask("template {", "data = <<E", "${a b} {{ c }}", "E", "}"): "Extra characters after interpolation",
	} {
		p := load(t, files{"web.nomad": text}, spec.Options{})
		if len(p.Errors) != 1 || !strings.Contains(p.Errors[0].Error(), want) {
			t.Errorf("%s\ngot %q, want %q", text, p.Errors, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	inGroup := func(lines ...string) string { return job("web", "group \"g\" {\n"+strings.Join(lines, "\n")+"\n}") }
	for text, want := range map[string]string{
		"locals { a = 1 }\nlocals { a = 2 }\n" + job("web"):               `:2: local "a" replaces`,
		job("web", `constraint { is_set = true }`):                        `:2: Nomad ignores is_set`,
		job("web", "region = <<E\r", "a\r", "E\r"):                        ":2: Nomad keeps the CRLF",
		withMeta(`"{ ${node.class} }"`):                                   ":2: Nomad repeats the }",
		job("web", `affinity { weight = 200 }`):                           `around to -56`,
		inGroup("vault {}", "vault {}"):                                   `only the last vault`,
		inGroup("vault { rol = 1 }"):                                      `:3: Nomad ignores this mistake in a group's vault block`,
		inGroup(`volume "v" {}`, `volume "v" {}`):                         `:4: volume "v" replaces`,
		inGroup("network {", `reserved_ports "a" {}`, `port "b" {}`, "}"): `drops reserved_ports`,
		inGroup(`secret "a" {}`, `task "t" {`, `secret "b" {}`, "}"):      `drops the group's secrets`,
		inTask("config {", `dynamic "a" {}`, "}"):                         `:4: Nomad does not expand dynamic`,
		inTask("config {", "a = 1", "a {}", "}"):                          `:4: Nomad drops this a`,
		job("web", `datacenters = ["[[ .dc ]]"]`):                         `:2: Nomad will not fill this in: this is a Levant template`,
		inTask(`config { image = "web:{{ tag }}" }`):                      `:3: Nomad will not fill this in: this is a Jinja template`,
		inTask(`config { image = "web:${tag}" }`):                         `:3: Nomad will not fill this in: this looks like a template for Terraform`,
	} {
		p := load(t, files{"web.nomad": text}, spec.Options{})
		if len(p.Specs) != 1 || len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0].Error(), want) {
			t.Errorf("%s\ngot %q and %q, want the warning %q", text, p.Errors, p.Warnings, want)
		}
	}
	quiet := inTask(`config { image = "${meta.registry}/web:${tag}-${NOMAD_DC}" }`, `env { tag = 1 }`, `template { data = "{{ a }} [[ .b ]] ${c} ${ d }" }`)
	faults(t, load(t, files{"web.nomad": quiet, "escaped.nomad": job("$${x}")}, spec.Options{}).Warnings)
}

func TestAnErrorInFull(t *testing.T) {
	p := load(t, files{"jobs/web.nomad": job("web", "\ttype = \"batch\"", "\tpriority = \"é\x1b[2J\" # high", "nope = 1")}, spec.Options{})
	faults(t, p.Errors, ":3:", ":4:")
	equal(t, p.Errors[0], &spec.Error{
		File: "jobs/web.nomad", Line: 3, Job: "web",
		Message: "priority has an unsuitable value: a number is required",
		Excerpt: `  priority = "é\x1b[2J" # high` + "\n" + `             ^^^^^^^^^^`,
	})
}

func TestAnExcerptHidesSecrets(t *testing.T) {
	for _, line := range []string{`DB_PASSWORD = "hunter2" +`, `DB_CONN = "hunter2" + 1`} {
		p := load(t, files{"jobctl.hcl": `sensitive = ["*_CONN"]`, "web.nomad": inTask("env {", line, "}")}, spec.Options{})
		if e := p.Errors[0]; strings.Contains(e.Excerpt, "hunter2") || !strings.Contains(e.Excerpt, "DB_") {
			t.Errorf("got %#v", e)
		}
	}
}
