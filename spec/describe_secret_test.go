package spec_test

import (
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

func TestAnErrorQuotesNoSecret(t *testing.T) {
	inEnv := func(line string) string { return inTask("env {", line, "}") }
	const indirect = "variable \"token\" { default = \"plum!\" }\nlocals { a = var.token }\n"
	for source, shown := range map[string]string{
		inEnv(`DB_PASSWORD = base64decode("plum!")`):                                 "base64decode(): failed to decode",
		inEnv(`DB_PASSWORD = base64decode(lower("PLUM!"))`):                          "DB_PASSWORD",
		inEnv(`DB_PASSWORD = cidrnetmask("plum-pear")`):                              "invalid CIDR",
		inEnv(`DB_PASSWORD = "ab"plum"`):                                             "DB_PASSWORD",
		inEnv(`DB_PASSWORD = "ab" plum, plum"`):                                      "DB_PASSWORD",
		inEnv("DB_PASSWORD = join(\"\", [\n\"a\",\nparseint(\"plum\", 10),\n])"):     "parseint",
		inEnv("TLS_KEY = <<EOT\nfirst\nplum${!}\nEOT"):                               "",
		inTask(`env = { A = "b", "api.token" = base64decode("a plum!") }`):           "api.token",
		inTask("template {", "data = <<EOT", "token: |", "  plum${", "EOT", "}"):     "",
		"variable \"token\" {\ntype = number\ndefault = \"plum\"\n}\n" + inTask():    "token",
		"locals { token = \"plum!\" }\n" + inEnv(`A = base64decode(local.token)`):    "local.token",
		inEnv(`DB_PASSWORD = base64decode("var.plum")`):                              "base64decode",
		indirect + inEnv(`A = parseint(local.a, 10)`):                                "as a base 10 integer",
		indirect + inEnv(`A = cidrhost(upper(local.a), 1)`):                          "invalid CIDR",
		indirect + inEnv(`A = regex_replace("", "(${local.a}", "")`):                 "missing closing )",
		indirect + inEnv(`A = [for v in [local.a] : timeadd("2020-${v}", "1s")][0]`): "RFC3339",

		"variable \"a\" { default = 1 }\n" + inEnv(`DB_PASSWORD = var.db_pasword`): "DB_PASSWORD = var.db_pasword\n",
		inEnv(`DB_PASSWORD = file("db.txt")`):                                      "db.txt",
		inEnv(`GREETING = base64decode("hello!")`):                                 `"hello!"`,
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

func TestATemplatesErrorQuotesNoArgument(t *testing.T) {
	for action, shown := range map[string]string{
		`parseInt "plum"`:                               "invalid syntax",
		`parseInt (upper .token)`:                       "invalid syntax",
		`timeNowTimezone (upper .token)`:                "unknown time zone",
		`urlParse (print "http://a:" (upper .token))`:   "invalid port",
		`mustRegexMatch (print "(" (upper .token)) "a"`: "missing closing )",
		`range upper .token ]][[ end`:                   "range needs a list",
		`fail "set a count"`:                            "set a count",
		`fileContents "app.ini"`:                        "app.ini",
	} {
		project := load(t, files{
			"jobctl.hcl": `levant { files = ["*.nomad"] }`,
			"levant.yml": "token: plum-pear",
			"web.nomad":  inTask("env {", `A = "[[ `+action+` ]]"`, "}"),
		}, spec.Options{})
		if len(project.Errors) != 1 {
			t.Fatalf("%s gives %v", action, project.Errors)
		}
		if said := project.Errors[0].Message; strings.Contains(strings.ToLower(said), "plum") || !strings.Contains(said, shown) {
			t.Errorf("%s gives %q, which should have %q and no plum", action, said, shown)
		}
	}
}
