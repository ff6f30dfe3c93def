package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestSyncAsANomadJobFromTheExample(t *testing.T) {
	t.Parallel()
	c := lab.SharedWith(t, lab.Options{ACL: true, Clients: 1})
	p, examples, port := projectOn(t, c), filepath.Join(lab.Root(), "examples", "sync"), lab.FreePort(t)
	path := "PATH=" + filepath.Dir(c.Program) + string(os.PathListSeparator) + os.Getenv("PATH")
	lab.NewRunner(t, filepath.Join(examples, "login.sh"), t.TempDir(), append(c.Env(), path)...).Run().Want(0)
	_, _, err := c.API.Variables().Create(&api.Variable{
		Namespace: c.Namespace, Path: "nomad/jobs/jobctl-sync", Items: api.VariableItems{"JOBCTL_WEBHOOK_SECRET": webhookSecret},
	}, nil)
	lab.Must(t, err)

	jobspec, err := os.ReadFile(filepath.Join(examples, "jobctl-sync.nomad.hcl"))
	lab.Must(t, err)
	p.repo.Write("jobctl-sync.nomad.hcl", string(jobspec))
	writeVars := func(ref string) {
		p.repo.Write("jobctl-sync.vars.hcl", fmt.Sprintf("repo = %q\nref = %q\nnomad_addr = %q\nport = %d\ndriver = \"raw_exec\"\njobctl = %q\n",
			p.repo.Origin, ref, c.Addr, port, lab.Binary(t)))
	}
	writeVars("main")
	slow := lab.NewFlag(t)
	web := lab.Job{ID: "web", PendingWhile: slow.Path}
	tasks := p.watch("web")
	p.repo.CommitJob(web)
	p.repo.Push()
	p.run("apply", "--job", "jobctl-sync").Want(exitDone)
	d := &daemon{p: p, url: fmt.Sprintf("http://127.0.0.1:%d", port)}
	d.waitSynced("web", "jobctl-sync")
	tasks.Want(lab.Counts{"v1": 1})

	// Its own job comes last.
	untouched := p.untouched("jobctl-sync")
	slow.Set()
	writeVars("refs/heads/main")
	d.push(web.At("v2"))
	p.cluster.WaitDeployment(t, "web", "running")
	p.staysUntouched(untouched)
	slow.Clear()
	lab.Eventually(t, "sync submits its own job", func() bool { return p.version("jobctl-sync") == 1 })
	c.WaitDeployment(t, "jobctl-sync", "successful")
	d.waitSynced("web", "jobctl-sync")
	tasks.Want(lab.Counts{"v2": 1})
	if got := p.version("jobctl-sync"); got != 1 {
		t.Errorf("its own job is at version %d, want 1", got)
	}
}

func TestSyncNeverPrunesItsOwnJob(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.repo.WriteJob(lab.Job{ID: "self"}, lab.Job{ID: "old"}, lab.Job{ID: "web"})
	p.jobctl = p.jobctl.With("NOMAD_JOB_ID=self")
	d := p.sync("--prune")
	d.waitSynced("self", "old", "web")
	untouched := p.untouched("self")
	p.repo.Remove("self.nomad.hcl")
	p.repo.Remove("old.nomad.hcl")
	d.push()
	lab.Eventually(t, "old is stopped", func() bool { return *p.cluster.Job(t, "old").Stop })
	p.staysUntouched(untouched)
}
