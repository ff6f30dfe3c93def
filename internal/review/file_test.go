package review

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/spec"
)

var servers = []string{"first-server", "second-server"}

func planWith(t *testing.T, password string) *diff.Plan {
	t.Helper()
	jobspec := fmt.Sprintf(`job "web" {
  group "main" {
    task "app" {
      driver = "docker"
      config { image = "web:1" }
      env { PASSWORD = %q }
    }
  }
}`, password)
	project, err := spec.Load(fstest.MapFS{"web.nomad.hcl": {Data: []byte(jobspec)}}, spec.Options{})
	if err != nil || len(project.Specs) != 1 {
		t.Fatal(err, project)
	}
	web := project.Specs[0]
	return &diff.Plan{
		Project: "shop", Source: diff.Source{Project: project, Name: "shop"}, Options: diff.Options{Prune: true, MaxPrune: 10},
		Jobs: []*diff.Job{{Key: diff.KeyOf(web), Spec: web, Action: diff.Update, Version: 3, Index: 47}},
	}
}

func encoded(t *testing.T, plan *diff.Plan) []byte {
	t.Helper()
	data, err := Encode(plan, servers)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAFileBindsASecretAndDoesNotTellIt(t *testing.T) {
	plan := planWith(t, "hunter2")
	data := encoded(t, plan)
	again, _ := Decode(encoded(t, plan))
	for _, telling := range []string{"hunter2", plan.Jobs[0].Spec.Hash(), again.Jobs[0].Spec, servers[0]} {
		if bytes.Contains(data, []byte(telling)) {
			t.Errorf("the file holds %q", telling)
		}
	}

	f, err := Decode(append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...))
	if err != nil {
		t.Fatal(err)
	}
	reviewed, err := f.Open(plan.Source, []string{"new-server", servers[1]})
	if err != nil {
		t.Fatal(err)
	}
	if differences := reviewed.Differences(plan); len(differences) > 0 {
		t.Errorf("the same plan differs: %v", differences)
	}
	if differences := reviewed.Differences(planWith(t, "hunter3")); len(differences) != 1 {
		t.Errorf("another password gives the differences %v", differences)
	}
}

func TestDamageToAnyByteIsAnErrorOrHarmless(t *testing.T) {
	data := encoded(t, planWith(t, "hunter2"))
	sound, _ := Decode(data)
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{data[:i], flipped} {
			if f, err := Decode(damaged); err == nil && fmt.Sprint(f) != fmt.Sprint(sound) {
				t.Fatalf("this was taken for a plan:\n%s", damaged)
			}
		}
	}
}

func TestAFileOpensOnlyWhereItWasMade(t *testing.T) {
	plan := planWith(t, "hunter2")
	f, _ := Decode(encoded(t, plan))
	staging := *plan.Source.Project
	staging.Target.Name = "staging"
	for want, c := range map[string]struct {
		source  diff.Source
		servers []string
	}{
		`project "blog"`:   {diff.Source{Project: plan.Source.Project, Name: "blog"}, servers},
		`target "staging"`: {diff.Source{Project: &staging, Name: "shop"}, servers},
		"another cluster":  {plan.Source, []string{"other-server"}},
	} {
		if _, err := f.Open(c.source, c.servers); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}
