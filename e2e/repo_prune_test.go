package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// withOldJob returns a project that has applied the jobs web and old.
func withOldJob(t *testing.T) *project {
	t.Helper()
	p := serverProject(t)
	p.writeIdle("web", "old")
	p.push().Want(exitDone)
	return p
}

// withLaterJob returns a project that has applied the jobs web and later, and the commit that had only web.
func withLaterJob(t *testing.T) (p *project, earlier string) {
	t.Helper()
	p = serverProject(t)
	p.writeIdle("web")
	earlier = p.repo.Commit("Add web")
	p.writeIdle("later")
	p.push().Want(exitDone)
	return p, earlier
}

func TestRepoPruneOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	p := withOldJob(t)
	p.repo.Remove("old.nomad.hcl")
	p.push().Want(exitDone).Says(`--prune`)
	p.run("plan", "--detailed-exitcode").Want(exitChanges).Says(`prune \S*old`)
	p.wantSync("old", "removed")
	p.wantLive("old", "web")

	p.run("apply", "--prune").Want(exitDone).Says(`old +pruned`)
	p.wantLive("web")
	if p.cluster.Job(t, "old") == nil {
		t.Error("the job was purged without --purge")
	}
	p.wantNothingToDo()

	p.writeIdle("old")
	p.push().Want(exitDone)
	p.wantLive("old", "web")

	p.repo.Remove("old.nomad.hcl")
	p.push("--prune", "--purge").Want(exitDone)
	if p.cluster.Job(t, "old") != nil {
		t.Error("--purge left the job")
	}
	p.wantNothingToDo()
}

func TestRepoPruneLeavesAJobThatHasNotLeftGit(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*project){
		"moved":     func(p *project) { p.repo.Remove("old.nomad.hcl"); p.repo.Write("sub/new.nomad", idleSpec("old", "")) },
		"emptied":   func(p *project) { p.repo.Write("old.nomad.hcl", "") },
		"commented": func(p *project) { p.repo.Write("old.nomad.hcl", "/*\n"+idleSpec("old", "")+"*/\n") },
		"excluded":  func(p *project) { p.settings(`exclude = ["old*"]`) },
		"ignored":   func(p *project) { p.repo.Write(".gitignore", "old*\n"); p.repo.Git("rm", "--cached", "old.nomad.hcl") },
		"protected": func(p *project) { p.repo.Remove("old.nomad.hcl"); p.settings(`rollout "ol*" { prune = false }`) },
		"moved, then excluded": func(p *project) {
			p.repo.Git("mv", "old.nomad.hcl", "moved.nomad.hcl")
			p.push().Want(exitDone)
			p.settings(`exclude = ["moved*"]`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := withOldJob(t)
			untouched := p.untouched("old")
			change(p)
			p.push("--prune", "--purge").Omits(`pruned|prune \S*old`)
			untouched()
		})
	}
}

func TestRepoPruneAJobWhoseFileDefinesAnother(t *testing.T) {
	t.Parallel()
	p := withOldJob(t)
	p.repo.Write("old.nomad.hcl", idleSpec("new", ""))
	p.push("--prune").Want(exitDone)
	p.wantLive("new", "web")
}

func TestRepoPruneRefusals(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		// arrange runs after old's removal is committed, and returns more flags.
		arrange func(*project) []string
		says    string
	}{
		"a broken file": {func(p *project) []string {
			p.repo.Write("bad.nomad.hcl", `job "bad" {`)
			p.repo.Commit("Break a file")
			return nil
		}, `(?i)prun.*(load|error)`},
		"no jobs": {func(p *project) []string {
			p.repo.Remove("web.nomad.hcl")
			p.repo.Commit("Remove everything")
			return nil
		}, `(?i)no jobs`},
		"a dirty checkout": {func(p *project) []string {
			p.repo.Remove("web.nomad.hcl")
			p.writeIdle("other")
			return nil
		}, `dirty`},
		"a sparse checkout": {func(p *project) []string {
			p.repo.Write("sub/readme", "left out")
			p.repo.Commit("Add a folder")
			p.repo.Git("sparse-checkout", "set", "elsewhere")
			return nil
		}, `sparse`},
		"a sparse submodule": {func(p *project) []string {
			p.repo.Git("-c", "protocol.file.allow=always", "submodule", "add", p.repo.Dir, "lib")
			p.repo.Commit("Add a submodule")
			p.repo.Git("-C", "lib", "sparse-checkout", "set", "--no-cone", "/elsewhere")
			return nil
		}, `"lib" is a submodule whose checkout is sparse`},
		"a symlink that is a plain file": {func(p *project) []string {
			lab.Must(p.t, os.Symlink("shared", filepath.Join(p.repo.Dir, "linked")))
			p.repo.Write("shared/readme", "behind a link")
			p.repo.Commit("Link a folder")
			clone := p.t.TempDir()
			p.repo.Git("clone", "-c", "core.symlinks=false", p.repo.Dir, clone)
			return []string{"-C", clone}
		}, `"linked" is a symlink that is checked out as a plain file`},
		"too many": {func(p *project) []string {
			p.repo.Remove("web.nomad.hcl")
			p.writeIdle("other")
			p.repo.Commit("Remove two")
			return []string{"--max-prune", "1"}
		}, `--max-prune`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := withOldJob(t)
			old, web := p.untouched("old"), p.untouched("web")
			p.repo.Remove("old.nomad.hcl")
			p.repo.Commit("Remove a job")
			p.run(append([]string{"apply", "--prune"}, tc.arrange(p)...)...).Want(exitError).Says(tc.says)
			old()
			web()
		})
	}
}

func TestRepoPruneNeedsAProjectName(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.repo.Remove("jobctl.hcl")
	p.repo.Git("remote", "remove", "origin")
	p.writeIdle("web", "old")
	p.push().Want(exitDone)
	p.repo.Remove("old.nomad.hcl")
	p.push("--prune").Want(exitError).Says(`(?i)project.*name|name.*project`)
	p.wantLive("old", "web")
}

func TestRepoPruneStopsAtTenJobs(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web")
	for i := range 11 {
		p.repo.Write(fmt.Sprintf("old/%d.nomad", i), idleSpec(fmt.Sprint("old", i), ""))
	}
	p.push().Want(exitDone)
	p.repo.Remove("old")
	p.push("--prune").Want(exitError).Says(`11`, `--max-prune`).Omits(`pruned +\d`)
	p.run("apply", "--prune", "--max-prune", "11").Want(exitDone).Says(`11 pruned`)
	p.wantLive("web")
}

func TestRepoNarrowedOrOlderRunPrunesNothing(t *testing.T) {
	t.Parallel()
	p, first := withLaterJob(t)
	p.run("apply", "--prune", "--ref", first).Want(exitBlocked)
	p.wantLive("later", "web")

	p.repo.Remove("later.nomad.hcl")
	p.push("--prune", "--job", "*")
	p.run("apply", "--prune", "web.nomad.hcl")
	p.wantLive("later", "web")
}

func TestRepoPruneComesAfterEverythingElseSucceeded(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.writeIdle("old")
	p.push().Want(exitDone)
	p.repo.Remove("old.nomad.hcl")
	p.repo.WriteJob(lab.Job{ID: "migrate", Type: api.JobTypeBatch, Crash: true})
	p.push("--prune").Want(exitFailed)
	p.wantLive("migrate", "old")
}

func TestRepoPruneLeavesWhatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	p := withOldJob(t)
	p.cluster.Register(t, lab.Job{ID: "by-hand", Count: lab.Zero})
	other := projectOn(t, p.cluster)
	other.repo.Write("jobctl.hcl", fmt.Sprintf(`project = "other-%s"`, p.cluster.Namespace))
	other.writeIdle("theirs")
	other.push("--prune").Want(exitDone)
	p.repo.WriteJob(lab.Job{ID: "report", Type: api.JobTypeBatch, Parameterized: true})
	p.push().Want(exitDone)
	child, _, err := p.cluster.API.Jobs().Dispatch("report", nil, nil, "", nil)
	lab.Must(t, err)

	p.repo.Remove("old.nomad.hcl")
	p.repo.Remove("report.nomad.hcl")
	p.push("--prune").Want(exitDone)
	p.wantLive("by-hand", "theirs", "web", child.DispatchedJobID)

	// A job changes hands only with --adopt, and its first owner then leaves it alone.
	other.writeIdle("web")
	other.push().Want(exitError).Says(p.name(), `--adopt`)
	untouched := p.untouched("web")
	other.run("apply", "--adopt").Want(exitDone)
	p.repo.Remove("web.nomad.hcl")
	p.writeIdle("mine")
	p.push("--prune").Want(exitDone)
	untouched()
}

func TestRepoPruneLooksInNamespacesThatGitForgot(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	far := projectOn(t, p.cluster.NewNamespace(t))
	p.writeIdle("web")
	file := "far/web.nomad.hcl"
	p.repo.Write(file, strings.Replace(idleSpec("web", ""), "{", fmt.Sprintf("{\n  namespace = %q", far.cluster.Namespace), 1))
	p.push().Want(exitDone)
	far.wantLive("web")
	p.repo.Remove(file)
	p.push("--prune").Want(exitDone)
	far.wantLive()
	p.wantLive("web")
}
