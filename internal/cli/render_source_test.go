package cli

import (
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

func TestSourcesAreHeadedRedactedAndSafeForATerminal(t *testing.T) {
	secret := map[string]string{"db_password": "hunter2hunter2"}
	project := &spec.Project{
		Specs:    []*spec.Spec{{File: "a.instance.hcl", SourceFile: "p/a.nomad.tpl", Source: "\tx = \"hunter2hunter2\"\r\n", Job: &api.Job{Meta: secret}}},
		Unloaded: []spec.Rendered{{File: "b.nomad", Template: "b.nomad", Text: "y = \"hunter2hunter2\" # \x1b[2J", Values: secret}},
	}
	var out strings.Builder
	if err := writeSources(&out, project, redact.New(nil)); err != nil {
		t.Fatal(err)
	}
	want := "# a.instance.hcl, from p/a.nomad.tpl\n\tx = \"(redacted)\"\n\n# b.nomad\ny = \"(redacted)\" #"
	if got := out.String(); !strings.HasPrefix(got, want) || strings.Contains(got, "\x1b") {
		t.Errorf("got %q, want %q and no escape", got, want)
	}
}

func TestMessageOfAFunctionNamedLikeASecretStaysWhole(t *testing.T) {
	const message = "The template failed: consulKey: it reads Consul's KV store"
	if got := redact.New(nil).Text(message); got != message {
		t.Errorf("got %q", got)
	}
}
