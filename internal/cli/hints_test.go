package cli

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jobctl/jobctl/spec"
)

func TestSuggestedCommandsGetTheFlagsOfTheRun(t *testing.T) {
	t.Setenv("JOBCTL_TARGET", "")
	t.Setenv("NOMAD_NAMESPACE", "")
	project, err := spec.Load(fstest.MapFS{"web.nomad": {Data: []byte(`
variable "image" {}
variable "p" {}
job "web" {
  meta = { image = var.image, db_password = var.p }
}`)}}, spec.Options{Vars: []string{"image=web:2", "p=hunter2hunter2"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ run, hint, want string }{
		{"apply --prune --job web", "jobctl force web", "jobctl force web"},
		{"apply -C it's --target prod", "jobctl force web", `jobctl force web -C 'it'\''s' --target prod`},
		{"apply --target prod", "jobctl force 'a`b'", "jobctl force 'a`b' --target prod"},
		{"apply --target prod", "jobctl plan --target dev", "jobctl plan --target dev"},
		{"apply --var image=web:2 --var p=hunter2hunter2", "jobctl apply", `jobctl apply --var image=web:2 --var p="${p:?}"`},
		{"apply --token t0ken --address https://u:pw@n:4646", "jobctl status", "jobctl status --address https://n:4646"},
		{"apply --address http://n --ref main", "jobctl validate", "jobctl validate --ref main"},
		{"apply --address http://n --tls-skip-verify", "nomad job stop -- web", "nomad job stop -address http://n -tls-skip-verify=true -- web"},
		{"force --namespace shop", "jobctl abort web", "jobctl abort default/web --namespace shop"},
		{"force --namespace shop", "jobctl abort shop/web", "jobctl abort shop/web --namespace shop"},
		{"sync --repo https://t0ken@h/r --ssh-key /k --target prod", "jobctl force web", "jobctl force web --target prod --repo https://h/r"},
	} {
		cmd, flags, err := Root().Find(strings.Fields(tc.run))
		if err == nil {
			err = cmd.ParseFlags(flags)
		}
		if err != nil {
			t.Fatal(err)
		}
		h, want := newHints(cmd, project), "run `"+tc.want+"` now"
		once := h.complete("run `" + tc.hint + "` now")
		if twice := h.complete(once); once != want || twice != want {
			t.Errorf("%s:\n got %s\nthen %s\nwant %s", tc.run, once, twice, want)
		}
	}
}

func TestSuggestedCommandHidesAShortSecret(t *testing.T) {
	project, err := spec.Load(fstest.MapFS{"web.nomad": {Data: []byte(`job "web" {
  meta = { db_password = "ab1", api_token = "live-x9z", n = 1 }
}`)}}, spec.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]bool{"ab1": false, "x9z": false, "1": true, "web:2": true} {
		if got := (&hints{project: project}).showable("p", value); got != want {
			t.Errorf("%q is shown: %v, want %v", value, got, want)
		}
	}
}
