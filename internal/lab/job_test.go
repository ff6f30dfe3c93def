package lab_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestWatcherFollowsARollout(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		c := lab.Shared(t, version)
		tasks := c.Watch(t, "web")
		linger, crash := lab.NewFlag(t).Set(), lab.NewFlag(t)
		job := lab.Job{ID: "web", LingerWhile: linger.Path, CrashWhile: crash.Path, NoReschedule: true, Update: lab.Update{Canary: 1, AutoPromote: true}}
		c.Deploy(t, job)
		c.Deploy(t, job.At("v2"))
		tasks.Want(lab.Counts{"v1": 1, "v2": 1})
		linger.Clear()
		tasks.WaitFor(lab.Counts{"v2": 1})
		crash.Set()
		tasks.WaitFor(nil)
		if diff := cmp.Diff([]string{"v1", "v2"}, tasks.PeakVersions()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestARealisticJobRunsItsHooksSidecarsAndChecks(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		c := lab.Shared(t, version)
		tasks := c.Watch(t, "web")
		linger, sick := lab.NewFlag(t).Set(), lab.NewFlag(t)
		job := lab.Job{ID: "web", Checks: []lab.Check{{Name: "ready", FailWhile: sick.Path}}}.Realistic()
		c.Deploy(t, job.With(lab.Task{Name: "proxy", LingerWhile: linger.Path}))
		tasks.Want(lab.Counts{"v1": 1})
		tasks.Task("logs").Want(lab.Counts{"v1": 1})
		tasks.Task("setup").Want(nil)

		c.WaitCheck(t, "web", "ready", lab.CheckPasses)
		sick.Set()
		c.WaitCheck(t, "web", "ready", lab.CheckFails)
		sick.Clear()
		c.WaitCheck(t, "web", "ready", lab.CheckPasses)

		job.Groups = []lab.Group{{Name: "renamed"}}
		c.Register(t, job.At("v2"))
		tasks.WaitFor(lab.Counts{"v2": 1})
		tasks.Task("proxy").Want(lab.Counts{"v1": 1})
		if tasks.Peak() != 2 {
			t.Errorf("the peak is %v, want both versions", tasks.PeakVersions())
		}
		linger.Clear()
		lab.Eventually(t, "the poststop task has run", func() bool { return tasks.Task("cleanup").Started()["v1"] == 1 })
	})
}

func TestHCLParsesToTheAPIForm(t *testing.T) {
	t.Parallel()
	c := lab.Shared(t, lab.Latest)
	for _, job := range []lab.Job{
		{ID: "plain"},
		{ID: "zero", Count: lab.Zero, Update: lab.Update{MaxParallel: lab.Zero}},
		{
			ID: "full", Priority: 60, Datacenters: []string{"dc1"}, NodePool: "default", Meta: map[string]string{"team": "a"},
			Constraints: []*api.Constraint{api.NewConstraint("${meta.rack}", "=", "none")},
			Env:         map[string]string{"A": `"b"`}, PendingWhile: "/it's", Reschedules: 2, Restarts: 1,
			Groups: []lab.Group{{Name: "a", Port: 8080}, {Name: "b", Update: &lab.Update{Canary: 1}}},
		},
		lab.Job{ID: "realistic", Leader: true, ShutdownDelay: time.Second, Restarts: 1, RestartModeDelay: true}.Realistic(),
		{ID: "system", Type: "system"},
		{ID: "sysbatch", Type: "sysbatch"},
		{ID: "periodic", Type: "batch", Cron: "@yearly", ProhibitOverlap: true},
		{ID: "parameterized", Type: "batch", Parameterized: true},
	} {
		parsed, err := c.API.Jobs().ParseHCL(job.HCL(), true)
		if err != nil {
			t.Fatalf("%v\n%s", err, job.HCL())
		}
		want := job.API()
		want.Canonicalize()
		if diff := cmp.Diff(want, parsed); diff != "" {
			t.Errorf("%s: %s", job.ID, diff)
		}
		lab.EachVersion(t, func(t *testing.T, version string) {
			_, _, err := lab.Shared(t, version).API.Jobs().Plan(job.API(), false, nil)
			lab.Must(t, err)
		})
	}
}
