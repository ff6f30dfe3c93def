package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
)

// yearly leaves it to the test when a periodic job runs.
const yearly = "0 3 29 2 *"

// launch starts a run of a periodic job as its schedule would, and returns the run's ID.
func (p *project) launch(id string) string {
	p.t.Helper()
	// A run is named for its second.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	evalID, _, err := p.cluster.API.Jobs().PeriodicForce(id, nil)
	lab.Must(p.t, err)
	eval, _, err := p.cluster.API.Evaluations().Info(evalID, nil)
	lab.Must(p.t, err)
	return eval.JobID
}

// runToItsEnd launches a run and waits until Nomad is done with it.
func (p *project) runToItsEnd(id string) string {
	p.t.Helper()
	run := p.launch(id)
	p.awaitEnd(run)
	return run
}

func (p *project) awaitEnd(run string) {
	p.t.Helper()
	lab.Eventually(p.t, run+" has ended", func() bool { return *p.cluster.Job(p.t, run).Status == "dead" })
}

// runsOf returns the runs of a job that has a last one.
func runsOf(t *testing.T, job diff.Job) *diff.Runs {
	t.Helper()
	if job.Runs == nil || job.Runs.Last == nil {
		t.Fatalf("job %q has no last run: %+v", job.ID, job.Runs)
	}
	return job.Runs
}

func TestAPeriodicJobIsJudgedByItsLastRun(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Oldest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, version)
			proxy, broken, slow := p.proxy(), lab.NewFlag(t), lab.NewFlag(t)
			p.withShortcut()
			backup := lab.Job{ID: "backup", Type: api.JobTypeBatch, Cron: yearly, CrashWhile: broken.Path, RunWhile: slow.Path}
			p.apply(backup).Want(exitDone)
			p.run("status", "--detailed-exitcode").Want(exitDone).Says(`no run has ended yet; next launch \d{4}-02-29`)
			p.runToItsEnd("backup")
			good := runsOf(t, p.statusOf("backup")).LastSuccess

			broken.Set()
			failed := p.runToItsEnd("backup")
			cause := fmt.Sprint(`its last run failed: task app on client\d exited with code `, lab.CrashCode)
			p.run("status", "--detailed-exitcode").Want(exitChanges).Says(`backup +periodic +failing`, cause, `last run .*, failed; last success 20`)
			p.run("status", "backup").Says(cause)
			if runs := runsOf(t, p.statusOf("backup")); runs.Last.ID != failed || good.IsZero() || !runs.LastSuccess.Equal(good) {
				t.Errorf("the runs are %+v, want %s as the last and a success at %s", runs, failed, good)
			}
			proxy.Reset()
			p.run("plan", "--detailed-exitcode").Want(exitDone).Says(`its last run failed`)
			wantRequests(t, "reading jobs for a plan", len(proxy.Matching(lab.Route(`/v1/job/`))), 0)
			p.run("apply").Want(exitDone).Says(`(?i)warning.*failing.*` + cause)

			// A run that is under way, or that someone stops, decides nothing.
			slow.Set()
			stopped := p.launch("backup")
			if job := p.statusOf("backup"); job.Health != diff.Failing || runsOf(t, job).Current == nil {
				t.Errorf("during a run, the job is %s with the runs %+v", job.Health, job.Runs)
			}
			_, _, err := p.cluster.API.Jobs().Deregister(stopped, false, nil)
			lab.Must(t, err)
			p.awaitEnd(stopped)
			p.run("status").Says(cause)

			slow.Clear()
			backup.Reschedules, backup.RescheduleSoon = 10, true
			p.apply(backup).Want(exitDone)
			retried := p.launch("backup")
			lab.Eventually(t, "the run has failed once", func() bool {
				allocs := p.cluster.Allocs(t, retried)
				return len(allocs) > 0 && allocs[0].ClientStatus == api.AllocClientStatusFailed
			})
			broken.Clear()
			// Nomad also calls a run dead between a failure and its rescheduling.
			lab.Eventually(t, "a later attempt is complete", func() bool {
				return slices.ContainsFunc(p.cluster.Allocs(t, retried), func(a *api.AllocationListStub) bool {
					return a.ClientStatus == api.AllocClientStatusComplete
				})
			})
			p.awaitEnd(retried)
			p.run("status", "--detailed-exitcode").Want(exitDone).Says(`last run .*, succeeded`)
			p.run("plan").Omits(`failing`)
		})
	}
}

func TestMonitorListsRunsAndOpensTheirLogs(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	broken := lab.NewFlag(t)
	backup := lab.Job{ID: "backup", Type: api.JobTypeBatch, Cron: yearly, CrashWhile: broken.Path}
	p.apply(backup).Want(exitDone)
	p.runToItsEnd("backup")

	c := onTerminal(t, p.jobctl, 100, 30, "watch", "--job", "*").sees(`▸ backup .*● healthy`, `last run .* ago, succeeded; next launch in`)
	c.press(enter).sees(`─ runs`, `▸ .*✓ complete`)
	broken.Set()
	p.apply(backup.At("v2")).Want(exitDone)
	p.runToItsEnd("backup")
	c.sees(`! failing`, `last success .* ago`, `▸ .*✗ failed .*exited with code.*\n.*✓ complete`)
	c.press(enter).sees(`v2 started`, lab.CrashMessage).press(escape).sees(`─ runs`)
	c.press("jl").sees(`v1 started`).press(escape).sees(`─ runs`).press(escape).sees(`▸ backup .*! failing`)
	c.press("l").sees(lab.CrashMessage).press("q").ends(exitDone)
}

func TestRunsThatSyncSawSurviveGarbageCollection(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{Clients: 1}))
	collect := func(runs ...string) {
		for _, run := range runs {
			lab.Eventually(t, run+" is collected", func() bool {
				lab.Must(t, p.cluster.API.System().GarbageCollect())
				return p.cluster.Job(t, run) == nil
			})
		}
	}
	broken := lab.NewFlag(t)
	p.apply(lab.Job{ID: "backup", Type: api.JobTypeBatch, Cron: yearly, CrashWhile: broken.Path}).Want(exitDone)
	good := p.runToItsEnd("backup")
	broken.Set()
	bad := p.runToItsEnd("backup")
	before := p.statusOf("backup")

	d := p.sync()
	lab.Eventually(t, "sync has stored the runs", func() bool { return p.ledgerMentions(`"runs"`) })
	d.stop()
	collect(good, bad)
	after := p.statusOf("backup")
	if after.Health != diff.Failing || after.Cause != before.Cause || !runsOf(t, after).LastSuccess.Equal(runsOf(t, before).LastSuccess) {
		t.Errorf("the job is %s (%s) with the runs %+v, want what it was: %s, %+v", after.Health, after.Cause, after.Runs, before.Cause, before.Runs)
	}

	// What was stored says nothing of a run that nobody saw.
	broken.Clear()
	collect(p.runToItsEnd("backup"))
	p.run("status", "--detailed-exitcode").Want(exitDone).Says(`last run unknown`)
}

func (p *project) ledgerMentions(text string) bool {
	p.t.Helper()
	variables := p.cluster.API.Variables()
	list, _, err := variables.PrefixList("jobctl/", nil)
	lab.Must(p.t, err)
	for _, listed := range list {
		// A lease may be gone by now.
		if v, _, err := variables.Read(listed.Path, nil); err == nil && strings.Contains(fmt.Sprint(v.Items), text) {
			return true
		}
	}
	return false
}
