package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestRepoImportThenPlanShowsNoChange(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.repo.Write("by-hand.hcl", "# Written by a person.\nvariable \"tag\" {}\n"+idleSpec("written", "env {\nTAG = var.tag\nAPI_TOKEN = \"hunter2\"\n}"))
	p.nomadCLI("job", "run", "-detach", "-var", "tag=1.4", "by-hand.hcl")
	p.repo.Remove("by-hand.hcl")
	p.cluster.Register(t, lab.Job{ID: "team/api", Count: lab.Zero})
	p.cluster.Register(t, lab.Job{ID: "report", Type: api.JobTypeBatch, Parameterized: true})
	_, _, err := p.cluster.API.Jobs().Dispatch("report", nil, nil, "", nil)
	lab.Must(t, err)
	p.cluster.Register(t, lab.Job{ID: "stopped", Count: lab.Zero})
	p.nomadCLI("job", "stop", "-detach", "stopped")
	p.writeIdle("known")
	p.push().Want(exitDone)

	p.run("import", "--into", "jobs").Want(exitDone).
		Says(`written .*as submitted`, `team/api .*generated`, `known .*already`, `3 written`, `warning: .*API_TOKEN`).Omits(`hunter2|dispatch|stopped`)
	text, err := os.ReadFile(filepath.Join(p.repo.Dir, "jobs", p.cluster.Namespace, "written.nomad.hcl"))
	lab.Must(t, err)
	if !strings.Contains(string(text), "# Written by a person.") {
		t.Errorf("the submitted text is lost:\n%s", text)
	}
	p.wantNothingToDo()
	proxy := p.proxy()
	p.push().Want(exitDone)
	if writes := proxy.Matching(lab.JobWrites); len(writes) > 0 {
		t.Errorf("adopting wrote %v", writes)
	}
	p.run("import").Want(exitDone).Says(`Import: 4 already in the project`)
}

func TestRepoImportOverwritesNothing(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.cluster.Register(t, lab.Job{ID: "web", Count: lab.Zero})
	p.cluster.Register(t, lab.Job{ID: "api", Count: lab.Zero})
	taken := p.cluster.Namespace + "/web.nomad.hcl"
	p.repo.Write(taken, idleSpec("another", ""))
	p.settings(`exclude = ["**/api*"]`)
	p.run("import", "web", "api").Want(exitError).Says(`web\.nomad\.hcl`, `1 written, 1 error`, `api\.nomad\.hcl: plan will not find this file`)
	if text, _ := os.ReadFile(filepath.Join(p.repo.Dir, taken)); string(text) != idleSpec("another", "") {
		t.Errorf("the file now holds:\n%s", text)
	}
}
