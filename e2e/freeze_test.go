package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestFreezeHoldsSpecsDriftAndPruning(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web", "hotfixed", "gone")
	p.push().Want(exitDone)
	p.run("freeze", "--reason", "checkout is down").Want(exitDone).Says(`all jobs are frozen by \S+@.* \(checkout is down\) until .jobctl unfreeze`)
	p.run("apply").Want(exitDone)
	p.firstRelease().Run("plan", "--detailed-exitcode").Want(exitDone)

	p.edit("hotfixed", func(j *api.Job) { j.TaskGroups[0].Tasks[0].Env = map[string]string{"FIX": "1"} })
	p.run("apply").Want(exitDone).Says(`hotfixed.*drifted`, `checkout is down`)
	p.run("status").Want(exitDone).Says(`freeze: all jobs are frozen`)

	untouched := p.untouched("web")
	p.repo.Write("web.nomad.hcl", idleSpec("web", `env { V = "2" }`))
	p.writeIdle("new")
	p.repo.Remove("gone.nomad.hcl")
	p.push("--prune").Want(exitBlocked).Says(`hold \S*web`, `hold \S*new`, `hold \S*gone`, `--ignore-freeze`)
	p.run("apply", "--job", "new").Want(exitBlocked)
	p.run("force", "new").Want(exitBlocked).Says(`frozen`)
	untouched()
	p.wantLive("gone", "hotfixed", "web")

	p.run("apply", "--job", "web", "--ignore-freeze").Want(exitDone)
	p.wantEnv("web", "V", "2")
	p.wantEnv("hotfixed", "FIX", "1")

	p.run("unfreeze").Want(exitDone).Says(`Unfroze`).Omits(`are frozen`)
	p.run("unfreeze").Want(exitDone).Says(`no freeze`)
	saved := t.TempDir() + "/saved.plan"
	p.run("plan", "--prune", "--out", saved).Want(exitDone)
	p.run("freeze", "--job", "n*").Want(exitDone)
	p.run("apply", "--plan", saved).Want(exitBlocked).Says(`new".*frozen`).Omits(`gone"`)
	p.run("unfreeze", "--job", "x*").Want(exitError)
	p.run("apply", "--plan", saved, "--ignore-freeze").Want(exitDone)
	p.wantLive("hotfixed", "new", "web")
	p.wantEnv("hotfixed", "FIX", "")
}

func TestFreezeBlockOfATargetHoldsItsJobsAndTheirObjects(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.settings(`manage { variables = ["vars/*"] }
target "dev" {}
target "prod" {
  freeze "sale" {
    cron     = "0 0 * * *"
    duration = "24h"
    jobs     = ["shop-*"]
  }
}`)
	p.writeIdle("shop-api", "blog")
	for _, id := range []string{"shop-api", "blog"} {
		p.repo.Write("vars/"+id+".nv.hcl", fmt.Sprintf("path = \"nomad/jobs/%s\"\nitems { level = \"info\" }\n", id))
	}
	wantVariables := func(want int) {
		t.Helper()
		found, _, err := p.cluster.API.Variables().PrefixList("nomad/jobs", nil)
		if err != nil || len(found) != want {
			t.Fatalf("there are %d Variables, want %d (%v)", len(found), want, err)
		}
	}
	p.push("--target", "prod").Want(exitBlocked).Says(`jobs that match shop-\* are frozen by freeze "sale"`)
	p.wantLive("blog")
	wantVariables(1)
	p.run("apply", "--target", "dev", "--adopt").Want(exitDone)
	p.wantLive("blog", "shop-api")
	wantVariables(2)
}

func TestFreezeStopsAJobAtTheGateAndLetsTheRolloutFinish(t *testing.T) {
	t.Parallel()
	p, tasks := withNextCanary(t, lab.Latest)
	p.run("apply").Want(exitDone)
	p.repo.CommitJob(gateV3)
	apply := p.start("apply")
	apply.WaitFor(saysWaiting)

	p.run("freeze").Want(exitDone)
	apply.Wait().Want(exitBlocked).Says(`frozen`)
	p.run("promote", "web").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v2": 1})
	p.run("apply").Want(exitBlocked)
	wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1})
}

func TestSyncHealsInAFreezeAndAppliesWhenItEnds(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks, web := p.watch("web"), lab.Job{ID: "web"}
	p.repo.WriteJob(web)
	d := p.sync()
	d.waitSynced("web")

	p.run("freeze").Want(exitDone)
	d.push(web.At("v2"))
	d.waitIdle("web", `healthy changed blocked`)
	first := p.cluster.Allocs(t, "web")[0]
	lab.Must(t, p.cluster.API.Allocations().Signal(&api.Allocation{ID: first.ID}, nil, lab.MainTask, "SIGKILL"))
	lab.Eventually(t, "v1 is started again", func() bool { return tasks.Started()["v1"] == 2 })
	d.waitIdle("web", `healthy changed blocked`)

	d.push(web.At("v3"))
	p.run("unfreeze").Want(exitDone)
	d.waitSynced("web")
	wantStarted(t, tasks, lab.Counts{"v1": 2, "v3": 1})
}

func TestSyncActsWhenAFreezeOrASuspensionRunsOut(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("shop-a", "shop-b", "blog", "wiki")
	p.push().Want(exitDone)
	p.run("suspend", "--job", "nothing-*").Want(exitError).Says(`matches no job`)
	p.run("suspend", "--job", "shop-*").Want(exitDone).Says(`shop-a`, `shop-b`).Omits(`blog`)
	p.run("suspend", "shop-a", "--for", "1h").Want(exitDone)
	p.firstRelease().Run("status", "shop-a").Says(`suspended`)

	ends := time.Now().Add(5 * time.Second).UTC()
	p.run("suspend", "shop-a", "--for", "5s").Want(exitDone)
	p.run("freeze", "--job", "blog", "--for", "5s").Want(exitDone)
	p.settings(fmt.Sprintf("freeze \"short\" {\ncron = %q\nduration = \"1h\"\njobs = [\"wiki\"]\n}", ends.Add(-time.Hour).Format("5 4 15 2 1 * 2006")))
	for _, id := range []string{"shop-a", "shop-b", "blog", "wiki"} {
		p.repo.Write(id+".nomad.hcl", idleSpec(id, `env { V = "2" }`))
	}
	d := p.sync()
	d.waitSynced("shop-a", "blog", "wiki")
	for _, id := range []string{"shop-a", "blog", "wiki"} {
		if submitted := time.Unix(0, *p.cluster.Job(t, id).SubmitTime); submitted.Before(ends.Truncate(time.Second)) {
			t.Errorf("%s was submitted at %s, before %s", id, submitted, ends)
		}
	}
	p.wantEnv("shop-b", "V", "")
	p.run("unsuspend", "--job", "shop-*").Want(exitDone)
	d.waitSynced("shop-b")
}

func TestFreezeCoversANewNamespaceAndCostsOtherProjectsNothing(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web")
	p.push().Want(exitDone)
	p.run("freeze").Want(exitDone)
	elsewhere := p.cluster.NewNamespace(t)
	p.repo.CommitJob(lab.Job{ID: "moved", Namespace: elsewhere.Namespace, Count: lab.Zero})
	p.wantAction("moved", "hold")
	p.run("apply", "--job", "moved").Want(exitBlocked).Says(`frozen`)
	if elsewhere.Job(t, "moved") != nil {
		t.Fatal("the job was submitted")
	}

	other := projectOn(t, elsewhere)
	other.writeIdle("blog")
	other.push().Want(exitDone)
	proxy := other.proxy()
	other.run("plan").Want(exitDone).Omits(`frozen`)
	for _, request := range proxy.Requests() {
		if strings.Contains(fmt.Sprint(request), "freezes") {
			t.Errorf("plan asked for freezes: %v", request)
		}
	}
}

func TestSyncWritesNoObjectInAFreeze(t *testing.T) {
	t.Parallel()
	p, chat := serverProject(t), newChat(t)
	p.settings(`manage { variables = ["vars/*"] }`)
	write := func(name, level string) {
		p.repo.Write("vars/"+name+".nv.hcl", fmt.Sprintf("path = %q\nitems { level = %q }\n", name, level))
	}
	level := func(name string) string {
		v, _, err := p.cluster.API.Variables().Peek(name, nil)
		lab.Must(t, err)
		if v == nil {
			return "gone"
		}
		return v.Items["level"]
	}
	p.writeIdle("web")
	write("changed", "info")
	write("removed", "info")
	p.push().Want(exitDone)
	p.run("freeze").Want(exitDone)
	write("changed", "debug")
	p.repo.Remove("vars/removed.nv.hcl")
	p.push("--prune").Want(exitBlocked).Says(`Variable changed.*frozen`, `Variable removed.*frozen`)

	d := p.sync("--prune", "--notify-url", chat.url)
	d.WaitFor(`not acting.*frozen.*object.name=changed`)
	lab.Consistently(t, time.Second, "the Variables stay", func() bool { return level("changed") == "info" && level("removed") == "info" })
	p.run("unfreeze").Want(exitDone)
	lab.Eventually(t, "the Variables are as in Git", func() bool { return level("changed") == "debug" && level("removed") == "gone" })
	chat.want()
}

func TestMonitorShowsAFreezeAndAppliesNothingInIt(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web")
	p.push().Want(exitDone)
	p.repo.Write("web.nomad.hcl", idleSpec("web", `env { V = "2" }`))
	p.repo.Commit("Change web")
	c := onTerminal(t, p.jobctl, 120, 24, "watch", "--job", "*").sees(`▸ web .*changed`).press("a").sees(`Apply .*web\?`)

	untouched := p.untouched("web")
	p.run("freeze", "--reason", "sale").Want(exitDone)
	c.sees(`all jobs are frozen by .*\(sale\)`).press("y").sees(`web: blocked`)
	untouched()
	c.press("q").ends(exitDone)
}

func TestFreezeHoldsANewNamespaceWithItsJobs(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web")
	p.push().Want(exitDone)
	p.run("freeze").Want(exitDone)
	name := p.cluster.Namespace + "-new"
	p.settings(`manage { namespaces = ["namespaces/*"] }`)
	p.repo.Write("namespaces/new.hcl", fmt.Sprintf("name = %q\n", name))
	p.repo.WriteJob(lab.Job{ID: "api", Namespace: name, Count: lab.Zero})
	p.push().Want(exitBlocked).Says(`2 blocked`)
	p.run("freeze", "--for", "1h").Want(exitDone)
	if _, _, err := p.cluster.API.Namespaces().Info(name, nil); err == nil {
		t.Fatal("the namespace was created")
	}
	p.run("unfreeze").Want(exitDone)
	p.run("apply").Want(exitDone)
}

func TestFreezeNeedsAProjectAndTheRightToWrite(t *testing.T) {
	t.Parallel()
	p := secureProject(t, lab.Latest)
	p.apply(lab.Job{ID: "web"}).Want(exitDone)
	for _, command := range []string{"freeze", "unfreeze"} {
		p.jobctl.In(t.TempDir()).Run(command).Want(exitError).Says(`no project here`)
	}
	p.run("freeze").Want(exitDone)
	p.usePolicy(p.examplePolicy("read"))
	p.run("freeze", "--for", "1s").Want(exitError).Says(`may not write`)
	p.run("unfreeze").Want(exitError).Says(`may not write`)
	p.run("status").Want(exitDone).Says("frozen.*until .jobctl unfreeze")
	p.run("logs", "web").Want(exitError).Says(`read-logs`)
	p.run("logs", "web", "--follow").Want(exitError).Says(`read-logs`)
}
