package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/ptr"
)

// While a client stops the other tasks, the servers hear nothing of the crash.
func TestACrashBehindASlowSidecarIsNoSuccess(t *testing.T) {
	t.Parallel()
	placed := unjudgedJobs["system"]
	p := newProject(t, placed.version)
	tasks, job := p.watch("web"), placed.job
	job.Update.MinHealthy = 8 * time.Second
	p.repo.CommitJob(job.With(lab.Task{Name: "shipper", Kind: lab.PrestartSidecar, Linger: 20 * time.Second}))
	apply := p.start("apply")
	lab.Eventually(t, "Nomad sees the main task run", func() bool {
		return slices.ContainsFunc(p.cluster.Allocs(t, "web"), func(a *api.AllocationListStub) bool {
			return ptr.Value(a.TaskStates[lab.MainTask]).State == "running"
		})
	})
	tasks.WaitFor(lab.Counts{"v1": 1})
	lab.Must(t, tasks.Live()[0].Kill())
	apply.Wait().Want(exitFailed).Says(saysMainTask)
}
