package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// savePlan commits the working tree and returns the file of its plan.
func (p *project) savePlan(flags ...string) string {
	p.t.Helper()
	p.repo.Commit("Change the jobs")
	file := filepath.Join(p.t.TempDir(), "saved.plan")
	p.run(append([]string{"plan", "--out", file}, flags...)...).Want(exitDone)
	return file
}

func TestApplyAsksAgainWhenAJobChangesAtThePrompt(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.apply(idleWeb).Want(exitDone)
	p.repo.CommitJob(idleWeb.At("v2"))

	console := onTerminal(t, p.jobctl, 160, 60, "apply").sees(`Apply this plan\?`)
	p.cluster.Register(t, idleWeb.At("hotfix"))
	// The second answer was typed before the new plan was shown.
	console.press("y"+enter+"y"+enter).sees(`has changed in Nomad`, `(?s)plan now.*hotfix.*Apply this plan\?`)
	p.staysUntouched(func() { wantRegistered(p, "web", "hotfix") })
	console.press("y" + enter).ends(exitDone)
	wantRegistered(p, "web", "v2")
}

func TestASavedPlanIsAppliedExactlyOrNotAtAll(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("old", "same")
	p.apply(idleWeb).Want(exitDone)
	p.repo.Remove("old.nomad.hcl")
	p.repo.WriteJob(idleWeb.At("v2"))
	p.writeIdle("new")
	file := p.savePlan("--prune")
	refused := func(code int, pattern string, flags ...string) {
		t.Helper()
		untouched := p.untouched("web")
		p.run(append([]string{"apply", "--plan", file}, flags...)...).Want(code).Says(pattern)
		untouched()
		p.wantLive("old", "same", "web")
	}

	refused(exitBlocked, `not made with --allow-mixed`, "--allow-mixed")
	refused(exitBlocked, `new": it was in the plan`, "--job", "web")
	refused(exitError, `another cluster`, "--address", lab.Shared(t, lab.Latest).Addr)
	refused(exitError, `needs the name of a file`, "--plan", "")
	p.repo.CommitJob(idleWeb.At("v3"))
	refused(exitBlocked, `web": its spec`)
	p.repo.CommitJob(idleWeb.At("v2"))
	p.cluster.Register(t, idleWeb.At("hotfix"))
	refused(exitBlocked, `web": it has changed in Nomad`)

	file = p.savePlan("--prune")
	p.repo.Commit("Merge")
	for range 2 {
		p.run("apply", "--plan", file).Want(exitDone)
		wantRegistered(p, "web", "v2")
		p.wantLive("new", "same", "web")
	}
	p.cluster.Register(t, idleWeb.At("hotfix"))
	p.run("apply", "--plan", file).Want(exitBlocked)
	wantRegistered(p, "web", "hotfix")
}

func TestAPlanIsNotSavedOverAJobspecOrWithErrors(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.repo.CommitJob(idleWeb)
	p.run("plan", "--out", "web.nomad.hcl").Want(exitError).Says(`is a jobspec`)
	p.run("plan", "--prune", "--out", "plan.json").Want(exitDone).Says(`makes the checkout dirty`)

	p.repo.Write("broken.nomad.hcl", `job "broken" {`)
	p.run("plan", "--out", "broken.plan").Want(exitError).Says(`not saved`)
	if _, err := os.Stat(filepath.Join(p.repo.Dir, "broken.plan")); err == nil {
		t.Error("a plan with errors was saved")
	}
}

func TestAReviewedPlanLeavesAHotfixThatComesWhileItWaits(t *testing.T) {
	t.Parallel()
	p, migrating := newProject(t, lab.Latest), lab.NewFlag(t).Set()
	proxy := p.proxy()
	p.settings(`rollout "web" { depends_on = ["migrate"] }`)
	racing := lab.Job{ID: "racing", Count: lab.Zero}
	p.apply(idleWeb, racing, lab.Job{ID: "migrate", Type: api.JobTypeBatch}).Want(exitDone)
	p.repo.WriteJob(idleWeb.At("v2"), racing.At("v2"), lab.Job{ID: "migrate", Type: api.JobTypeBatch, Version: "v2", RunWhile: migrating.Path})
	file := p.savePlan()

	registersRacing := func(r lab.Request) bool {
		return lab.Route("PUT /v1/jobs$")(r) && strings.Contains(string(r.Body), `"ID":"racing"`)
	}
	proxy.Inject(lab.Fault{Match: registersRacing, Times: 1, Before: func(lab.Request) { p.cluster.Register(t, racing.At("hotfix")) }})
	apply := p.start("apply", "--plan", file)
	apply.WaitFor(`which it depends on`)
	p.cluster.Register(t, idleWeb.At("hotfix"))
	migrating.Clear()
	apply.Wait().Want(exitBlocked).Says(`web +blocked.*changed since the plan`, `racing +blocked.*changed since the plan`)
	wantRegistered(p, "web", "hotfix")
	wantRegistered(p, "racing", "hotfix")
}

func TestASavedPlanCarriesOnAfterItsOwnWrites(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	proxy, tasks := p.proxy(), p.watch("web")
	web := lab.Job{ID: "web", Update: lab.Update{Canary: 1, AutoRevert: true}}
	p.apply(web).Want(exitDone)
	p.apply(web.At("v2")).Want(exitDone)
	p.repo.WriteJob(web.At("v3"))
	file := p.savePlan("--supersede")

	// Superseding fails the deployment, which has Nomad register the first spec again.
	killAfter := func(route string) {
		t.Helper()
		started := make(chan *lab.Background, 1)
		proxy.Inject(lab.Fault{Match: lab.Route(route), Times: 1, After: func(lab.Request) { (<-started).Kill() }})
		apply := p.start("apply", "--plan", file, "--promote")
		started <- apply
		apply.Wait().Want(exitKilled)
	}
	killAfter("/v1/deployment/fail/")
	killAfter("PUT /v1/jobs$")
	p.run("apply", "--plan", file, "--promote").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v3": 1})
	wantAtMostTwoVersions(t, tasks)
}

func TestASavedPlanCarriesOnAStrictlyPacedRollout(t *testing.T) {
	t.Parallel()
	// The two versions keep the pace in different ways.
	for _, version := range []string{lab.Latest, lab.Middle} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, lab.Shared(t, version), ingressOn(2), 2)
			f.repo.WriteJob(f.job.At("v2"))
			last, kills := f.killAfterEachWrite("apply", "--plan", f.savePlan())
			last.Want(exitDone)
			f.wantOnly(f.job.At("v2"))
			if kills < 3 {
				t.Errorf("jobctl was killed only %d times", kills)
			}
		})
	}
}

func TestAReviewedPlanLeavesAHotfixThatComesAtTheGate(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	web := lab.Job{ID: "web", Update: lab.Update{Canary: 1}}
	p.apply(web).Want(exitDone)
	p.apply(web.At("v2")).Want(exitDone)
	p.repo.WriteJob(web.At("v3"))
	apply := p.start("apply", "--plan", p.savePlan())
	apply.WaitFor(`waiting for the canaries`)
	// A person's return to the first spec is a change, unlike Nomad's own revert.
	p.cluster.Register(t, web)
	apply.Wait().Want(exitBlocked).Says(`changed since the plan`)
	wantRegistered(p, "web", "v1")
}
