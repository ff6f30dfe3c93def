package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestAFileThatGitIgnoresRemovesNoJob(t *testing.T) {
	t.Parallel()
	prod := serverProject(t)
	staging := prod.cluster.NewNamespace(t)
	prod.repo.Write(".gitignore", "*.vars.hcl\n")
	prod.repo.Write("web.nomad.hcl", strings.Replace(specWith("web", "namespace = var.env"), `default = ""`, fmt.Sprintf("default = %q", staging.Namespace), 1))
	prod.repo.Commit("Add web")
	prod.repo.Write("web.vars.hcl", fmt.Sprintf("env = %q", prod.cluster.Namespace))
	prod.run("apply", "--prune").Want(exitDone)
	untouched := prod.untouched("web")

	prod.depthOne().Run("apply", "--prune").Want(exitDone).Says("is not pruned")
	prod.repo.Write("web.vars.hcl", fmt.Sprintf("env = %q", staging.Namespace))
	prod.run("apply", "--prune").Want(exitDone).Says("files that Git ignores")
	untouched()
}

func TestDroppingTheLastUseOfAVariablePrunesOnlyForItsValue(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	prod, staging := projectOn(t, p.cluster.NewNamespace(t)), projectOn(t, p.cluster.NewNamespace(t))
	p.writeIdle("other")
	p.repo.Write("web.nomad.hcl", specWith("web", "namespace = var.env"))
	p.repo.Commit("Add web")
	for _, to := range []*project{prod, staging} {
		p.run("apply", "--var", "env="+to.cluster.Namespace).Want(exitDone)
	}
	p.repo.Git("rm", "web.nomad.hcl")
	p.repo.Commit("Remove web")

	p.run("apply", "--prune").Want(exitDone).Says("NOMAD_VAR_env")
	staging.wantLive("web")
	p.jobctl.With("NOMAD_VAR_env="+staging.cluster.Namespace).Run("apply", "--prune").Want(exitDone)
	staging.wantLive()
	prod.wantLive("web")
}

func TestTwoSyncsWithOtherVariablesSettleAndAlert(t *testing.T) {
	t.Parallel()
	p, chat := serverProject(t), newChat(t)
	p.repo.Write("web.nomad.hcl", specWith("web", ""))
	p.repo.Commit("Add web")
	p.repo.Push()
	for _, tag := range []string{"tag=1", "tag=2"} {
		p.startSync("--var", tag, "--notify-url", chat.url)
	}
	lab.Eventually(t, "one of them alerts", func() bool {
		chat.mu.Lock()
		defer chat.mu.Unlock()
		return slices.Contains(chat.told, "failed web")
	})
	// Each has a first try and two more, and one more if its status lagged.
	if version := p.version("web"); version >= 8 {
		t.Errorf("the job is at version %d", version)
	}
}

func TestARunningSyncLogsItsDoubtsAboutPruning(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web")
	p.writeIdle("old")
	d := p.sync("--prune")
	d.waitSynced("web", "old")

	p.settings(`exclude = ["attic"]`)
	p.repo.Remove("old.nomad.hcl")
	p.repo.Write("attic/retired.nomad.hcl", idleSpec("old", ""))
	d.push()
	d.WaitFor(`WARN.*old.* is not pruned: .*attic/retired\.nomad\.hcl`)
	p.wantLive("old", "web")
}
