package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestRepoMessyTreeIsPlannedRightTheFirstTime(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	for name, content := range map[string]string{
		"a.nomad":               idleSpec("a", ""),
		"deep/er/b.hcl":         "\ufeff" + strings.ReplaceAll(idleSpec("b", ""), "\n", "\r\n"),
		"c.job":                 idleSpec("c", ""),
		"d.NOMAD.HCL":           idleSpec("d", ""),
		"e.nomad.json":          `{"Job": {"ID": "e", "TaskGroups": [{"Name": "g", "Count": 0, "Tasks": [{"Name": "t", "Driver": "raw_exec"}]}]}}`,
		"agent/server.hcl":      "server {\n  enabled = true\n}\n",
		"acl/read.hcl":          "namespace \"*\" {\n  policy = \"read\"\n}\n",
		"volumes/db.hcl":        "id = \"db\"\ntype = \"csi\"\n",
		"infra/main.tf":         `resource "null_resource" "x" {}`,
		".gitignore":            "scratch/\n",
		"scratch/try.nomad.hcl": "job {{{",
	} {
		p.repo.Write(name, content)
	}
	lab.Must(t, os.Symlink("deep/er/b.hcl", filepath.Join(p.repo.Dir, "link.hcl")))
	p.push().Want(exitDone).Omits(`server\.hcl|read\.hcl|db\.hcl|main\.tf|scratch|warning`)
	p.wantLive("a", "b", "c", "d", "e")
	p.run("plan", "--verbose").Want(exitDone).Says(`skipped agent/server\.hcl`, `skipped volumes/db\.hcl`)

	p.repo.Write("broken.nomad.hcl", "job \"broken\" {\n  grup \"g\" {}\n}\n")
	p.writeIdle("f")
	p.push().Want(exitError).Says(`broken\.nomad\.hcl:2: `, `grup`)
	p.wantLive("a", "b", "c", "d", "e", "f")
}

func TestRepoCheckoutsAsCIMakesThem(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web")
	p.repo.Commit("First")
	p.repo.Write("jobs/api.nomad.hcl", idleSpec("api", ""))
	p.push().Want(exitDone)
	p.repo.Push()
	head := p.repo.Git("rev-parse", "HEAD")

	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	p.repo.Git("clone", "--depth=1", "file://"+p.repo.Origin, at("shallow"))
	p.repo.Git("worktree", "add", "--detach", at("linked"))
	p.repo.Git("clone", "--sparse", p.repo.Origin, at("sparse"))
	for _, flags := range [][]string{
		{"-C", at("shallow")}, {"-C", at("linked")}, {"-C", at("sparse"), "--job", "web"},
		{"--ref", "main"}, {"--repo", p.repo.Origin, "--ref", "main"},
	} {
		p.wantNothingToDo(flags...)
		if got := p.frame(append([]string{"plan"}, flags...)...).Commit; got != head {
			t.Errorf("%v plans commit %q, want %s", flags, got, head)
		}
	}

	// A subfolder narrows the project above it.
	var f frame
	p.jobctl.In(filepath.Join(p.repo.Dir, "jobs")).Run("plan", "--output", "json").Want(exitDone).JSON(&f)
	if f.Project != p.name() || len(f.Jobs) != 1 || f.Jobs[0].ID != "api" || f.Jobs[0].Action != "none" {
		t.Errorf("in a subfolder the plan is %+v", f)
	}
}

func TestRepoTargetsAndVariables(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	prod := projectOn(t, p.cluster.NewNamespace(t))
	p.settings(fmt.Sprintf(`
target "prod" {
  address   = %q
  namespace = %q
  var_files = ["prod.vars.hcl"]
  vars      = { c = "target", d = "target", e = "target", f = "target", g = "target" }
}
target "staging" {}`, p.cluster.Addr+"/", prod.cluster.Namespace))
	p.repo.Write("web.nomad.hcl", `variables {
  a = "default"
  b = "default"
  c = "default"
  d = "default"
  e = "default"
  f = "default"
  g = "default"
  h = "default"
}
`+idleSpec("web", `env { ALL = join(" ", [var.a, var.b, var.c, var.d, var.e, var.f, var.g, var.h]) }`))
	p.repo.Write("prod.vars.hcl", `h = "target-file"`)
	p.repo.Write("web.vars.hcl", "d = \"job\"\ne = \"job\"\nf = \"job\"\ng = \"job\"\n")
	p.repo.Write("web.prod.vars.hcl", "e = \"job-prod\"\nf = \"job-prod\"\ng = \"job-prod\"\n")
	p.writeIdle("plain")
	extra := filepath.Join(t.TempDir(), "extra.hcl")
	lab.Must(t, os.WriteFile(extra, []byte("f = \"file\"\ng = \"file\"\n"), 0o600))
	p.jobctl = p.jobctl.With("NOMAD_VAR_b=env", "NOMAD_VAR_c=env")

	p.push("-target", "prod", "-var-file", extra, "-var", "g=flag").Want(exitDone)
	prod.wantEnv("web", "ALL", "default env target job job-prod file flag target-file")
	p.wantLive()

	p.jobctl.With("JOBCTL_TARGET=staging").Run("apply", "--prune").Want(exitDone)
	p.wantEnv("web", "ALL", "default env env job job job job default")
	prod.wantLive("plain", "web")

	p.run("apply", "--target", "staging", "--var", "nobody=hunter2").Want(exitError).Says(`nobody`).Omits(`hunter2`)
	p.run("plan", "--target", "prd").Want(exitError).Says(`prod`)
	p.settings(`rollout "web" { depend_on = ["plain"] }`)
	p.run("plan").Want(exitError).Says(`jobctl\.hcl:2`, `depends_on`)
}

func TestRepoTargetAddressIsOnlyACheck(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	named := p.cluster.Proxy(t)
	configured := p.proxy()
	p.settings(fmt.Sprintf(`target "prod" { address = %q }`, named.Addr))
	p.writeIdle("web")
	for _, command := range []string{"plan", "apply", "status", "import", "force web", "abort web", "history web"} {
		p.run(append(strings.Fields(command), "--target", "prod")...).Want(exitError).Says(named.Addr, configured.Addr, `NOMAD_ADDR`)
	}
	if n := len(named.Requests()) + len(configured.Requests()); n > 0 {
		t.Errorf("%d requests went out", n)
	}
	p.run("apply", "--target", "prod", "-address", named.Addr).Want(exitDone)
}

func TestRepoFieldTooNewForTheServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Oldest)
	p.repo.Write("web.nomad.hcl", idleSpec("web", `action "hello" { command = "/bin/echo" }`))
	p.repo.Commit("Add an action")
	p.run("plan").Says(`action.*needs Nomad 1\.7`)
	// The server drops the field, which must not become a change for ever.
	if p.run("apply").Says(`needs Nomad 1\.7`).Code == exitDone {
		p.wantNothingToDo()
	} else {
		p.wantLive()
	}
}

func TestAnUnknownRegionIsAnErrorOfItsJobAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.repo.Write("far.nomad.hcl", strings.Replace(idleSpec("far", ""), "{", "{\nregion = \"mars\"", 1))
	p.repo.Write("near.nomad.hcl", idleSpec("near", ""))
	p.run("apply").Want(exitError).Says(`far\.nomad\.hcl.*no such region`)
	p.wantLive("near")
}
