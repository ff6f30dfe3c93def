package spec_test

import (
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

func TestAnErrorQuotesNoSecret(t *testing.T) {
	inEnv := func(line string) string { return inTask("env {", line, "}") }
	for source, shown := range map[string]string{
		inEnv(`DB_PASSWORD = base64decode("plum!")`):                              "base64decode(): failed to decode",
		inEnv(`DB_PASSWORD = base64decode(lower("PLUM!"))`):                       "DB_PASSWORD",
		inEnv(`DB_PASSWORD = cidrnetmask("plum-pear")`):                           "invalid CIDR",
		inEnv(`DB_PASSWORD = "ab"plum"`):                                          "DB_PASSWORD",
		inEnv(`DB_PASSWORD = "ab" plum, plum"`):                                   "DB_PASSWORD",
		inEnv("DB_PASSWORD = join(\"\", [\n\"a\",\nparseint(\"plum\", 10),\n])"):  "parseint",
		inEnv("TLS_KEY = <<EOT\nfirst\nplum${!}\nEOT"):                            "",
		inTask(`env = { A = "b", "api.token" = base64decode("a plum!") }`):        "api.token",
		inTask("template {", "data = <<EOT", "token: |", "  plum${", "EOT", "}"):  "",
		"variable \"token\" {\ntype = number\ndefault = \"plum\"\n}\n" + inTask(): "token",
		"locals { token = \"plum!\" }\n" + inEnv(`A = base64decode(local.token)`): "local.token",

		"variable \"a\" { default = 1 }\n" + inEnv(`DB_PASSWORD = var.db_pasword`): "DB_PASSWORD = var.db_pasword\n",
		inEnv(`DB_PASSWORD = file("db.txt")`):                                      "db.txt",
		inEnv(`GREETING = base64decode("hello!")`):                                 "'hello!'",
	} {
		project := load(t, files{"web.nomad.hcl": source}, spec.Options{})
		var said string
		for _, e := range project.Errors {
			said += e.Message + "\n" + e.Excerpt + "\n"
		}
		if said == "" || strings.Contains(strings.ToLower(said), "plum") || !strings.Contains(said, shown) {
			t.Errorf("%s\ngives\n%swhich should have %q and no plum", source, said, shown)
		}
	}
}
