package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const excludeTemplates = `exclude = ["templates"]`

// toInstance replaces a job's file with an instance of a source that gives the same job.
func toInstance(p *project, job lab.Job, source string) {
	id, file := job.ID, "templates/"+source+".nomad.hcl"
	job.ID = source
	p.repo.Write(file, job.HCL())
	p.repo.Write(id+".instance.hcl", fmt.Sprintf("source = %q\n", file))
	p.repo.Remove(id + ".nomad.hcl")
}

func TestJobsThatBecomeInstancesAreLeftAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	web, migrate := lab.Job{ID: "web"}, lab.Job{ID: "migrate", Type: api.JobTypeBatch}
	held := lab.Job{ID: "held", Count: lab.Zero}
	webTasks, migrateTasks := p.watch("web"), p.watch("migrate")
	p.apply(web, migrate, held).Want(exitDone)
	p.apply(held.At("v2")).Want(exitDone)
	p.run("rollback", "held", "--to", "0").Want(exitDone)
	checks := []func(){p.untouched("web"), p.untouched("migrate"), p.untouched("held"), samePIDs(t, webTasks)}

	p.settings(excludeTemplates)
	toInstance(p, web, "service")
	toInstance(p, migrate, "batch")
	toInstance(p, held.At("v2"), "idle")
	p.repo.Commit("Use instances")
	p.run("apply", "--prune").Want(exitFailed).Omits("prun")
	p.wantAction("held", "hold")
	for _, check := range checks {
		check()
	}
	wantStarted(t, migrateTasks, lab.Counts{"v1": 1})

	// The records have followed, so the instances are what pruning goes by.
	p.repo.Remove("templates/service.nomad.hcl")
	p.repo.Commit("Lose a source")
	p.run("apply", "--prune").Want(exitError).Says(`web\.instance\.hcl:1: .*the source templates/service\.nomad\.hcl does not exist`)
	checks[0]()
	p.repo.Remove("web.instance.hcl")
	p.repo.Remove("held.instance.hcl")
	p.repo.Commit("Remove two instances")
	p.run("apply", "--prune").Want(exitDone)
	webTasks.WaitFor(lab.Counts{})
}

func TestSyncTakesAChangedSourceToEveryInstanceThroughTheGate(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	service := lab.Job{ID: "service", Datacenters: []string{"dc1"}, Update: lab.Update{Canary: 1}}
	writeSource := func(version string) {
		text := regexp.MustCompile(`datacenters *= .*`).ReplaceAllString(service.At(version).HCL(), "datacenters = var.zones")
		p.repo.Write("templates/service.nomad.hcl", "variable \"zones\" { type = list(string) }\n"+text)
	}
	p.settings(excludeTemplates + "\nrollout \"api\" { canary = \"auto\" }")
	writeSource("v1")
	for _, id := range []string{"api", "web"} {
		p.repo.Write(id+".instance.hcl", "source = \"templates/service.nomad.hcl\"\nvars = { zones = [\"dc1\"] }\n")
	}
	apiTasks, webTasks := p.watch("api"), p.watch("web")
	d := p.sync()
	d.waitSynced("api", "web")

	stored, _, err := p.cluster.API.Jobs().Submission("api", 0, nil)
	lab.Must(t, err)
	again, err := p.cluster.API.Jobs().ParseHCLOpts(&api.JobsParseRequest{JobHCL: stored.Source, Variables: stored.Variables})
	lab.Must(t, err)
	if got := fmt.Sprint(*again.ID, " ", *again.Name, " ", again.Datacenters); got != "api api [dc1]" {
		t.Errorf("the stored source gives %s", got)
	}

	writeSource("v2")
	d.push()
	p.cluster.WaitCanaries(t, "web")
	writeSource("v3")
	d.push()
	apiTasks.WaitFor(lab.Counts{"v3": 1})
	wantRegistered(p, "web", "v2")
	wantAtMostTwoVersions(t, apiTasks)
	wantAtMostTwoVersions(t, webTasks)
}

func TestOnlyACommitPrunesAJobOfAPack(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	idle := func(id string) string { return lab.Job{ID: id, Count: lab.Zero}.HCL() }
	p.repo.Write("shop/metadata.hcl", "app {\n  url = \"\"\n}\npack {\n  name = \"shop\"\n  description = \"\"\n  version = \"1.0.0\"\n}\n")
	p.repo.Write("shop/variables.hcl", "variable \"worker\" { default = true }\nvariable \"debug\" { default = false }\n")
	p.repo.Write("shop/templates/web.nomad.tpl", idle("web"))
	for _, id := range []string{"worker", "debug"} {
		p.repo.Write("shop/templates/"+id+".nomad.tpl", fmt.Sprintf("[[ if var %q . ]]%s[[ end ]]", id, idle(id)))
	}
	p.repo.Write("shop.instance.hcl", `source = "shop"`)
	p.repo.Commit("Add the shop")
	p.run("apply", "--var", "debug=true").Want(exitDone)
	workerUntouched, debugUntouched := p.untouched("worker"), p.untouched("debug")

	p.repo.Commit("Change nothing")
	p.run("apply", "--prune", "--var", "worker=false").Want(exitDone)
	workerUntouched()

	p.repo.Write("shop.instance.hcl", "source = \"shop\"\nvars = { worker = false }")
	p.repo.Commit("Drop the worker")
	p.run("apply", "--prune").Want(exitDone)
	debugUntouched()
	if !*p.cluster.Job(t, "worker").Stop {
		t.Error("the worker was not pruned")
	}
}
