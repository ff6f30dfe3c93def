package spec_test

import (
	"fmt"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

func isPassword(name, _ string) bool { return name == "password" }

func TestSubmissionGivesTheSameJobAgain(t *testing.T) {
	values := []string{`"plain"`, `3`, `true`, `"[not a list]"`, `"a \"b\" \\ $${c} %%{d}\n"`, `["a", "b"]`, `{ a = { b = 1 } }`}
	for _, value := range values {
		s := only(t, withService(files{
			"templates/service.nomad.hcl": "variable \"x\" {}\nvariable \"n\" { type = number }\n" + withMeta("jsonencode([var.x, var.n])"),
			"s/api.instance.hcl":          fromService + "vars = { n = 2, x = " + value + " }",
		}), spec.Options{})
		sub := s.Submission(s.Job, isPassword)
		// The oldest UI puts each flag in quotes as it is, and appends the file.
		var text string
		for name, flag := range sub.VariableFlags {
			text += fmt.Sprintf("\n%s=\"%s\"", name, flag)
		}
		again := only(t, files{"a.nomad": sub.Source, "a.vars.hcl": text + sub.Variables}, spec.Options{})
		equal(t, again.Job, s.Job)
	}
}

func TestSubmissionIsLeftOutWhereItWouldGiveAnotherJobOrASecret(t *testing.T) {
	for _, expr := range []string{`file("a.txt")`, `fileexists("none")`, "uuidv4()"} {
		s := only(t, files{"web.nomad": withMeta(expr), "a.txt": ""}, spec.Options{})
		equal(t, s.Submission(s.Job, isPassword), nil)
	}
	s := only(t, withService(files{
		"templates/service.nomad.hcl": "variable \"password\" { default = \"changeme\" }\n" + withMeta("var.password"),
		"s/api.instance.hcl":          fromService + `vars = { password = "hunter2" }`,
	}), spec.Options{})
	equal(t, s.Submission(s.Job, isPassword), nil)
}
