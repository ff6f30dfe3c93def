package validate

import (
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

func readsOf(templates ...*api.Template) string {
	j := &api.Job{TaskGroups: []*api.TaskGroup{{Tasks: []*api.Task{{Templates: templates}}}}}
	var names []string
	for _, r := range Reads(j, job.Scope{Namespace: "shop"}) {
		names = append(names, strings.TrimSuffix(r.Path+"@"+r.Namespace+"."+r.Region, "."))
	}
	return strings.Join(names, " ")
}

func TestReadsFindsLiteralPathsThatATaskWaitsFor(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`{{ with nomadVar "a/b" }}{{ .x }}{{ end }}`:                                "a/b@shop",
		"{{- (nomadVar `/a/`).x | toJSON -}}":                                       "a@shop",
		`{{ $v := "a" | nomadVar }}{{ nomadVar "a" }}`:                              "a@shop",
		`{{ nomadVar "a@ops" }}{{ nomadVar "a@ops.eu" }}`:                           "a@ops a@ops.eu",
		`{{ range nomadVar "a" }}{{ nomadVar "b" }}{{ end }}`:                       "a@shop b@shop",
		`{{ define "t" }}{{ nomadVar "a" }}{{ end }}{{ template "t" }}`:             "a@shop",
		`{{ define "t" }}{{ template "t" }}{{ end }}{{ template "t" }}nomadVar`:     "",
		`{{ define "unused" }}{{ nomadVar "a" }}{{ end }}`:                          "",
		`{{ if nomadVarExists "a" }}{{ nomadVar "a" }}{{ end }}{{ nomadVar "b" }}`:  "b@shop",
		`{{ if not (nomadVarExists "a") }}{{ nomadVar "b" }}{{ end }}`:              "",
		`{{ $ok := nomadVarExists "a" }}{{ if $ok }}{{ nomadVar "a" }}{{ end }}`:    "",
		`{{ range nomadVarList "a" }}{{ nomadVar "a/b" }}{{ end }}`:                 "",
		`{{/* nomadVar "a" */}} nomadVar "b" {{ "nomadVar \"c\"" }}`:                "",
		`{{ nomadVar (printf "a/%s" (env "B")) }}{{ nomadVar .Path }}{{ nomadVar}}`: "",
		`{{ with nomadVar "a" }}`:                                                   "",
	} {
		if got := readsOf(&api.Template{EmbeddedTmpl: &text}); got != want {
			t.Errorf("%s reads %q, want %q", text, got, want)
		}
	}
}

func TestReadsFollowsATemplatesDelimiters(t *testing.T) {
	t.Parallel()
	custom := &api.Template{EmbeddedTmpl: new(`{{ nomadVar "a" }} [[ nomadVar "b" ]]`), LeftDelim: new("[["), RightDelim: new("]]")}
	if got := readsOf(custom, &api.Template{SourcePath: new("local/a.tpl")}); got != "b@shop" {
		t.Errorf("it reads %q", got)
	}
}
