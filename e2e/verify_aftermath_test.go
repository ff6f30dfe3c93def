package e2e

import (
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestFailedTestJobKeepsItsSecretsAndIsInTheHistory(t *testing.T) {
	t.Parallel()
	p, smoke := newProject(t, lab.Latest), smokeJob.Crashing()
	smoke.Env = map[string]string{"API_TOKEN": "cannot reach the database"}
	p.settings(verifyBySmoke)
	p.apply(autoCanaryJob, smoke).Want(exitDone)
	p.run("logs", "smoke").Want(exitError).Says("only when it is dispatched")

	p.apply(autoCanaryJob.At("v2")).Want(exitFailed).Says(`stderr: fatal: \(redacted\)`).Omits("the database")
	p.logsSay(`stderr │ fatal: \(redacted\)`, "smoke")
	p.run("history", "web").Says(`failed +verify "smoke" failed`)
}

func TestReplacingASpecThatWasReturnedToKeepsAutoPromoteAndIsNotVerified(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.settings(verifyBySmoke)
	p.apply(autoCanaryJob, smokeJob.Crashing()).Want(exitDone)
	p.apply(autoCanaryJob.At("v2")).Want(exitFailed)

	p.repo.CommitJob(autoCanaryJob.At("v3"))
	p.run("force", "web", "--replace").Want(exitDone).Says("promoting 1 healthy canary")
	p.outside().Run("force", "web", "--replace").Want(exitDone).Says("promoting 1 healthy canary")
	p.apply(autoCanaryJob).Want(exitDone)
	p.wantTestRuns("smoke", 1)
}

func TestHistoryDoesNotCallAnUnverifiedVersionASuccess(t *testing.T) {
	t.Parallel()
	p, web := newProject(t, lab.Latest), lab.Job{ID: "web"}
	p.settings(verifyBySmoke)
	p.apply(web).Want(exitDone)
	p.repo.CommitJob(web.At("v2"))
	apply := p.start("apply")
	apply.WaitFor("has no job smoke")
	p.run("history", "web").Says(`(?m)^1 .*rolling .*not verified yet`)

	apply.Kill()
	_, _, err := p.cluster.API.Jobs().Scale("web", "main", new(2), "", false, nil, nil)
	lab.Must(t, err)
	lab.Eventually(t, "Nomad has scaled it", func() bool {
		d := p.cluster.Deployment(t, "web")
		return d != nil && d.JobVersion == 2 && d.Status == api.DeploymentStatusSuccessful
	})
	const scaledAndSucceeded = `(?m)^[12] .*succeeded`
	p.run("history", "web").Says(`(?m)^2 .*not verified yet`).Omits(scaledAndSucceeded)
	p.run("abort", "web").Want(exitDone)
	p.run("history", "web").Says(`(?m)^2 .*aborted`).Omits(scaledAndSucceeded)
}

func TestAbortStopsTheTestJobAndHistoryKeepsAutoPromote(t *testing.T) {
	t.Parallel()
	p, smoke := newProject(t, lab.Latest), smokeJob
	smoke.RunWhile = lab.NewFlag(t).Set().Path
	p.apply(autoCanaryJob, smoke).Want(exitDone)
	p.settings(verifyBySmoke)
	p.repo.CommitJob(autoCanaryJob.At("v2"))
	apply := p.start("apply")
	lab.Eventually(t, "the test job runs", func() bool { return p.testRuns("smoke") == 1 })
	p.outside().Run("abort", "web").Want(exitDone)
	apply.Wait()

	runs, _, err := p.cluster.API.Jobs().PrefixList("smoke/dispatch-")
	lab.Must(t, err)
	if !runs[0].Stop {
		t.Error("the test job runs on")
	}
	p.run("history", "web").Want(exitDone).Omits(`auto_promote`)
}

func TestAFencedRolloutThatFailsItsVerificationReturnsAtItsPace(t *testing.T) {
	t.Parallel()
	agent := lab.Job{ID: "web", Type: "system", Update: lab.Update{Stagger: time.Second}}
	f := newFleet(t, lab.Shared(t, lab.Oldest), agent, lab.SharedClients)
	f.settings(verifyBySmoke + "\n" + `rollout "w*" { pacing = "strict" }`)
	f.apply(agent.At("v2"), smokeJob.Crashing()).Want(exitFailed).
		Says(`(?s)verify "smoke" failed.*starting the old spec on client\d\n.*starting the old spec on client\d\n`, "live and healthy")
	f.tasks.WaitFor(lab.Counts{"v1": lab.SharedClients})
	untouched := f.untouched("web")
	f.run("apply").Want(exitFailed).Says(`this spec failed`)
	untouched()

	// An abort knows the way without the repository, and the next one goes on where it was killed.
	f.settings(`rollout "web" {
  pacing = "strict"
  verify "soak" { duration = "1h" }
}`)
	f.repo.CommitJob(agent.At("v3"))
	apply := f.start("apply")
	apply.WaitFor(`the verification of version`)
	apply.Kill()
	f.dropLeases()
	f.killOnceStarted("v3", 0, "abort", "web")
	f.outside().Run("abort", "web").Want(exitDone).Says(`starting the old spec on client`)
	f.tasks.WaitFor(lab.Counts{"v1": lab.SharedClients})
}

func TestASpecThatFailedItsVerificationIsNotPromotedAfterAScale(t *testing.T) {
	t.Parallel()
	p, failing := newProject(t, lab.Latest), lab.NewFlag(t).Set()
	tasks, smoke := p.watch("web"), smokeJob
	smoke.CrashWhile = failing.Path
	p.settings(verifyBySmoke + "\n" + `rollout "w*" { failed = "hold" }`)
	p.apply(autoCanaryJob, smoke).Want(exitDone)
	p.apply(autoCanaryJob.At("v2")).Want(exitFailed)
	p.nomadCLI("job", "scale", "-detach", "web", "2")
	p.cluster.WaitDeployment(t, "web", api.DeploymentStatusRunning)
	p.run("apply").Want(exitFailed).Says("not promoted, since its spec did not pass its verification")
	p.run("promote", "web").Want(exitBlocked).Says("did not pass its verification")
	p.wantUnpromoted("web")

	// A fix does not wait behind those canaries.
	failing.Clear()
	p.apply(autoCanaryJob.At("v3")).Want(exitDone).Says("passed its verification")
	tasks.WaitFor(lab.Counts{"v3": 1})
	wantAtMostTwoVersions(t, tasks)
}

// withFailedV2 has a job whose v1 runs, and whose v2 has failed its test job as version 1.
func withFailedV2(t *testing.T, web lab.Job, settings string) *project {
	t.Helper()
	p, smoke := newProject(t, lab.Latest), smokeJob
	smoke.Crash = true
	p.settings(verifyBySmoke + "\n" + settings)
	p.apply(web, smoke).Want(exitDone)
	p.apply(web.At("v2")).Want(exitFailed)
	return p
}

func TestARevertByHandDoesNotOverturnAFailedVerification(t *testing.T) {
	t.Parallel()
	t.Run("without canaries", func(t *testing.T) {
		t.Parallel()
		p := withFailedV2(t, lab.Job{ID: "web"}, "")
		p.nomadCLI("job", "revert", "-detach", "web", "1")
		p.run("apply").Want(exitFailed).Says(`verify "smoke" failed`)
		p.run("apply").Want(exitFailed)
		p.wantTestRuns("smoke", 1)
	})
	t.Run("with canaries", func(t *testing.T) {
		t.Parallel()
		p := withFailedV2(t, autoCanaryJob, "")
		p.nomadCLI("job", "revert", "-detach", "web", "1")
		p.run("apply").Want(exitBlocked).Says("did not pass its verification")
		p.wantUnpromoted("web")
		lab.Eventually(t, "a person can promote them", func() bool { return p.run("promote", "web", "--unverified").Code == exitDone })
		p.run("apply").Want(exitDone)
	})
}

func TestACountOfZeroPutsVerificationOff(t *testing.T) {
	t.Parallel()
	p := withFailedV2(t, lab.Job{ID: "web"}, "")
	p.apply(lab.Job{ID: "web", Version: "v2", Count: lab.Zero}).Want(exitDone)
	p.apply(lab.Job{ID: "web", Version: "v2", Count: 2}).Want(exitFailed).Says(`verify "smoke" failed`)
	p.wantTestRuns("smoke", 2)
}

func TestASpecThatAutoRevertBringsBackIsStillVerified(t *testing.T) {
	t.Parallel()
	web := lab.Job{ID: "web", Update: lab.Update{AutoRevert: true}}
	p := withFailedV2(t, web, `rollout "w*" { failed = "hold" }`)
	crashing := web.At("v3")
	crashing.Crash = true
	p.apply(crashing).Want(exitFailed)
	p.apply(web.At("v2")).Want(exitFailed).Says(`verify "smoke" failed`)
	p.wantTestRuns("smoke", 2)
}
