package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// drifts are the ways in which a person changes job web behind jobctl's back.
var drifts = map[string]func(*project){
	"edited": func(p *project) {
		p.edit("web", func(j *api.Job) { j.TaskGroups[0].Tasks[0].Env["COLOUR"] = "red" })
	},
	"scaled":  func(p *project) { p.nomadCLI("job", "scale", "-detach", "web", "main", "1") },
	"stopped": func(p *project) { p.nomadCLI("job", "stop", "-detach", "web") },
	"purged": func(p *project) {
		// A purge during an evaluation can crash the leader.
		lab.Eventually(p.t, "the evaluations have ended", func() bool {
			evaluations, _, err := p.cluster.API.Jobs().Evaluations("web", nil)
			return err == nil && !slices.ContainsFunc(evaluations, func(e *api.Evaluation) bool { return e.Status == api.EvalStatusPending })
		})
		p.nomadCLI("job", "stop", "-detach", "-purge", "web")
	},
}

func driftedProject(t *testing.T, settings string, drift func(*project)) *project {
	t.Helper()
	p := newProject(t, lab.Latest)
	p.settings(settings)
	p.apply(lab.Job{ID: "web", Count: lab.Zero, Env: map[string]string{"COLOUR": "blue"}}).Want(exitDone)
	drift(p)
	p.wantSync("web", "drifted")
	return p
}

func TestRepoDriftIsNamedAndCorrected(t *testing.T) {
	t.Parallel()
	for kind, drift := range drifts {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := driftedProject(t, "", drift)
			p.run("plan", "--detailed-exitcode").Want(exitChanges).Says(`web: .*` + kind).Omits(`Git changed`)
			p.run("status", "--detailed-exitcode").Want(exitChanges)
			p.run("apply").Want(exitDone)
			p.wantLive("web")
			p.wantEnv("web", "COLOUR", "blue")
			wantCount(p, 0)
			p.wantSync("web", "synced")
		})
	}
}

func TestRepoDriftIsOnlyReportedUntilGitChanges(t *testing.T) {
	t.Parallel()
	for kind, drift := range drifts {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := driftedProject(t, `rollout "web" { drift = "report" }`, drift)
			untouched := p.untouched("web")
			p.run("plan").Want(exitDone).Says(`web: .*` + kind)
			p.run("apply").Want(exitDone).Says(`web +drifted`)
			untouched()

			p.repo.CommitJob(lab.Job{ID: "web", Count: lab.Zero, Env: map[string]string{"COLOUR": "green"}})
			if job := p.entry("status", "web"); job.Sync != "changed" {
				t.Errorf("after a change in Git the job is %s", job.Sync)
			}
			p.run("apply").Want(exitDone)
			p.wantLive("web")
			p.wantEnv("web", "COLOUR", "green")
		})
	}
}

func wantCount(p *project, want int) {
	p.t.Helper()
	if got := *p.cluster.Job(p.t, "web").TaskGroups[0].Count; got != want {
		p.t.Fatalf("the count is %d, want %d", got, want)
	}
}

func TestRepoCountLeftToAScalerIsKept(t *testing.T) {
	t.Parallel()
	for name, count := range map[string]string{
		"no count": "",
		"scaling":  "count = 1\nscaling {\n  enabled = true\n  min = 0\n  max = 5\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			tasks := p.watch("web")
			write := func(version string) {
				hcl := lab.Job{ID: "web", Version: version, Update: lab.Update{MaxParallel: 2}}.HCL()
				p.repo.Write("web.nomad.hcl", strings.Replace(hcl, "count = 1\n", count, 1))
			}
			write("v1")
			p.push().Want(exitDone)
			p.nomadCLI("job", "scale", "-detach", "web", "main", "2")
			p.cluster.WaitDeployment(t, "web", api.DeploymentStatusSuccessful)
			p.wantSync("web", "synced")
			p.wantNothingToDo()

			write("v2")
			p.push().Want(exitDone).Omits(`count +2 → 1`)
			wantCount(p, 2)
			tasks.WaitFor(lab.Counts{"v2": 2})
			p.wantNothingToDo()
		})
	}
}

func TestRepoRandomValuesDoNotRedeploy(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	write := func(version string) {
		p.repo.Write("web.nomad.hcl", idleSpec("web", "env {\nRUN = uuidv4()\nHASH = bcrypt(\"word\", 4)\nVERSION = \""+version+"\"\n}"))
	}
	write("v1")
	p.nomadCLI("job", "run", "-detach", "web.nomad.hcl")
	untouched := p.untouched("web")
	p.run("plan", "--detailed-exitcode").Want(exitDone).Says(`force --replace|force \S+ --replace`)
	p.push().Want(exitDone)
	p.push().Want(exitDone)
	untouched()

	write("v2")
	p.push().Want(exitDone)
	wantRegistered(p, "web", "v2")
	p.wantNothingToDo()
}

func TestRepoSuspension(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	web := lab.Job{ID: "web", Count: lab.Zero}
	p.repo.CommitJob(web)
	p.run("suspend", "web").Want(exitDone).Says("no such job in namespace", "--target")
	p.run("unsuspend", "web").Want(exitDone)
	p.run("apply").Want(exitDone)
	outside := p.jobctl.In(t.TempDir())
	outside.Run("suspend", "web", "--reason", "disk is full").Want(exitDone)
	outside.Run("status", "web").Want(exitDone).Says(`suspended: by \S+ since .*: disk is full`)
	p.wantSync("web", "suspended")

	untouched := p.untouched("web")
	p.writeIdle("other")
	p.apply(web.At("v2")).Want(exitBlocked).Says(`disk is full`, `jobctl unsuspend`)
	p.repo.Remove("web.nomad.hcl")
	p.push("--prune")
	untouched()
	p.wantLive("other", "web")

	p.run("unsuspend", "web").Want(exitDone)
	p.apply(web.At("v2")).Want(exitDone)
	wantRegistered(p, "web", "v2")
	p.wantSync("web", "synced")
}
