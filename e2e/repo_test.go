package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// serverProject returns a project on a cluster without clients, for jobs of count 0.
func serverProject(t *testing.T) *project {
	t.Helper()
	return projectOn(t, lab.SharedWith(t, lab.Options{}))
}

// idleSpec returns the jobspec of a service of count 0, with more HCL in its task.
func idleSpec(id, task string) string {
	return fmt.Sprintf(`job %q {
  group "main" {
    count = 0
    task "app" {
      driver = "raw_exec"
      config {
        command = "/bin/true"
      }
      %s
    }
  }
}
`, id, task)
}

// writeIdle writes a file for each of these jobs.
func (p *project) writeIdle(ids ...string) {
	for _, id := range ids {
		p.repo.Write(id+".nomad.hcl", idleSpec(id, ""))
	}
}

// push commits the working tree and runs apply.
func (p *project) push(flags ...string) lab.Result {
	p.t.Helper()
	p.repo.Commit("Change the jobs")
	return p.run(append([]string{"apply"}, flags...)...)
}

// nomadCLI runs the nomad program in the repository.
func (p *project) nomadCLI(args ...string) {
	p.t.Helper()
	lab.NewRunner(p.t, p.cluster.Program, p.repo.Dir, p.cluster.Env()...).Run(args...).Want(0)
}

// edit changes the live job as a person would, behind jobctl's back.
func (p *project) edit(id string, change func(*api.Job)) {
	p.t.Helper()
	job := p.cluster.Job(p.t, id)
	change(job)
	p.cluster.Store(p.t, job)
}

func (p *project) wantEnv(id, name, want string) {
	p.t.Helper()
	if got := p.cluster.Job(p.t, id).TaskGroups[0].Tasks[0].Env[name]; got != want {
		p.t.Fatalf("job %q has %s=%q, want %q", id, name, got, want)
	}
}

// wantLive checks which of the namespace's jobs are registered and not stopped.
func (p *project) wantLive(want ...string) {
	p.t.Helper()
	stubs, _, err := p.cluster.API.Jobs().List(nil)
	lab.Must(p.t, err)
	var got []string
	for _, stub := range stubs {
		if !stub.Stop {
			got = append(got, stub.ID)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		p.t.Fatalf("the live jobs are %q, want %q", got, want)
	}
}

func (p *project) wantSync(id, want string) {
	p.t.Helper()
	if job := p.entry("status", id); job.Sync != want {
		p.t.Fatalf("status calls job %q %s (%s), want %s", id, job.Sync, job.Reason, want)
	}
}

func (p *project) wantNothingToDo(flags ...string) {
	p.t.Helper()
	p.run(append([]string{"plan", "--detailed-exitcode"}, flags...)...).Want(exitDone)
}
