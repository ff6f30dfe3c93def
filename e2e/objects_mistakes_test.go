package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestAVariableWhoseFileLeftItsGlobIsNotPruned(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.Shared(t, lab.Latest))
	for _, name := range []string{"moved", "renamed", "both", "removed", "stays"} {
		p.plain(name, "1")
	}
	p.seal("sealed", "sealed", "1")
	p.repo.Write("staging/removed.hcl", readFile(t, p.repo.Dir, "secrets/removed.hcl"))
	p.repo.Commit("Add secrets")
	p.run("apply").Want(exitDone)

	p.repo.Git("mv", "secrets/moved.hcl", "secrets/sealed.sops.yaml", "staging")
	p.repo.Git("mv", "secrets/renamed.hcl", "secrets/old.bak")
	p.repo.Git("mv", "secrets/both.hcl", "staging/other.hcl")
	p.repo.Remove("secrets/removed.hcl")
	p.repo.Commit("Tidy up")
	clone := t.TempDir()
	p.repo.Git("clone", "--depth", "1", "file://"+p.repo.Dir, clone)
	p.wantActions(p.keyless.In(clone), "", "--prune")
	p.wantActions(p.jobctl, "removed=prune", "--prune")
	p.run("apply", "--prune").Want(exitDone).Says(`staging/moved\.hcl`, `staging/sealed\.sops\.yaml`, `secrets/old\.bak`, `staging/other\.hcl`)

	p.settings(`manage { policies = ["policies/*"] }`)
	p.repo.Remove("secrets")
	p.repo.Remove("staging")
	p.repo.WriteJob(lab.Job{ID: "web", Count: lab.Zero})
	p.repo.Commit("Leave Variables to another tool")
	p.run("apply", "--prune").Want(exitDone).Omits(`Variable`)
	for _, name := range []string{"moved", "renamed", "both", "sealed", "stays"} {
		p.wantValue(name, "1")
	}
}

func TestAMisspeltNameDeletesNoObject(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.variable("cache", "hunter2-cache")
	e.job("api", "db")
	e.push().Want(exitDone)
	rewrite := func(file, path, namespace string) {
		e.repo.Write("vars/"+file+".nv.hcl", fmt.Sprintf("path = %q\nnamespace = %q\nitems {\n  password = \"x\"\n}\n", path, namespace))
		e.repo.Commit("Edit " + file)
	}

	// Nomad itself stores a Variable in a namespace that it lacks.
	rewrite("cache", "cache", e.name+"-typo")
	e.run("plan").Want(exitError).Says(`vars/cache\.nv\.hcl.* namespace \S+-typo does not exist`)
	e.requests.Reset()
	e.run("apply", "--prune").Want(exitError)
	for _, r := range e.requests.Matching(lab.Writes) {
		if r.Query.Get("namespace") == e.name+"-typo" {
			t.Errorf("it wrote %s", r)
		}
	}
	e.wantValue("cache", "hunter2-cache")

	e.variable("cache", "hunter2-cache")
	e.repo.Git("mv", e.policyFile(), "cluster/policies/"+e.name+"-typo.hcl")
	rewrite("db", "bd", e.name)
	e.run("apply", "--prune").Want(exitBlocked).Says(`a template of \S+/api still reads it`, `jobctl\.hcl still has a policy block`)
	e.wantValue("db", "hunter2-one")
	_, _, err := e.cluster.API.ACLPolicies().Info(e.name, nil)
	lab.Must(t, err)
}

func TestASavedPlanOfAVariableInTheClearSurvivesAMerge(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.SharedWith(t, lab.Options{ACL: true}))
	saved := filepath.Join(p.disk, "plan.json")
	p.plain("flags", "1")
	p.repo.Commit("Add a Variable")
	p.run("apply").Want(exitDone)
	p.plain("flags", "2")
	p.repo.Commit("Change it")
	p.reviewer().Run("plan", "--out", saved).Want(exitDone).Says(`path "flags" \{\s+capabilities = \["list", "read"\]`)

	p.plain("flags", "3")
	p.repo.Commit("Change it after the review")
	p.run("apply", "--plan", saved).Want(exitBlocked).Says("its file is not that of the plan")
	p.plain("flags", "2")
	p.repo.Commit("Merge what was reviewed")
	p.run("apply", "--plan", saved).Want(exitDone)
	p.wantValue("flags", "2")
	p.wantNoValueStored()
}

func TestAPlanDoesNotAdviseDeletingWhatNomadKeeps(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{}))
	p.settings(manageAll)
	p.repo.Write("cluster/namespaces/default.hcl", `name = "default"`)
	p.repo.Write("vars/db.hcl", "path = \"db\"\nitems {\n  password = \"hunter2\"\n}\n")
	p.repo.Commit("All")
	p.run("apply").Want(exitDone).Says(`items\.password +\(hidden\)`)
	p.repo.Remove("cluster")
	p.repo.Commit("Remove the namespace")
	p.run("plan").Want(exitDone).Omits(`namespace default`)
}

func TestObjectsThatWereAppliedWithoutATargetGoOnWithoutOne(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.Storage(t, lab.Latest))
	const manage = `manage { variables = ["secrets/**"] }`
	withTarget := manage + fmt.Sprintf("\ntarget \"prod\" { address = %q }", p.cluster.API.Address())
	direct := lab.Jobctl(t, p.repo.Dir, p.cluster.Env()...)
	p.plain("flags", "1")
	p.settings(withTarget)
	direct.Run("plan").Want(exitError).Says(`no target was chosen`)
	p.settings(manage)
	p.repo.Commit("Add a Variable")
	direct.Run("apply").Want(exitDone)
	p.settings(withTarget)
	direct.Run("plan").Want(exitDone)
}

func TestStatusDoesNotCallAnObjectSyncedThatItCannotRead(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.push().Want(exitDone)
	token := e.cluster.NewToken(t, `namespace "*" {
  policy = "read"
  variables {
    path "jobctl/*" { capabilities = ["list", "read"] }
  }
}`)
	reader := e.jobctl.With("NOMAD_TOKEN=" + token)
	reader.Run("status").Says(`policy +- +unchecked`, `\d unchecked`, `could not check`)
	reader.Run("plan").Omits(`no change in Git`)
}
