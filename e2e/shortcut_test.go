package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const shortcutSpec = `variable "greeting" {}

job "NAME" {
  group "main" {
    count = 0
    task "app" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      env {
        GREETING = var.greeting
        MOTD     = file("NAME.txt")
      }
    }
  }
}
`

// With enough jobs, a plan reads lists and the ledger in place of each job. That must
// never hide a change.
func TestTheShortcutMissesNoChange(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		proxy, jobs := p.proxy(), p.cluster.API.Jobs()
		want := map[string]string{
			"edited": "update drifted", "scaled": "update drifted", "stopped": "update drifted", "purged": "create drifted",
			"registered-anew": "update drifted", "variable": "update changed", "file": "update changed", "untouched": "none synced",
		}
		for name := range want {
			p.repo.Write(name+".nomad.hcl", strings.ReplaceAll(shortcutSpec, "NAME", name))
			p.repo.Write(name+".vars.hcl", `greeting = "hello"`)
			p.repo.Write(name+".txt", "welcome")
		}
		service, system := p.watch("service"), p.watch("system")
		p.apply(
			lab.Job{ID: "service", NoReschedule: true, Constraints: onFirstClient},
			lab.Job{ID: "system", Type: "system", Constraints: onFirstClient},
		).Want(exitDone)

		proxy.Reset()
		p.run("plan", "--detailed-exitcode").Want(exitDone)
		if reads := proxy.Matching(lab.Route("/v1/job/")); len(reads) > 0 {
			t.Fatalf("the plan took no shortcut: %v", reads)
		}

		edit := func(job *api.Job) { job.TaskGroups[0].Tasks[0].Env["GREETING"] = "by hand" }
		p.edit("edited", edit)
		_, _, err := jobs.Scale("scaled", "main", new(1), "", false, nil, nil)
		lab.Must(t, err)
		old := p.cluster.Job(t, "registered-anew")
		for id, purge := range map[string]bool{"stopped": false, "purged": true, "registered-anew": true} {
			evaluated(t, p.cluster, id, false)
			_, _, err := jobs.Deregister(id, purge, nil)
			lab.Must(t, err)
		}
		edit(old)
		p.cluster.Store(t, old)
		p.repo.Write("variable.vars.hcl", `greeting = "goodbye"`)
		p.repo.Write("file.txt", "farewell")
		crashOn(p, service, "client1")
		crashOn(p, system, "client1")
		want["service"], want["system"] = "heal synced", "heal synced"

		listed := p.frame("plan").Jobs
		if len(listed) != len(want) {
			t.Fatalf("the plan has %d jobs, want %d", len(listed), len(want))
		}
		for _, job := range listed {
			if got := fmt.Sprint(job.Action, " ", job.Sync); got != want[job.ID] {
				t.Errorf("%s: %s (%s), want %s", job.ID, got, job.Reason, want[job.ID])
			}
		}
	})
}
