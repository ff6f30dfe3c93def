package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// collectFailedDeployment runs the garbage collector until the job has no failed deployment on record.
func (p *project) collectFailedDeployment(id string) {
	p.t.Helper()
	lab.Eventually(p.t, "the failed deployment is collected", func() bool {
		lab.Must(p.t, p.cluster.API.System().GarbageCollect())
		left, _, err := p.cluster.API.Jobs().Deployments(id, true, nil)
		return err == nil && !slices.ContainsFunc(left, func(d *api.Deployment) bool { return d.Status == api.DeploymentStatusFailed })
	})
}

// Nomad can collect a failed deployment within five minutes, long before anyone looks.
func TestAFailureOutlivesItsDeployment(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Clients: 1})
	// One after the other, since each collects the others' garbage too.
	for name, tc := range map[string]struct {
		update  lab.Update
		watched bool
		tries   int
	}{
		"canaries":               {lab.Update{Canary: 1, AutoPromote: true}, true, 1},
		"auto_revert, unwatched": {lab.Update{AutoRevert: true}, false, 1},
		// Neither Nomad nor the ledger has a trace of this failure.
		"canaries, unwatched": {lab.Update{Canary: 1, AutoPromote: true}, false, 2},
	} {
		t.Run(name, func(t *testing.T) {
			p := projectOn(t, c.NewNamespace(t))
			tasks, pulling, broken := p.watch("web"), lab.NewFlag(t).Set(), lab.NewFlag(t).Set()
			job := lab.Job{ID: "web"}
			p.apply(job).Want(exitDone)
			job.Version, job.Update, job.PendingWhile, job.StartFailsWhile = "v2", tc.update, pulling.Path, broken.Path
			p.repo.CommitJob(job)
			apply := p.start("apply")
			lab.Eventually(t, "v2 is submitted", func() bool { return p.version("web") == 1 })
			if !tc.watched {
				apply.Signal(os.Interrupt)
				apply.Wait()
			}
			pulling.Clear()
			if tc.watched {
				apply.Wait().Want(exitFailed)
			}
			if tc.update.AutoRevert {
				waitForAutoRevert(p, "web")
			} else {
				p.cluster.WaitDeployment(t, "web", api.DeploymentStatusFailed)
			}
			// An evaluation that came after the collection would have Nomad itself try again.
			lab.Eventually(t, "Nomad is through with the failure", func() bool {
				alive := slices.ContainsFunc(p.cluster.Allocs(t, "web"), func(a *api.AllocationListStub) bool {
					return a.JobVersion == 1 && a.ClientStatus != api.AllocClientStatusFailed && a.ClientStatus != api.AllocClientStatusComplete
				})
				evals, _, err := p.cluster.API.Jobs().Evaluations("web", nil)
				due := func(e *api.Evaluation) bool { return e.Status == api.EvalStatusPending && e.WaitUntil.IsZero() }
				return !alive && err == nil && !slices.ContainsFunc(evals, due)
			})
			p.collectFailedDeployment("web")

			untouched := p.untouched("web")
			p.run("status", "--detailed-exitcode").Want(exitChanges)
			for range 2 {
				p.run("apply").Want(exitFailed)
			}
			untouched()
			if n := tasks.Started()["v2"]; n > tc.tries {
				t.Errorf("the bad spec was started %d times, want at most %d", n, tc.tries)
			}

			broken.Clear()
			p.run("force", "web").Want(exitDone)
			tasks.WaitFor(lab.Counts{"v2": 1})
			wantAtMostTwoVersions(t, tasks)
			wantSettled(p, "web", tasks)
		})
	}
}
