package e2e

import (
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

// addSubmodule adds the submodule lib, and returns its own repository.
func addSubmodule(t *testing.T, repo *lab.Repo) *lab.Repo {
	t.Helper()
	lib := lab.NewRepo(t)
	lib.Write("readme", "no jobs here")
	lib.Commit("Begin")
	repo.Git("-c", "protocol.file.allow=always", "submodule", "add", lib.Dir, "lib")
	return lib
}

// withExcludedSubmodule returns a project that has applied the jobs web and old, and the repository of its submodule lib.
func withExcludedSubmodule(t *testing.T) (*project, *lab.Repo) {
	t.Helper()
	p := serverProject(t)
	p.writeIdle("web", "old")
	p.settings(`exclude = ["lib/**"]`)
	lib := addSubmodule(t, p.repo)
	p.push().Want(exitDone)
	return p, lib
}

// eachCheckout gives the flags for the ways in which a run may meet the submodule.
func eachCheckout(p *project) (whole, without, commit, shallow []string) {
	clone := p.repo.Clone()
	depthOne := p.t.TempDir()
	p.repo.Git("clone", "--depth=1", "file://"+p.repo.Origin, depthOne)
	return nil, []string{"-C", clone.Dir}, []string{"--ref", "HEAD"}, []string{"-C", depthOne}
}

func (p *project) prune(flags []string) lab.Result {
	p.t.Helper()
	return p.run(append([]string{"apply", "--prune"}, flags...)...)
}

func TestRepoPruneLeavesAJobThatMovedIntoAnExcludedSubmodule(t *testing.T) {
	t.Parallel()
	p, lib := withExcludedSubmodule(t)
	untouched := p.untouched("old")
	lib.Write("jobs/moved.nomad.hcl", idleSpec("old", ""))
	lib.Commit("Take a job over")
	p.repo.Git("-C", "lib", "pull", "--ff-only")
	p.repo.Remove("old.nomad.hcl")
	p.repo.Commit("Move a job")

	whole, without, commit, shallow := eachCheckout(p)
	p.prune(whole).Want(exitDone).Says(`old.* still runs, though the project excludes lib/jobs/moved.nomad.hcl`)
	for _, flags := range [][]string{without, commit, shallow} {
		p.prune(flags).Want(exitDone).Says(`old.* may have moved into the submodule lib`)
	}
	untouched()
}

func TestAVariableThatMovedIntoASubmoduleIsNotPruned(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.Shared(t, lab.Latest))
	p.plain("moved", "1")
	p.plain("stays", "1")
	p.settings("exclude = [\"lib/**\"]\n" + `manage { variables = ["secrets/*"] }`)
	lib := addSubmodule(t, p.repo)
	p.push().Want(exitDone)
	lib.Write("moved.hcl", readFile(t, p.repo.Dir, "secrets/moved.hcl"))
	lib.Commit("Take a Variable over")
	p.repo.Git("-C", "lib", "pull", "--ff-only")
	p.repo.Remove("secrets/moved.hcl")
	p.repo.Commit("Move a Variable")

	p.run("apply", "--prune").Want(exitDone).Says(`moved to lib/moved\.hcl`)
	p.run("apply", "--prune", "--ref", "HEAD").Want(exitDone).Says(`may have moved into the submodule lib`)
	p.wantValue("moved", "1")
}

func TestRepoPruneBesideAnExcludedSubmodule(t *testing.T) {
	t.Parallel()
	t.Run("that is unchanged", func(t *testing.T) {
		t.Parallel()
		p, _ := withExcludedSubmodule(t)
		p.repo.Remove("old.nomad.hcl")
		p.repo.Commit("Remove a job")
		_, without, _, _ := eachCheckout(p)
		p.prune(without).Want(exitDone)
		p.wantLive("web")
	})
	t.Run("that has changed and is checked out", func(t *testing.T) {
		t.Parallel()
		p, lib := withExcludedSubmodule(t)
		lib.Write("other.nomad.hcl", idleSpec("other", ""))
		lib.Commit("Add another job")
		p.repo.Git("-C", "lib", "pull", "--ff-only")
		p.repo.Remove("old.nomad.hcl")
		p.push("--prune").Want(exitDone)
		p.wantLive("web")
	})
}
