package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// runAsPack submits a jobspec as `nomad-pack run` does: with its six meta keys, and
// parsed by the server with every default filled in.
func runAsPack(p *project, jobspec string) {
	p.t.Helper()
	job, err := p.cluster.API.Jobs().ParseHCLOpts(&api.JobsParseRequest{JobHCL: jobspec, Canonicalize: true})
	lab.Must(p.t, err)
	job.Namespace = &p.cluster.Namespace
	for _, key := range []string{"deployment_name", "job", "name", "path", "registry", "version"} {
		job.SetMeta("pack."+key, "shop")
	}
	_, _, err = p.cluster.API.Jobs().Register(job, nil)
	lab.Must(p.t, err)
}

func TestAJobThatPackStartedIsAdoptedAndKeepsItsTasks(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	web := lab.Job{ID: "web", Count: 1}.HCL()
	tasks := p.watch("web")
	runAsPack(p, web)
	tasks.WaitFor(lab.Counts{"v1": 1})
	untouched, sameTasks := p.untouched("web"), samePIDs(t, tasks)

	p.repo.Write("pack/metadata.hcl", `pack { name = "shop" }`)
	p.repo.Write("pack/variables.hcl", `variable "priority" { default = 50 }`)
	p.repo.Write("pack/templates/web.nomad.tpl", strings.Replace(web, "{\n", "{\npriority = [[ var \"priority\" . ]]\n", 1))
	p.repo.Write("shop.instance.hcl", `source = "pack"`)
	p.push().Want(exitDone)
	untouched()

	p.repo.Write("shop.instance.hcl", "source = \"pack\"\nvars = { priority = 60 }")
	p.push().Want(exitDone).Omits(`pack\.name`)
	job, _, err := p.cluster.API.Jobs().Info("web", nil)
	lab.Must(t, err)
	if *job.Priority != 60 || job.Meta["pack.name"] != "shop" {
		t.Errorf("got the priority %d and the meta %v, want 60 and Pack's keys", *job.Priority, job.Meta)
	}
	sameTasks()
	p.wantNothingToDo()
}

func TestALevantJobKeepsItsRandomValuesUntilSomethingElseChanges(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	const env = "env {\nSTARTED = %q\nRUN = %q\nTAG = %q\n}"
	p.repo.Write("by-levant.nomad", idleSpec("web", fmt.Sprintf(env, "2021-03-04T05:06:07Z", "aB3dE6gH", "1")))
	p.nomadCLI("job", "run", "-detach", "by-levant.nomad")
	p.repo.Remove("by-levant.nomad")
	untouched := p.untouched("web")

	p.settings(`levant { files = ["jobs/**"] }`)
	p.repo.Write("levant.yml", "tag: 1")
	p.repo.Write("jobs/web.nomad.tpl", idleSpec("web", fmt.Sprintf(env, "[[ timeNowUTC ]]", "[[ randAlphaNum 8 ]]", "[[ .tag ]]")))
	p.push().Want(exitDone)
	p.wantNothingToDo()
	untouched()

	p.run("plan", "--detailed-exitcode", "--var", "tag=2").Want(exitChanges).Says(`TAG`, `STARTED`, `RUN`)
}
