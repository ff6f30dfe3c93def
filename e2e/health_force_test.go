package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestForceStartsATaskThatWaitsOutItsRestartDelay(t *testing.T) {
	t.Parallel()
	for name, others := range map[string][]lab.Task{"alone": nil, "beside a sidecar": {logShipper}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			tasks, cause := p.watch("web"), lab.NewFlag(t)
			p.apply(lab.Job{ID: "web", CrashWhile: cause.Path, Restarts: 1, RestartModeDelay: true, Tasks: others}).Want(exitDone)
			cause.Set()
			p.waitRestartDelay("web", 2)
			cause.Clear()
			tasks.Want(nil)

			p.wantStatus("web", "degraded")
			p.run("force", "web", "--timeout", lab.Patience.String()).Want(exitDone)
			tasks.Want(lab.Counts{"v1": 1})
			wantSettled(p, "web", tasks)
		})
	}
}

func TestForceKeepsProhibitOverlap(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks, working := p.watch("billing"), lab.NewFlag(t).Set()
	p.apply(lab.Job{ID: "billing", Type: api.JobTypeBatch, Cron: "0 0 29 2 *", ProhibitOverlap: true, RunWhile: working.Path}).Want(exitDone)
	_, _, err := p.cluster.API.Jobs().PeriodicForce("billing", nil)
	lab.Must(t, err)
	tasks.WaitFor(lab.Counts{"v1": 1})
	// A run is named for the second of its launch, so another in that second would be the same.
	lab.Eventually(t, "that second is over", func() bool { return time.Since(tasks.All()[0].Started) > time.Second })

	force := p.start("force", "billing")
	lab.Eventually(t, "force has waited or launched", func() bool { return strings.Contains(force.Output(), "waiting") || len(tasks.All()) > 1 })
	lab.Consistently(t, 3*time.Second, "one run has started", func() bool { return len(tasks.All()) == 1 })
	working.Clear()
	force.Wait().Want(exitDone)
	wantStarted(t, tasks, lab.Counts{"v1": 2})
	tasks.Want(nil)
}
