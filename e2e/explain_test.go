package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

// withInTask returns a job's HCL with more blocks in its task.
func withInTask(job lab.Job, blocks string) string {
	return strings.Replace(job.HCL(), `task "app" {`, "task \"app\" {\n"+blocks, 1)
}

func TestARolloutSaysWhatItHangsOn(t *testing.T) {
	t.Parallel()
	t.Run("a check", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, lab.Latest)
		job := lab.Job{ID: "web", Update: lab.Update{MinHealthy: lab.UntilMarked}}
		p.repo.Write("web.nomad.hcl", strings.Replace(job.HCL(), `task "app" {`, `
network {
  port "http" {}
}
service {
  name     = "web"
  provider = "nomad"
  port     = "http"
  check {
    name     = "listening"
    type     = "tcp"
    interval = "1s"
    timeout  = "1s"
  }
}
task "app" {`, 1))
		p.start("apply").WaitFor(`(?s)check "listening" of service web fails.*refused`)
	})
	t.Run("a template", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, lab.Latest)
		p.repo.Write("web.nomad.hcl", withInTask(lab.Job{ID: "web"}, `template {
  destination = "local/env"
  data        = "{{ with nomadVar \"nomad/jobs/web\" }}{{ .name }}{{ end }}"
}`))
		p.start("apply").WaitFor(`waits for a template.*nomad/jobs/web`)
		p.run("status").Says(`nomad/jobs/web`)
		p.runOutOfTime(`out of time.*nomad/jobs/web`, "apply")
	})
}

func TestStatusShowsAJobWhoseFileIsBroken(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.writeIdle("web", "api")
	p.run("apply").Want(exitDone)
	for _, id := range []string{"web", "unborn"} {
		p.repo.Write(id+".nomad.hcl", idleSpec(id, "cuont = 1"))
	}
	if got := p.entry("status", "web").Health; got != "healthy" {
		t.Errorf("status shows the job as %s", got)
	}
	p.run("status", "unborn").Want(exitError).Says(`unborn\.nomad\.hcl:9`)
}

func TestRollbackKeepsAScaledCountAndSkipsReplacements(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	for _, version := range []string{"v1", "v2"} {
		job := lab.Job{ID: "web", Version: version, Count: lab.Zero, Update: lab.Update{MaxParallel: lab.Zero}}
		p.repo.Write("web.nomad.hcl", strings.Replace(job.HCL(), `task "app" {`, "scaling {\nmin = 0\nmax = 3\n}\ntask \"app\" {", 1))
		p.run("apply").Want(exitDone)
	}
	p.run("force", "--replace", "web").Want(exitDone)
	tasks := p.watch("web")
	_, _, err := p.cluster.API.Jobs().Scale("web", "main", new(1), "", false, nil, nil)
	lab.Must(t, err)
	tasks.WaitFor(lab.Counts{"v2": 1})

	p.run("rollback", "web").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v1": 1})
}

func TestAJobThatWasPrunedCanBePurgedLater(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.writeIdle("web", "old")
	commit := p.repo.Commit("Add two jobs")
	p.run("apply").Want(exitDone)
	p.repo.Remove("old.nomad.hcl")
	p.repo.Commit("Remove one")
	p.run("apply", "--prune").Want(exitDone)
	p.run("history", "old").Says(fmt.Sprintf("%.7s", commit))
	p.run("plan", "--detailed-exitcode").Want(exitDone)

	p.run("apply", "--prune", "--purge").Want(exitDone)
	if p.cluster.Job(t, "old") != nil {
		t.Fatal("the stopped job was not purged")
	}
	p.run("plan", "--prune", "--purge", "--detailed-exitcode").Want(exitDone)
}

func TestAFailureShowsALogThatIsWrittenLate(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.proxy().Inject(lab.Fault{Match: lab.Route("/fs/logs/"), Times: 1, Status: http.StatusOK})
	p.apply(lab.Job{ID: "web", Crash: true}).Want(exitFailed).Says(lab.CrashMessage)
}
