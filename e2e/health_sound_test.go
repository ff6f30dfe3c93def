package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// restartByHand does what `nomad alloc restart` does, and waits until Nomad sees the same tasks run again.
func restartByHand(p *project, allocID string) {
	p.t.Helper()
	states := func() map[string]*api.TaskState {
		a, _, err := p.cluster.API.Allocations().Info(allocID, nil)
		lab.Must(p.t, err)
		return a.TaskStates
	}
	before := states()
	lab.Must(p.t, p.cluster.API.Allocations().Restart(&api.Allocation{ID: allocID}, "", nil))
	lab.Until(p.t, func() error {
		for name, now := range states() {
			back := now.State == "running" && now.Restarts > before[name].Restarts
			if before[name].State == "running" && !back {
				return fmt.Errorf("task %q has yet to restart", name)
			}
		}
		return nil
	})
}

func TestASoundJobNeverLooksSick(t *testing.T) {
	t.Parallel()
	jobs := maps.Clone(unjudgedJobs)
	jobs["two groups with a deployment"] = placedJob{lab.Latest, lab.Job{ID: "web", Groups: []lab.Group{
		{Name: "front"}, {Name: "worker", Tasks: []lab.Task{{Name: "metrics", Kind: lab.PoststartSidecar}}},
	}}}
	jobs["the oldest Nomad"] = placedJob{lab.Oldest, lab.Job{ID: "web"}}
	for name, placed := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, placed.version)
			tasks, job := p.watch("web"), placed.job.Realistic().With(lab.Task{Name: "announce", Kind: lab.Poststart})
			job.Leader = true
			whole := lab.Counts{"v1": max(1, len(job.Groups))}
			p.apply(job).Want(exitDone).Omits(saysWarning)
			tasks.Want(whole)
			p.wantStatus("web", "healthy")

			lab.Eventually(t, "the poststart task has ended", func() bool {
				return !slices.ContainsFunc(p.cluster.Allocs(t, "web"), func(a *api.AllocationListStub) bool { return a.TaskStates["announce"].State != "dead" })
			})

			// As many crashes would make the job "failing".
			for range 3 {
				restartByHand(p, tasks.All()[0].AllocID)
			}
			tasks.WaitFor(whole)
			p.cluster.WaitCheck(t, "web", "alive", lab.CheckPasses)
			same := samePIDs(t, tasks)
			p.run("status", "--detailed-exitcode").Want(exitDone)
			p.run("force", "web").Want(exitDone).Says("nothing to do")
			wantSettled(p, "web", tasks)
			p.wantStatus("web", "healthy")
			same()
		})
	}
}

// When the leader ends, Nomad kills the tasks beside it.
func TestABatchJobIsCompleteWhenItsLeaderIs(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks, working := p.watch("report"), lab.NewFlag(t).Set()
	job := lab.Job{ID: "report", Type: api.JobTypeBatch, Leader: true, RunWhile: working.Path}
	p.repo.CommitJob(job.Realistic().With(logShipper))
	apply := p.start("apply")
	tasks.Task(logShipper.Name).WaitFor(lab.Counts{"v1": 1})
	working.Clear()
	apply.Wait().Want(exitDone)
	wantStarted(t, tasks, lab.Counts{"v1": 1})
	wantStarted(t, tasks.Task("cleanup"), lab.Counts{"v1": 1})
	tasks.Task(logShipper.Name).Want(nil)
	p.wantStatus("report", "complete")
}
