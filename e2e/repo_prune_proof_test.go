package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
)

// specWith returns an idle jobspec with the variables env and tag, and one more attribute.
func specWith(id, attribute string) string {
	job := strings.Replace(idleSpec(id, "env { TAG = var.tag }"), "{", "{\n  "+attribute, 1)
	return "variable \"env\" { default = \"\" }\nvariable \"tag\" { default = \"0\" }\n" + job
}

// depthOne returns a jobctl that runs in a fresh depth-1 clone of the current branch.
func (p *project) depthOne() lab.Runner {
	dir := filepath.Join(p.t.TempDir(), "clone")
	p.repo.Git("clone", "--depth=1", "--template=", "file://"+p.repo.Dir, dir)
	return p.jobctl.In(dir)
}

func TestStagingNeverPrunesProduction(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		attribute string
		choose    func(namespace string) []string
	}{
		"by a variable":    {"namespace = var.env", func(namespace string) []string { return []string{"--var", "env=" + namespace} }},
		"by the namespace": {"", func(namespace string) []string { return []string{"--namespace", namespace} }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			prod := serverProject(t)
			staging := projectOn(t, prod.cluster.NewNamespace(t))
			deploy := func(to *project, tag string) lab.Result {
				args := append([]string{"apply", "--prune", "--var", "tag=" + tag}, tc.choose(to.cluster.Namespace)...)
				return prod.depthOne().Run(args...).Want(exitDone)
			}
			prod.repo.Write("web.nomad.hcl", specWith("web", tc.attribute))
			prod.repo.Commit("Add web")
			deploy(prod, "1")
			untouched := prod.untouched("web")
			deploy(staging, "2").Omits(`prune`)
			prod.repo.Git("mv", "web.nomad.hcl", "moved.nomad.hcl")
			prod.repo.Commit("Move web")
			deploy(staging, "3").Omits(`prune`)

			prod.repo.Write("moved.nomad.hcl", specWith("shop", tc.attribute))
			prod.repo.Commit("Rename web")
			deploy(staging, "4").Says(`is not pruned: it was applied`)
			staging.wantLive("shop")
			untouched()
			deploy(prod, "5")
			prod.wantLive("shop")
		})
	}
}

func TestABranchNeverPrunesAJobThatItsHistoryNeverHad(t *testing.T) {
	t.Parallel()
	p, fork := withLaterJob(t)
	p.repo.Git("checkout", "-b", "feature", fork)
	for range 2 {
		p.repo.Commit("Try something")
		p.depthOne().Run("apply", "--prune").Want(exitDone).Says(`later.*is not pruned`)
	}
	p.run("apply", "--prune").Want(exitDone).Says(`later.*not in the history`)
	p.wantLive("later", "web")

	p.repo.Git("checkout", "main")
	for _, jobctl := range []lab.Runner{p.jobctl, p.depthOne()} {
		jobctl.Run("apply").Want(exitBlocked).Says(`another branch \("feature"\)`, `diverged`, `--allow-older`).Omits(`pull`)
	}
	p.run("apply", "--allow-older").Want(exitDone)
}

func TestAShallowCloneOfTheParentIsOlderWhateverItsTime(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web")
	p.repo.Commit("Add web")
	parent := p.depthOne()
	p.writeIdle("later")
	p.repo.Write("web.nomad.hcl", idleSpec("web", `env { NEW = "yes" }`))
	p.repo.Git("add", "--all")
	p.repo.Write(".git/commit", "tree "+p.repo.Git("write-tree")+"\nparent "+p.repo.Git("rev-parse", "HEAD")+
		"\nauthor a <a@example.com> 1000000000 +0000\ncommitter a <a@example.com> 1000000000 +0000\n\nWith a slow clock\n")
	p.repo.Git("reset", "--hard", p.repo.Git("hash-object", "-w", "-t", "commit", ".git/commit"))
	p.run("apply").Want(exitDone)

	parent.Run("apply", "--prune").Want(exitBlocked).Says(`is older; pull`)
	p.wantLive("later", "web")
	p.wantEnv("web", "NEW", "yes")
}

func TestARecordWithoutANoteIsPrunedOnceTheCloneHasItsCommit(t *testing.T) {
	t.Parallel()
	p := withOldJob(t)
	page, _, err := p.cluster.API.Variables().Read("jobctl/records", nil)
	lab.Must(t, err)
	delete(page.Items, "notes:old")
	_, _, err = p.cluster.API.Variables().CheckedUpdate(page, nil)
	lab.Must(t, err)
	p.repo.Remove("old.nomad.hcl")
	p.repo.Commit("Remove a job")
	p.repo.Commit("Change something else")

	p.depthOne().Run("plan", "--prune").Want(exitDone).Says(`old.*is not pruned.*git fetch --unshallow`).Omits(`prune \S*old`)
	p.run("apply", "--prune").Want(exitDone)
	p.wantLive("web")
}

func TestOpenGivesAGoProgramTheGuards(t *testing.T) {
	t.Parallel()
	p := withOldJob(t)
	p.settings(`target "prod" { address = "https://prod.example" }`)
	p.repo.Remove("old.nomad.hcl")
	options := diff.OpenOptions{Dir: p.repo.Dir, Namespace: p.cluster.Namespace}
	source, err := diff.Open(t.Context(), p.cluster.API, options)
	lab.Must(t, err)
	defer source.Close()
	plan, err := diff.NewPlanner(p.cluster.API).Plan(t.Context(), source, diff.Options{Prune: true})
	lab.Must(t, err)
	if len(plan.Errors) != 1 || !strings.Contains(plan.Errors[0].Message, "dirty") {
		t.Errorf("a dirty checkout gave %+v", plan.Errors)
	}
	options.Target = "prod"
	if _, err := diff.Open(t.Context(), p.cluster.API, options); err == nil || !strings.Contains(err.Error(), "prod.example") {
		t.Errorf("another cluster's target gave %v", err)
	}
}

func TestSyncStartedOnBrokenSettingsHealsFromTheLastCommitThatLoads(t *testing.T) {
	t.Parallel()
	p := withOldJob(t)
	p.edit("web", func(job *api.Job) { job.Stop = new(true) })
	p.repo.Write("jobctl.hcl", "project = ")
	p.repo.Remove("old.nomad.hcl")
	p.repo.Commit("Break the settings")
	p.repo.Push()
	d := p.startSync("--prune")
	d.WaitFor(`does not load.*jobctl.hcl`)
	lab.Eventually(t, "web runs again", func() bool { return !*p.cluster.Job(t, "web").Stop })
	d.stop()
	p.wantLive("old", "web")
}
