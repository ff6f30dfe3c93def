package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

// idleJob has no allocations, and takes its version from a variable.
func idleJob(id string) string {
	return fmt.Sprintf(`variable "v" { default = "v1" }
job %q {
  group "g" {
    count = 0
    task "t" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      env { VERSION = var.v }
    }
  }
}
`, id)
}

func TestATargetsClusterRefusesARunWithoutTheTarget(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	prod := fmt.Sprintf("target \"prod\" {\n address = %q\n}", p.cluster.Addr)
	p.settings(prod)
	p.repo.Write("web.nomad.hcl", idleJob("web"))
	p.repo.Commit("web")
	for _, args := range [][]string{{"plan"}, {"apply"}, {"sync", "--once", "--ref", "HEAD"}, {"force", "web"}} {
		p.run(args...).Want(exitError).Says(`add --target prod`)
	}
	if p.cluster.Job(t, "web") != nil {
		t.Fatal("the job was submitted")
	}

	p.settings("")
	p.run("apply").Want(exitDone)
	p.settings(prod)
	p.run("apply").Want(exitDone).Omits("--target")
}

func TestASuggestedCommandWorksAsPasted(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.settings(`target "prod" {}`)
	p.repo.Write("api.nomad.hcl", idleJob("api"))
	p.repo.Commit("api")
	// Nothing but the flags leads to the project and the cluster.
	elsewhere := p.jobctl.In(t.TempDir()).With(fmt.Sprintf("NOMAD_ADDR=http://127.0.0.1:%d", lab.FreePort(t)))
	flags := []string{"-C", p.repo.Dir, "--target", "prod", "--address", p.cluster.Addr, "--var"}
	run := func(v string, args ...string) lab.Result {
		return elsewhere.Run(append(append(args, flags...), "v="+v)...).Want(exitDone)
	}
	run("v1", "apply")
	run("v2", "apply")
	result := run("v2", "rollback", "api", "--to", "0")
	wantRegistered(p, "api", "v1")
	hint := regexp.MustCompile("`jobctl (force [^`]*)`").FindStringSubmatch(result.Output)
	if hint == nil {
		t.Fatalf("no command was suggested:\n%s", result.Output)
	}
	elsewhere.Run(strings.Fields(hint[1])...).Want(exitDone)
	wantRegistered(p, "api", "v2")
}

func TestTargetsShareAClusterAndNeverPruneWhatTheyExclude(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	staging := p.cluster.NewNamespace(t)
	settings := func(prod string) {
		p.settings(fmt.Sprintf("target \"staging\" {\n namespace = %q\n}\ntarget \"prod\" {\n%s\n}", staging.Namespace, prod))
		p.repo.Commit("settings")
	}
	for _, file := range []string{"web", "debug", "moved", "twin"} {
		p.repo.Write(file+".nomad.hcl", idleJob(file))
	}
	p.repo.Write("staging/twin.nomad.hcl", idleJob("twin"))
	p.settings(`target "prod" { exclude = ["staging"] }`)
	p.repo.Commit("jobs")
	p.run("apply", "--target", "prod").Want(exitDone)

	p.repo.Remove("twin.nomad.hcl")
	p.repo.Git("mv", "moved.nomad.hcl", "staging/")
	settings(`exclude = ["staging", "debug.*"]`)
	p.run("plan", "--target", "prod").Want(exitDone).
		Says(`debug.* still runs, though target "prod" excludes debug.nomad.hcl`, `moved.* still runs`)
	p.run("apply", "--target", "prod", "--prune").Want(exitDone)
	p.run("apply", "--target", "staging", "--prune").Want(exitDone)
	for id, stopped := range map[string]bool{"web": false, "debug": false, "moved": false, "twin": true} {
		if got := *p.cluster.Job(t, id).Stop; got != stopped || *staging.Job(t, id).Stop {
			t.Errorf("job %q: stopped in prod is %v, want %v; and staging has to run it", id, got, stopped)
		}
	}

	p.settings("include = [\"web.*\"]\ntarget \"prod\" {}")
	p.run("plan", "--target", "prod").Want(exitDone).Says(`debug.* still runs`)
}

func TestAnAlertNamesItsTarget(t *testing.T) {
	t.Parallel()
	type notice struct{ Text, Target string }
	notices := make(chan notice, 10)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n notice
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			t.Error(err)
		}
		notices <- n
	}))
	defer chat.Close()
	p := newProject(t, lab.Latest)
	p.settings(`target "prod" {}`)
	p.repo.Write("web.nomad.hcl", `job "web" {`)
	p.repo.Commit("broken")
	p.run("sync", "--once", "--ref", "HEAD", "--target", "prod", "--notify-url", chat.URL).Want(exitError)
	if len(notices) == 0 {
		t.Fatal("no alert was sent")
	}
	if n := <-notices; n.Target != "prod" || !strings.Contains(n.Text, "target `prod`") {
		t.Errorf("got %+v, want the target in both", n)
	}
}

func TestARefThatIsATagAndABranchWarns(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.repo.Write("old.nomad.hcl", idleJob("old"))
	p.repo.Commit("old")
	p.repo.Git("tag", "prod")
	p.repo.Write("newer.nomad.hcl", idleJob("newer"))
	p.repo.Commit("newer")
	p.repo.Git("branch", "prod")
	p.run("plan", "--ref", "prod").Want(exitDone).Says("warning: .*refs/tags/prod.*refs/heads/prod").Omits("newer")
}

func TestAFileMovedOutOfIncludeIsNotPruned(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--target", "prod"}} {
		p := newProject(t, lab.Latest)
		p.settings("include = [\"services\", \"keep.*\"]\ntarget \"prod\" {}")
		for file, id := range map[string]string{"keep": "keep", "services/web": "web", "services/old": "old", "notes/old": "old"} {
			p.repo.Write(file+".nomad.hcl", idleJob(id))
		}
		p.repo.Commit("jobs")
		prune := append([]string{"apply", "--prune"}, flags...)
		p.run(prune...).Want(exitDone)

		p.repo.Git("rm", "services/old.nomad.hcl")
		p.repo.Git("mv", "services", "service")
		p.repo.Commit("rename the folder")
		p.run(prune...).Want(exitDone).Says(`web.* still runs, though .* excludes service/web.nomad.hcl`)
		if *p.cluster.Job(t, "web").Stop || !*p.cluster.Job(t, "old").Stop {
			t.Errorf("with %v, only the job whose file was deleted has to stop", flags)
		}
	}
}

func TestAJobThatBecomesAHiddenInstanceIsNotPruned(t *testing.T) {
	t.Parallel()
	for instance, wantStopped := range map[string]bool{"instances/web": false, "instances/shop": false, "staging/shop": true} {
		p := newProject(t, lab.Latest)
		p.settings("include = [\"prod\", \"staging\"]\ntarget \"prod\" { exclude = [\"staging\"] }\ntarget \"staging\" {}")
		for file, id := range map[string]string{"prod/keep": "keep", "prod/web": "web", "templates/service": "service"} {
			p.repo.Write(file+".nomad.hcl", idleJob(id))
		}
		p.repo.Commit("jobs")
		p.run("apply", "--target", "prod").Want(exitDone)

		p.repo.Git("rm", "prod/web.nomad.hcl")
		p.repo.Write(instance+".instance.hcl", `source = "../templates/service.nomad.hcl"`)
		p.repo.Commit("use the template")
		pruning := p.run("apply", "--prune", "--target", "prod").Want(exitDone)
		if stopped := *p.cluster.Job(t, "web").Stop; stopped != wantStopped {
			t.Errorf("with %s, stopped is %v", instance, stopped)
		}
		if !wantStopped {
			pruning.Says("web.* still runs, though .* excludes " + instance)
		}
	}
}
