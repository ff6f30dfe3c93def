package e2e

import (
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestHistoryNamesAuthorsAndWhoRolledBack(t *testing.T) {
	t.Parallel()
	p := secureProject(t, lab.Latest)
	secret := p.usePolicy(p.examplePolicy("apply"))
	token, _, err := p.cluster.API.ACLTokens().Self(&api.QueryOptions{AuthToken: secret})
	lab.Must(t, err)
	token.Name = "Ann on call"
	_, _, err = p.cluster.API.ACLTokens().Update(token, nil)
	lab.Must(t, err)

	web := lab.Job{ID: "web"}
	p.apply(web).Want(exitDone)
	p.repo.WriteJob(web.At("v2"))
	p.repo.Git("commit", "--all", "--author", "Bo Lind <bo@example.com>", "--message", "Use the new cache\n\nIt is faster.")
	p.run("apply").Want(exitDone)
	p.run("freeze").Want(exitDone).Says(`frozen by Ann on call`)
	p.run("rollback", "web").Want(exitDone)
	p.run("unfreeze").Want(exitDone)
	p.run("apply").Want(exitFailed).Says(`web\s+held`, `rolled back by Ann on call`, `1 held`).Omits(`\bfailed[ :.]+[^-]*version`)

	p.apply(web.At("v3")).Want(exitDone)
	p.run("history", "web").Want(exitDone).Says(`(?m)^1 .*rolled back by Ann on call\n  Bo Lind: Use the new cache\n`).Omits(`faster`)
	p.jobctl.In(t.TempDir()).Run("history", "web", "-o", "json").Want(exitDone).Says(`"by": "Ann on call"`).Omits(`Bo Lind`)
	p.firstRelease().Run("plan", "--detailed-exitcode").Want(exitDone)
}

func TestAChangeOfVariablesIsNotBlamedOnGit(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	spec := "variable \"v\" { default = \"1\" }\n" + idleSpec("web", `env { V = var.v }`)
	p.repo.Write("web.nomad.hcl", spec)
	p.push().Want(exitDone)
	p.run("apply", "--var", "v=2").Want(exitDone).Says(`changed outside Git`).Omits(`changed in Git`)
	p.run("plan").Want(exitDone).Says(`changed outside Git`)
	p.repo.Write("README", "Something else")
	p.push("--var", "v=3").Want(exitDone).Omits(`changed in Git`)
	p.repo.Write("web.nomad.hcl", strings.Replace(spec, `"1"`, `"4"`, 1))
	p.run("plan").Want(exitDone).Says(`the spec changed in Git`)
}

func TestSyncTellsOfChangesWhenAskedAndNotOfARollback(t *testing.T) {
	t.Parallel()
	p, chat := newProject(t, lab.Latest), newChat(t)
	p.run("sync", "--ref", "main", "--notify-on", "deployed").Want(exitError).Says(`--notify-url`)
	p.run("sync", "--ref", "main", "--notify-on", "deploy").Want(exitError).Says(`use deployed`)
	web := lab.Job{ID: "web"}
	p.repo.WriteJob(lab.Job{ID: "idle", Count: lab.Zero})
	d := p.sync("--prune", "--notify-url", chat.url, "--notify-on", "deployed,drift_corrected", "--notify-on", "pruned")
	told := []string{"deployed idle"}
	chat.want(told...)
	hear := func(event string) {
		t.Helper()
		told = append(told, event)
		chat.want(told...)
	}
	d.push(web)
	hear("deployed web")

	p.edit("idle", func(j *api.Job) { j.TaskGroups[0].Count = new(1) })
	d.WaitFor(`since it was scaled in Nomad: count 1 → 0`)
	hear("drift_corrected idle")

	p.repo.Remove("idle.nomad.hcl")
	d.push(web.At("v2"))
	told = append(told, "deployed web")
	hear("pruned idle")

	p.run("rollback", "web").Want(exitDone)
	d.WaitFor(`level=WARN.*rolled back by.*held=true`)
	d.push(web.At("v3"))
	hear("deployed web")
}
