package e2e

import (
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestRepoJobsAreFoundByName(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	here, there := p.cluster, p.cluster.NewNamespace(t)
	// The IDs are this test's own, since a name is looked up in every namespace.
	twin, nested := "twin-"+here.Namespace, "team/api-"+here.Namespace
	here.Register(t, lab.Job{ID: twin, Count: lab.Zero})
	there.Register(t, lab.Job{ID: twin, Count: lab.Zero})
	there.Register(t, lab.Job{ID: nested, Count: lab.Zero})
	finds := func(r lab.Runner, name string, c *lab.Cluster, id string) {
		t.Helper()
		var got struct{ Namespace, ID string }
		r.Run("history", name, "--output", "json").Want(exitDone).JSON(&got)
		if got.Namespace != c.Namespace || got.ID != id {
			t.Errorf("%q names %v, want %s/%s", name, got, c.Namespace, id)
		}
	}

	outside := p.jobctl.In(t.TempDir())
	anywhere := outside.With("NOMAD_NAMESPACE=")
	finds(outside, twin, here, twin)
	finds(outside, there.Namespace+"/"+twin, there, twin)
	finds(anywhere, nested, there, nested)
	finds(anywhere, there.Namespace+"/"+nested, there, nested)
	anywhere.Run("abort", twin).Want(exitError).Says(`ambiguous`, here.Namespace+"/"+twin, there.Namespace+"/"+twin)
	anywhere.Run("force", "taem"+nested[4:]).Want(exitError).Says(`did you mean ` + there.Namespace + "/" + nested)

	// Git's job is in one namespace, and the user has chosen another that has a namesake.
	p.repo.WriteJob(lab.Job{ID: twin, Namespace: there.Namespace, Count: lab.Zero})
	p.run("abort", twin).Want(exitError).Says(`ambiguous`)
	finds(p.jobctl.With("NOMAD_NAMESPACE="), twin, there, twin)
}

func TestRepoBrokenFilesDoNotStopACommandByName(t *testing.T) {
	t.Parallel()
	p := withOldJob(t)
	p.repo.Write("old.nomad.hcl", `job "old" {`)
	p.run("suspend", "web").Want(exitDone).Omits(`old\.nomad`)
	p.run("status", "web").Want(exitDone).Says(`suspended`)
	p.run("suspend", "old").Want(exitDone).Says(`warning: old\.nomad\.hcl:1`)
	p.run("status").Want(exitError)

	p.repo.Write("jobctl.hcl", "project = ")
	p.run("unsuspend", "web").Want(exitDone).Says(`warning: jobctl\.hcl:1`)
	// The target's address cannot be checked.
	p.run("unsuspend", "old", "--target", "prod").Want(exitError).Says(`jobctl\.hcl:1`)
}
