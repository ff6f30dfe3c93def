package e2e

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// This is the one test that waits out the two minutes of a recovery, so it has every kind of trouble.
func TestSyncAlertsOnceAndRecoversOnlyAJobThatStaysWell(t *testing.T) {
	t.Parallel()
	p, chat, outage := newProject(t, lab.Latest), newChat(t), lab.NewFlag(t)
	crasher := lab.Job{ID: "crasher", Restarts: 1000, RestartDelay: 3 * time.Second}
	checked := lab.Job{ID: "checked", Checks: []lab.Check{{Name: "ready", FailWhile: outage.Path}}}
	agent := lab.Job{ID: "agent", Type: "system", CrashWhile: outage.Path, Constraints: onFirstClient}
	web := lab.Job{ID: "web", Update: lab.Update{AutoRevert: true}}
	crashers, checks := p.watch("crasher"), p.watch("checked")
	p.repo.WriteJob(crasher, checked, agent, web)
	d := p.sync("--notify-url", chat.url)
	d.waitSynced("crasher", "checked", "agent", "web")
	crasherUntouched, notRestarted := p.untouched("crasher"), samePIDs(t, checks)
	told := func(id string, events ...string) func() bool {
		return func() bool { return slices.Equal(chat.about(id), events) }
	}

	outage.Set()
	d.push(web.At("bad").Crashing())
	crashEvery(t, crashers, 6*time.Second)
	lab.Eventually(t, "web has failed", told("web", "failed"))
	lab.Eventually(t, "healing agent did not help", told("agent", "heal_exhausted"))
	lab.Eventually(t, "checked is failing", told("checked", "failing"))
	d.waitMetric(p.series("jobctl_failing", "checked"), 1)

	fixed := time.Now()
	outage.Clear()
	d.push(web.At("fixed"))
	p.run("force", "agent").Want(exitDone)
	d.waitSynced("web", "agent", "checked")
	d.waitMetric(p.series("jobctl_failing", "checked"), 1)
	lab.Consistently(t, time.Until(fixed.Add(2*time.Minute)), "nothing has recovered yet", func() bool {
		return len(slices.Concat(chat.about("web"), chat.about("agent"), chat.about("checked"))) == 3
	})
	lab.Eventually(t, "web has recovered", told("web", "failed", "recovered"))
	lab.Eventually(t, "agent has recovered", told("agent", "heal_exhausted", "recovered"))
	lab.Eventually(t, "checked has recovered", told("checked", "failing", "recovered"))
	d.waitMetric(p.series("jobctl_failing", "checked"), -1)
	notRestarted()

	if events := chat.about("crasher"); len(events) != 1 || events[0] == "recovered" {
		t.Errorf("a task that keeps crashing gave %v; want one alert", events)
	}
	d.waitMetric(p.series("jobctl_failing", "crasher"), 1)
	crasherUntouched()
	if allocs := p.cluster.Allocs(t, "crasher"); len(allocs) != 1 {
		t.Errorf("crasher has had %d allocations; want the first alone", len(allocs))
	}
}

// crashEvery kills each of a job's tasks when it has run for that long, until the test ends.
func crashEvery(t *testing.T, tasks *lab.Watcher, life time.Duration) {
	var killer sync.WaitGroup
	t.Cleanup(killer.Wait)
	killer.Go(func() {
		for t.Context().Err() == nil {
			for _, task := range tasks.Live() {
				if time.Since(task.Started) >= life {
					_ = task.Kill() // it may have gone meanwhile
				}
			}
			time.Sleep(250 * time.Millisecond)
		}
	})
}

func TestASyncWhoseMirrorLagsUndoesNothingAndAlerts(t *testing.T) {
	t.Parallel()
	p, chat := newProject(t, lab.Latest), newChat(t)
	web := lab.Job{ID: "web"}
	tasks := p.watch("web")
	first := p.repo.CommitJob(web)
	mirror := t.TempDir()
	p.repo.Git("init", "--bare", mirror)
	updateMirror := func() { p.repo.Git("push", "--force", mirror, "main") }
	updateMirror()
	p.repo.Push()
	ahead := p.startSync()
	ahead.waitSynced("web")
	startBehind := func() *daemon { return p.startSync("--repo", mirror, "--notify-url", chat.url) }
	behind := startBehind()
	behind.waitSynced("web")

	ahead.push(web.At("v2"))
	chat.want("failed the project")
	behind.WaitFor("a mirror that lags")
	behind.stop()
	p.run("sync", "--once", "--repo", mirror, "--ref", "main").Want(exitBlocked)
	behind = startBehind()
	behind.waitIdle("web", "healthy ahead")
	wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1})

	updateMirror()
	behind.wake(p.repo.Git("rev-parse", "HEAD"))
	behind.waitSynced("web")
	chat.want("failed the project", "recovered the project")

	// The mirror keeps the commit that a force-push drops, and must not bring it back.
	p.repo.Git("reset", "--hard", first)
	p.repo.Push()
	ahead.wake(first)
	ahead.waitSynced("web")
	behind.waitIdle("web", "healthy ahead")
	p.staysUntouched(func() { wantStarted(t, tasks, lab.Counts{"v1": 2, "v2": 1}) })
}

func TestSyncFollowsAForcePushThatCameWhileItWasDown(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	web := lab.Job{ID: "web"}
	first := p.repo.CommitJob(web)
	p.repo.WriteJob(web.At("v2"))
	d := p.sync()
	d.waitSynced("web")
	d.Kill()

	p.repo.Git("reset", "--hard", first)
	p.repo.Push()
	p.startSync()
	p.watch("web").WaitFor(lab.Counts{"v1": 1})
}

func TestTwoSyncsOfDifferentBranchesSettleOnOneSpec(t *testing.T) {
	t.Parallel()
	p, chat := serverProject(t), newChat(t)
	web := lab.Job{ID: "web", Count: lab.Zero}
	p.repo.CommitJob(web)
	p.repo.Git("push", p.repo.Origin, "main:stale")
	p.repo.WriteJob(web.At("v2"))
	newer := p.sync()
	newer.waitSynced("web")

	p.startSync("--ref", "stale", "--notify-url", chat.url)
	chat.want("failed the project")
	wantRegistered(p, "web", "v2")
	if got := p.version("web"); got > 2 {
		t.Errorf("version %d; want at most one step back and one forward", got)
	}
}

func TestSyncRemembersAFailedRunUntilAGoodOne(t *testing.T) {
	t.Parallel()
	p, chat, outage := newProject(t, lab.Latest), newChat(t), lab.NewFlag(t).Set()
	p.repo.WriteJob(lab.Job{ID: "backup", Type: "batch", Cron: "0 0 1 1 *", CrashWhile: outage.Path})
	d := p.sync("--notify-url", chat.url)
	d.waitSynced("backup")
	p.run("force", "backup").Want(exitFailed)
	chat.want("failing backup")
	d.stop()

	// A purge leaves what garbage collection does: nothing.
	runs, _, err := p.cluster.API.Jobs().PrefixList("backup/")
	lab.Must(t, err)
	for _, run := range runs {
		_, _, err := p.cluster.API.Jobs().Deregister(run.ID, true, nil)
		lab.Must(t, err)
	}
	d = p.sync("--notify-url", chat.url)
	d.waitIdle("backup", "^failing synced")
	d.waitMetric(p.series("jobctl_failing", "backup"), 1)

	outage.Clear()
	p.run("force", "backup").Want(exitDone)
	chat.want("failing backup", "recovered backup")
}

func TestALoneSyncWhoseMirrorLagsBehindCIUndoesNothingAndAlerts(t *testing.T) {
	t.Parallel()
	p, chat := serverProject(t), newChat(t)
	web := lab.Job{ID: "web", Count: lab.Zero}
	first := p.repo.CommitJob(web)
	p.repo.Push()
	p.repo.CommitJob(web.At("v2"), lab.Job{ID: "extra", Count: lab.Zero})
	p.run("apply").Want(exitDone)
	// The mirror has the commit, but not yet on the branch.
	p.repo.Git("push", p.repo.Origin, "main:feature")

	fromMirror := []string{"--prune", "--repo", p.repo.Origin, "--ref", "main"}
	p.run(append([]string{"sync", "--once"}, fromMirror...)...).Want(exitBlocked)
	p.run(append([]string{"apply"}, fromMirror...)...).Want(exitBlocked).Says(`wait for the mirror`, `--allow-older`)
	d := p.startSync("--prune", "--notify-url", chat.url)
	chat.want("failed the project")
	wantRegistered(p, "web", "v2")
	p.wantLive("extra", "web")

	p.repo.Push()
	d.wake(p.repo.Git("rev-parse", "HEAD"))
	d.waitSynced("web", "extra")
	chat.want("failed the project", "recovered the project")

	// Now the branch has had the commit, so going back is a force-push.
	p.repo.Git("reset", "--hard", first)
	p.repo.Push()
	d.wake(first)
	lab.Eventually(t, "extra is pruned", func() bool { return *p.cluster.Job(t, "extra").Stop })
	wantRegistered(p, "web", "v1")
}
