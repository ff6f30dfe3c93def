package e2e

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestSyncWaitsForAPromotionAndThenTakesTheNewestSpec(t *testing.T) {
	t.Parallel()
	p, chat := newProject(t, lab.Latest), newChat(t)
	web, front, other := lab.Job{ID: "web", Count: 2, Update: lab.Update{Canary: 1}}, lab.Job{ID: "front"}, lab.Job{ID: "other"}
	tasks := p.watch("web")
	p.settings(`rollout "front" { depends_on = ["web"] }`)
	p.repo.WriteJob(web, front, other)
	d := p.sync("--notify-url", chat.url)
	d.waitSynced("web", "front", "other")

	frontUntouched := p.untouched("front")
	d.push(web.At("v2"), front.At("v2"))
	chat.want("awaiting_promotion web")
	webUntouched := p.untouched("web")
	d.push(web.At("v3"))
	web.Update.AutoPromote = true
	d.push(web.At("v4"), other.At("v2"))
	d.waitSynced("other")
	wantRegistered(p, "other", "v2")
	webUntouched()
	frontUntouched()

	p.run("promote", "web").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v4": 2})
	d.waitSynced("web", "front")
	wantRegistered(p, "front", "v2")
	wantStarted(t, tasks, lab.Counts{"v1": 2, "v2": 2, "v4": 2})
	wantAtMostTwoVersions(t, tasks)
	chat.want("awaiting_promotion web")
}

func TestSyncDropsASpecThatIsOvertakenAtTheGate(t *testing.T) {
	t.Parallel()
	p, slow := newProject(t, lab.Latest), lab.NewFlag(t)
	web := lab.Job{ID: "web", PendingWhile: slow.Path, Update: lab.Update{Canary: 1}}
	tasks := p.watch("web")
	p.repo.WriteJob(web)
	d := p.sync("--promote")
	d.waitSynced("web")

	slow.Set()
	d.push(web.At("v2"))
	p.cluster.WaitDeployment(t, "web", "running")
	d.push(web.At("v3"))
	d.WaitFor(`kind=waiting`)
	d.push(web.At("v4"))
	slow.Clear()
	tasks.WaitFor(lab.Counts{"v4": 1})
	wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1, "v4": 1})
	wantAtMostTwoVersions(t, tasks)
}

func TestSyncSubmitsAFailedSpecOnce(t *testing.T) {
	t.Parallel()
	p, chat := newProject(t, lab.Latest), newChat(t)
	web := lab.Job{ID: "web", Update: lab.Update{AutoRevert: true}}
	p.repo.WriteJob(web)
	d := p.sync("--notify-url", chat.url)
	d.waitSynced("web")

	d.push(web.At("bad").Crashing())
	d.waitIdle("web", "healthy held")
	chat.want("failed web")
	d.waitMetric(`jobctl_rollouts_total{result="failed"}`, 1)
	untouched := p.untouched("web")
	d.push()
	d.stop()
	d = p.sync("--notify-url", chat.url)
	d.waitIdle("web", "healthy held failed")
	p.staysUntouched(untouched)
	if got := p.version("web"); got != 2 {
		t.Errorf("version %d; want 2: the first, the bad one and its revert", got)
	}

	d.push(web.At("fixed"))
	d.waitSynced("web")
	chat.want("failed web")
}

func TestSyncRunsABatchJobOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks := p.watch("migrate")
	p.repo.WriteJob(lab.Job{ID: "migrate", Type: "batch"})
	d := p.sync()
	d.waitIdle("migrate", "complete synced succeeded")

	// A purge leaves what garbage collection does: nothing.
	_, _, err := p.cluster.API.Jobs().Deregister("migrate", true, nil)
	lab.Must(t, err)
	d.push()
	d.waitIdle("migrate", "complete synced")
	p.staysUntouched(p.untouched("migrate"))
	wantStarted(t, tasks, lab.Counts{"v1": 1})
}

func TestSyncOutlastsABrokenFileAndPrunesAfterIt(t *testing.T) {
	t.Parallel()
	p, chat := newProject(t, lab.Latest), newChat(t)
	web, old, other := lab.Job{ID: "web"}, lab.Job{ID: "old"}, lab.Job{ID: "other"}
	p.repo.WriteJob(web, old, other)
	d := p.sync("--prune", "--notify-url", chat.url)
	d.waitSynced("web", "old", "other")
	webUntouched, oldUntouched := p.untouched("web"), p.untouched("old")

	p.repo.Write("web.nomad.hcl", strings.TrimSuffix(strings.TrimSpace(web.HCL()), "}"))
	p.repo.Remove("old.nomad.hcl")
	d.push(other.At("v2"))
	d.WaitFor(`level=ERROR message="web.nomad.hcl:\d+: `)
	d.waitSynced("other")
	wantRegistered(p, "other", "v2")
	p.staysUntouched(oldUntouched)

	d.push(web)
	lab.Eventually(t, "old is stopped", func() bool { return *p.cluster.Job(t, "old").Stop })
	webUntouched()
	chat.want("failed web.nomad.hcl", "recovered web.nomad.hcl")
}

func TestSyncFollowsAForcePushAndLeavesRemovedJobs(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	web := lab.Job{ID: "web"}
	tasks := p.watch("web")
	first := p.repo.CommitJob(web)
	d := p.sync()
	d.push(web.At("v2"), lab.Job{ID: "extra"})
	d.waitSynced("web", "extra")
	untouched := p.untouched("extra")

	p.repo.Git("reset", "--hard", first)
	p.repo.Push()
	d.wake(first)
	tasks.WaitFor(lab.Counts{"v1": 1})
	d.waitIdle("extra", "healthy removed")
	p.staysUntouched(untouched)
}

func TestSyncDryRunWritesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	proxy := p.proxy()
	p.repo.WriteJob(lab.Job{ID: "web"})
	d := p.sync("--dry-run", "--notify-url", newChat(t).url)
	d.WaitFor(`id=web action=create`)
	d.push(lab.Job{ID: "api"})
	d.WaitFor(`id=api action=create`)
	d.stop()
	p.run("sync", "--repo", p.repo.Origin, "--once", "--dry-run").Want(exitDone).Says(`id=web action=create`)
	if writes := proxy.Matching(lab.Writes); len(writes) > 0 {
		t.Errorf("wrote %v", writes)
	}
}

func TestSyncOnceHasTheExitCodesOfApply(t *testing.T) {
	t.Parallel()
	p, chat := newProject(t, lab.Latest), newChat(t)
	once := func(jobs ...lab.Job) lab.Result {
		p.repo.CommitJob(jobs...)
		p.repo.Push()
		return p.run("sync", "--repo", p.repo.Origin, "--once", "--notify-url", chat.url)
	}
	task := lab.Job{ID: "task", Type: "batch"}
	once(task.Crashing()).Want(exitFailed).Says(lab.CrashMessage)
	once().Want(exitFailed)
	once(task.At("v2")).Want(exitDone)
	chat.want("failed task", "recovered task")
	p.run("suspend", "task", "--reason", "an incident").Want(exitDone)
	once(task.At("v3")).Want(exitBlocked)
	p.repo.Write("broken.nomad.hcl", `job "broken" {`)
	once().Want(exitError).Says("broken.nomad.hcl")
}

func TestSyncRefusesBadFlags(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for want, flags := range map[string]string{
		"--repo":                "",
		"--interval":            "--repo r --interval 0s",
		"--listen":              "--repo r --listen 8787",
		"--notify-url":          "--repo r --notify-url chat.example.com/s3cret",
		"--webhook-secret-file": "--repo r --listen 127.0.0.1:0 --webhook-secret-file gone",
		"--login-jwt-file":      "--repo r --login-method jobctl",
		"--retry-failed":        "--repo r --retry-failed",
		"--once":                "--repo r --once --listen 127.0.0.1:0",
	} {
		lab.Jobctl(t, dir).Run(strings.Fields("sync " + flags)...).Want(exitError).Says(want).Omits("s3cret")
	}
}

func TestSyncEndpoints(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	d := p.startSync()
	d.WaitFor("cannot read Git")
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 503, "/status": 200, "/webhook": 405} {
		if got, _ := d.get(path); got != want {
			t.Errorf("before the first push, %s gives %d, want %d", path, got, want)
		}
	}
	if got := d.hook("wrong"); got != http.StatusUnauthorized {
		t.Errorf("a wrong secret gives %d", got)
	}

	d.push(lab.Job{ID: "web", Env: map[string]string{"DB_PASSWORD": "s3cret-value"}}, lab.Job{ID: "broken", NoReschedule: true}.Crashing())
	d.waitMetric(`jobctl_jobs{health="healthy",sync="synced"}`, 1)
	d.waitMetric(p.series("jobctl_missing_allocations", "broken"), 1)
	d.waitMetric(`jobctl_rollout_duration_seconds_count`, 2)
	d.waitMetric(`jobctl_webhooks_total{result="unauthorized"}`, 1)
	if metric(t, d.url, "jobctl_last_successful_sync_timestamp_seconds") <= 0 {
		t.Error("no successful sync")
	}
	if _, status := d.get("/status"); strings.Contains(status+d.Output(), "s3cret") {
		t.Errorf("a secret is in the log or in %s", status)
	}

	rules, err := os.ReadFile(lab.Root() + "/examples/sync/alerts.yml")
	lab.Must(t, err)
	_, metrics := d.get("/metrics")
	for _, name := range regexp.MustCompile(`jobctl_\w+`).FindAllString(string(rules), -1) {
		// Those appear only in trouble, and have tests of their own.
		if !strings.Contains(metrics, name) && name != "jobctl_heal_exhausted" && name != "jobctl_failing" {
			t.Errorf("the alert rules use %s, which does not exist", name)
		}
	}

	open := p.start("sync", "--repo", p.repo.Origin, "--dry-run", "--listen", "127.0.0.1:0")
	address := open.WaitFor(`listening.*(127\.0\.0\.1:\d+)\W`)[1]
	if got, _ := send(t, http.MethodPost, "http://"+address+"/webhook", nil); got != http.StatusNotFound {
		t.Errorf("without a secret, /webhook gives %d", got)
	}
}

func TestSyncNamesTheRolloutThatHoldsBackPruning(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web", "old")
	d := p.sync("--prune")
	d.waitSynced("web", "old")
	p.repo.Remove("old.nomad.hcl")
	p.repo.CommitJob(lab.Job{ID: "unplaced"})
	d.push()
	d.WaitFor(`pruning waits.* id=unplaced`)
	d.WaitFor(`submitted.* id=unplaced`)
	p.wantLive("old", "unplaced", "web")
}

func TestSyncNamesTheJobThatHoldsBackPruning(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web", "old")
	d := p.sync("--prune")
	d.waitSynced("web", "old")
	p.run("suspend", "web").Want(exitDone)
	d.waitIdle("web", "suspended blocked")
	p.repo.Remove("old.nomad.hcl")
	d.push()
	d.WaitFor(`pruning waits.* id=web`)
	p.wantLive("old", "web")
	p.run("unsuspend", "web").Want(exitDone)
	lab.Eventually(t, "old is stopped", func() bool { return *p.cluster.Job(t, "old").Stop })
}
