package e2e

import (
	"testing"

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
	p.start("apply").WaitFor("has no job smoke")
	p.run("history", "web").Says(`(?m)^1 .*rolling .*not verified yet`)
}
