package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

var (
	autoCanaryJob = lab.Job{ID: "web", Update: lab.Update{Canary: 1, AutoPromote: true}}
	smokeJob      = lab.Job{ID: "smoke", Type: "batch", Parameterized: true}
)

const verifyBySmoke = `rollout "web" {
  verify "smoke" { job = "smoke" }
}`

// testRuns returns how many runs of a parameterized job Nomad has.
func (p *project) testRuns(id string) int {
	p.t.Helper()
	runs, _, err := p.cluster.API.Jobs().PrefixList(id + "/dispatch-")
	lab.Must(p.t, err)
	return len(runs)
}

func (p *project) wantTestRuns(id string, want int) {
	p.t.Helper()
	if got := p.testRuns(id); got != want {
		p.t.Fatalf("job %q was dispatched %d times, want %d", id, got, want)
	}
}

func (p *project) wantUnpromoted(id string) {
	p.t.Helper()
	for name, group := range p.cluster.Deployment(p.t, id).TaskGroups {
		if group.Promoted {
			p.t.Fatalf("group %q of job %q was promoted", name, id)
		}
	}
}

// outside returns a jobctl that runs in no repository.
func (p *project) outside() lab.Runner { return p.jobctl.In(p.t.TempDir()) }

func TestTestJobDecidesOnCanaries(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Oldest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			p, running, failing := newProject(t, version), lab.NewFlag(t).Set(), lab.NewFlag(t)
			tasks, smoke := p.watch("web"), smokeJob
			smoke.RunWhile, smoke.CrashWhile = running.Path, failing.Path
			p.apply(autoCanaryJob, smoke).Want(exitDone)

			untouched := p.untouched("web")
			p.settings(verifyBySmoke)
			p.run("plan", "--detailed-exitcode").Want(exitDone)
			p.run("apply").Want(exitDone)
			untouched()

			// A run is killed while the test job runs, and two others take over.
			p.repo.CommitJob(autoCanaryJob.At("v2"))
			p.run("plan").Says(`verify.*smoke: the test job smoke`).Omits("auto_promote")
			killed := p.start("apply")
			killed.WaitFor("dispatching the test job smoke")
			killed.Kill()
			p.outside().Run("promote", "web").Want(exitBlocked).Says("not verified yet")
			p.outside().Run("status", "web").Says(`verify.*smoke: the test job has yet to end`)
			p.wantUnpromoted("web")
			first, second := p.start("apply"), p.start("apply")
			first.WaitFor("the verification of version 1")
			second.WaitFor("the verification of version 1")
			running.Clear()
			first.Wait().Want(exitDone).Says("passed its verification")
			second.Wait().Want(exitDone)
			tasks.WaitFor(lab.Counts{"v2": 1})
			p.wantTestRuns("smoke", 1)

			failing.Set()
			p.repo.CommitJob(autoCanaryJob.At("v3"))
			p.run("plan").Omits("auto_promote")
			p.run("apply").Want(exitFailed).Says(`verify "smoke" failed`, "stderr: "+lab.CrashMessage, "live and healthy")
			tasks.WaitFor(lab.Counts{"v2": 1})
			p.run("apply").Want(exitFailed).Says(`verify "smoke" failed`)
			p.wantTestRuns("smoke", 2)
			wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1, "v3": 1})
		})
	}
}

func TestJobWithoutCanariesIsVerifiedAfterItsRollout(t *testing.T) {
	t.Parallel()
	p, running, failing := newProject(t, lab.Latest), lab.NewFlag(t), lab.NewFlag(t)
	web, shop, smoke := lab.Job{ID: "web"}, lab.Job{ID: "shop", Count: lab.Zero}, smokeJob
	smoke.RunWhile, smoke.CrashWhile = running.Path, failing.Path
	tasks := p.watch("web")
	p.settings(verifyBySmoke + "\n" + `rollout "shop" { depends_on = ["web"] }`)
	p.apply(web, shop).Want(exitDone)

	// Nomad's deployment succeeds, which is no verdict.
	shopUntouched := p.untouched("shop")
	p.repo.CommitJob(web.At("v2"), shop.At("v2"))
	apply := p.start("apply")
	apply.WaitFor(`no evidence \(namespace \S+ has no job smoke`)
	apply.Signal(os.Interrupt)
	apply.Wait().Want(exitBlocked)
	p.cluster.WaitDeployment(t, "web", api.DeploymentStatusSuccessful)
	p.wantStatus("web", "rolling")
	failing.Set()
	p.apply(smoke).Want(exitFailed).Says(`verify "smoke" failed`, `it depends on \S*web`)
	tasks.WaitFor(lab.Counts{"v1": 1})
	shopUntouched()

	running.Set()
	forced := p.start("force", "web")
	forced.WaitFor("dispatching the test job")
	p.outside().Run("abort", "web").Want(exitDone)
	forced.Wait().Want(exitBlocked).Says("before version 3 was verified")
	tasks.WaitFor(lab.Counts{"v1": 1})

	p.repo.CommitJob(web.At("v3"))
	apply = p.start("apply")
	apply.WaitFor("dispatching the test job")
	p.run("promote", "web", "--unverified").Want(exitDone)
	apply.Wait().Want(exitDone).Omits("passed its verification")

	scaled := web.At("v3")
	scaled.Count = 2
	p.apply(scaled).Want(exitDone)
	p.wantTestRuns("smoke", 3)

	crash, crashing := lab.NewFlag(t), web.At("v4")
	crashing.CrashWhile = crash.Path
	p.repo.CommitJob(crashing)
	apply = p.start("apply")
	apply.WaitFor("dispatching the test job")
	crash.Set()
	apply.Wait().Want(exitFailed).Says("failed before it was verified", lab.CrashMessage, "live and healthy")
	wantRegistered(p, "web", "v3")
}

func TestSoakEndsWithAPersonOrWithACrash(t *testing.T) {
	t.Parallel()
	p, crash := newProject(t, lab.Latest), lab.NewFlag(t)
	tasks := p.watch("web")
	soak := func(duration string) {
		p.settings("rollout \"web\" {\n  verify \"soak\" { duration = \"" + duration + "\" }\n}")
	}
	soak("2s")
	p.apply(canaryJob).Want(exitDone)
	p.apply(canaryJob.At("v2")).Want(exitDone).Says("passed its verification; promote with")
	p.run("status").Says("awaiting promotion", "soak: passed")
	p.outside().Run("promote", "web").Want(exitDone)

	soak("1h")
	crashing := canaryJob.At("v3")
	crashing.CrashWhile, crashing.Restarts = crash.Path, 5
	p.repo.CommitJob(crashing)
	p.run("plan").Says("at least 1h", "soak: healthy for 1h")
	apply := p.start("apply", "--promote")
	apply.WaitFor("soak: 1h left")
	crash.Set()
	apply.Wait().Want(exitFailed).Says(`verify "soak" failed: task app of allocation \w+ crashed`, lab.CrashMessage)
	tasks.WaitFor(lab.Counts{"v2": 1})
}

// With failed = "hold" nothing is reverted, and the failure stands although every allocation is up.
func TestFailedVerificationStandsUntilItIsForced(t *testing.T) {
	t.Parallel()
	p, failing := newProject(t, lab.Latest), lab.NewFlag(t).Set()
	agent, smoke := lab.Job{ID: "web", Type: "system", Constraints: onFirstClient}, smokeJob
	smoke.CrashWhile = failing.Path
	p.settings(verifyBySmoke + "\n" + `rollout "w*" { failed = "hold" }`)
	p.apply(agent, smoke).Want(exitDone)
	p.apply(agent.At("v2")).Want(exitFailed).Says(`verify "smoke" failed`, "not reverted")
	p.wantStatus("web", "failed")
	p.run("apply").Want(exitFailed)
	failing.Clear()
	p.run("force", "web").Want(exitDone).Says("passed its verification")
	p.run("status", "--detailed-exitcode").Want(exitDone)
	p.wantTestRuns("smoke", 2)
}

func TestNewerSpecWaitsForTheVerdictUnderSync(t *testing.T) {
	t.Parallel()
	p, running := newProject(t, lab.Latest), lab.NewFlag(t).Set()
	tasks, smoke := p.watch("web"), smokeJob
	smoke.RunWhile = running.Path
	p.settings(verifyBySmoke)
	p.apply(autoCanaryJob, smoke).Want(exitDone)
	d := p.sync()
	d.push(autoCanaryJob.At("v2"))
	d.WaitFor("dispatching the test job")
	d.push(autoCanaryJob.At("v3"))
	lab.Eventually(t, "the new spec is seen", func() bool { return len(p.entry("plan", "web").Waits) > 0 })
	p.staysUntouched(p.untouched("web"))
	running.Clear()
	d.WaitFor("of version 2, which passed its verification")
	tasks.WaitFor(lab.Counts{"v3": 1})
	wantAtMostTwoVersions(t, tasks)
	p.wantTestRuns("smoke", 2)
}

func TestPromotionInNomadDoesNotEndTheVerification(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks := p.watch("web")
	p.settings(verifyBySmoke)
	p.apply(autoCanaryJob).Want(exitDone)
	p.repo.CommitJob(autoCanaryJob.At("v2"))
	apply := p.start("apply")
	apply.WaitFor("has no job smoke")
	_, _, err := p.cluster.API.Deployments().PromoteAll(p.cluster.Deployment(t, "web").ID, nil)
	lab.Must(t, err)
	p.cluster.WaitDeployment(t, "web", api.DeploymentStatusSuccessful)
	p.cluster.Register(t, smokeJob.Crashing())
	apply.Wait().Want(exitFailed).Says(`verify "smoke" failed`, "version 2 is live and healthy")
	tasks.WaitFor(lab.Counts{"v1": 1})
}

func TestStrictRolloutIsVerifiedAtItsEnd(t *testing.T) {
	t.Parallel()
	p, agent := newProject(t, lab.Latest), lab.Job{ID: "web", Type: "system"}
	tasks := p.watch("web")
	p.settings(verifyBySmoke + "\n" + `rollout "w*" { pacing = "strict" }`)
	p.apply(agent, smokeJob.Crashing()).Want(exitDone)
	p.apply(agent.At("v2")).Want(exitFailed).Says("every node runs the new spec", `verify "smoke" failed`, "live and healthy")
	tasks.WaitFor(lab.Counts{"v1": lab.SharedClients})
}

func TestTestJobNeedsTheRightToDispatch(t *testing.T) {
	t.Parallel()
	p := secureProject(t, lab.Latest)
	policy := p.examplePolicy("apply")
	p.usePolicy(policy)
	p.settings(verifyBySmoke)
	p.apply(autoCanaryJob, smokeJob).Want(exitDone)
	p.apply(autoCanaryJob.At("v2")).Want(exitError).Says(`capabilities = \["dispatch-job"\]`)
	p.wantUnpromoted("web")
	p.usePolicy(strings.Replace(policy, `"submit-job"`, `"submit-job", "dispatch-job"`, 1))
	p.run("apply").Want(exitDone).Says("passed its verification")
}

// verifyExample returns a project with examples/verify, whose verifications are shortened.
func verifyExample(t *testing.T) *project {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the example's tasks need python3")
	}
	p, dir := newProject(t, lab.Latest), filepath.Join(lab.Root(), "examples", "verify")
	files, err := os.ReadDir(dir)
	lab.Must(t, err)
	shorten := strings.NewReplacer(`"5s"`, `"1s"`, `"30s"`, `"3s"`, "count = 2", "count = 1", `"verify"`, `"`+p.name()+`"`)
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file.Name()))
		lab.Must(t, err)
		p.repo.Write(file.Name(), shorten.Replace(string(text)))
	}
	return p
}

func TestQueriesDecideOnCanaries(t *testing.T) {
	t.Parallel()
	p := verifyExample(t)
	prometheus := p.cluster.Prometheus(t)
	release := func(price, failureRate string) {
		p.repo.Write("shop.vars.hcl", "price = "+price+"\nfailure_rate = "+failureRate+"\n")
	}
	p.run("apply").Want(exitDone)

	release("11", "0")
	untouched := p.untouched("shop")
	p.run("apply").Want(exitBlocked).Says("--prometheus-url")
	untouched()

	p.jobctl = p.jobctl.With(prometheus.Env()...)
	refused := p.jobctl.With("JOBCTL_PROMETHEUS_PASSWORD=not-the-password").Start("apply")
	refused.WaitFor(`no access to Prometheus.*smoke: passed; soak: passed`)
	refused.Kill()
	prometheus.Stop()
	p.runOutOfTime(`no evidence \(no answer from Prometheus`, "apply").Omits(lab.PrometheusPassword)
	p.run("status").Says(`errors: no evidence \(no answer`, "3s left").Omits("held")
	p.wantUnpromoted("shop")

	prometheus.Start()
	p.run("apply").Want(exitDone).Says(`errors: 0 \(max 0.05\), \ds left`, "passed its verification")

	release("11", "0.5")
	p.run("apply").Want(exitFailed).Says(`verify "errors" failed: 0\.\d+ is above the max of 0.05, for sum\(rate\(shop_orders_failed_total`)
	if rate := p.cluster.Job(t, "shop").TaskGroups[0].Tasks[0].Env["FAILURE_RATE"]; rate != "0" {
		t.Errorf("the live job has the failure rate %s", rate)
	}
}

func TestOnlyOneNumberIsEvidence(t *testing.T) {
	t.Parallel()
	p, web := newProject(t, lab.Latest), autoCanaryJob
	web.ID = `we"b.(1`
	p.jobctl = p.jobctl.With(p.cluster.Prometheus(t).Env()...)
	var blocks string
	queries := map[string]string{
		"nothing": `no_such_metric`,
		"nan":     `vector(0) / 0`,
		"several": `vector(1) or label_replace(vector(2), "a", "b", "", "")`,
		"range":   `vector(1)[1m:1s]`,
		"typo":    `sum(`,
		"scalar":  `0.5`,
		// This gives a series only if the job's name arrives as it is.
		"name": `label_replace(vector(1), "a", "$job", "", "") and label_replace(vector(1), "a", 'we"b.(1', "", "") unless up{a=~"$job"}`,
	}
	// The order is fixed, since the monitor shows only the first six.
	for _, name := range slices.Sorted(maps.Keys(queries)) {
		blocks += "verify \"" + name + "\" {\nmax = 1\ninterval = \"1s\"\nduration = \"1h\"\nquery = <<EOT\n" + queries[name] + "\nEOT\n}\n"
	}
	p.settings("rollout \"*\" {\n" + blocks + "}")
	p.repo.Write("web.nomad.hcl", web.HCL())
	p.run("apply").Want(exitDone)
	p.repo.Write("web.nomad.hcl", web.At("v2").HCL())
	apply := p.start("apply")
	for _, pattern := range []string{
		`nothing: no evidence \(the query gives no data`, `nan: no evidence \(the query gives NaN`, `several: no evidence \(the query gives 2 series`,
		`range: no evidence \(the query gives a range`, `typo: no evidence \(.*parse error`, `scalar: 0.5 \(max 1\)`, `name: 1 \(max 1\)`,
	} {
		apply.WaitFor(pattern)
	}
	onTerminal(t, p.jobctl, 120, 40, "watch", web.ID).sees(`verify scalar: ▄▄▄+ 0.5 \(max 1\), 59m\d+s left`).press("q")
	p.wantUnpromoted(web.ID)
	p.run("promote", "--unverified", web.ID).Want(exitDone)
	apply.Wait().Want(exitDone)
}
