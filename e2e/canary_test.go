package e2e

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

var canaryJob = lab.Job{ID: "web", Update: lab.Update{Canary: 1}}

// withNextCanary returns a project that runs canaryJob, and has its v2 committed.
func withNextCanary(t *testing.T, version string) (*project, *lab.Watcher) {
	t.Helper()
	p := newProject(t, version)
	tasks := p.watch("web")
	p.apply(canaryJob).Want(exitDone)
	p.repo.CommitJob(canaryJob.At("v2"))
	return p, tasks
}

func TestCanariesAwaitAPersonByDefault(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p, tasks := withNextCanary(t, version)
		for range 2 {
			p.run("apply").Want(exitDone).Says(`jobctl promote .*web`)
			if d := p.cluster.Deployment(t, "web").TaskGroups["main"]; d.Promoted || d.HealthyAllocs != 1 {
				t.Fatalf("want one healthy canary, unpromoted; got %+v", d)
			}
		}
		tasks.Want(lab.Counts{"v1": 1, "v2": 1})

		p.run("promote", "web").Want(exitDone)
		tasks.WaitFor(lab.Counts{"v2": 1})
		p.run("apply").Want(exitDone).Omits("jobctl promote")
		wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1})
	})
}

func TestCanariesArePromotedOnRequest(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		settings string
		args     []string
	}{
		"flag":    {args: []string{"apply", "--promote"}},
		"setting": {args: []string{"apply"}, settings: `rollout "w*" { canary = "auto" }`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, tasks := withNextCanary(t, lab.Latest)
			p.settings(tc.settings)
			p.run(tc.args...).Want(exitDone)
			if d := p.cluster.Deployment(t, "web"); d.Status != api.DeploymentStatusSuccessful {
				t.Errorf("the deployment is %s at exit 0", d.Status)
			}
			tasks.WaitFor(lab.Counts{"v2": 1})
		})
	}
}

func TestCrashingCanaryIsNeverPromoted(t *testing.T) {
	t.Parallel()
	p, tasks := withNextCanary(t, lab.Latest)
	same := samePIDs(t, tasks)
	p.repo.CommitJob(canaryJob.At("v2").Crashing())
	p.run("apply", "--promote").Want(exitFailed).Says(saysWhyItCrashed...)
	if r := p.run("promote", "web"); r.Code == exitDone {
		t.Error("promote exited 0")
	}
	same()
}

func TestWaitPromotionEndsWithThePersonsDecision(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]struct {
		code    int
		running lab.Counts
	}{
		"promote": {exitDone, lab.Counts{"v2": 1}},
		"abort":   {exitFailed, lab.Counts{"v1": 1}},
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p, tasks := withNextCanary(t, lab.Latest)
			apply := p.start("apply", "--wait-promotion")
			p.cluster.WaitCanaries(t, "web")
			p.staysUntouched(p.untouched("web"))
			if !apply.Running() {
				t.Fatal("apply did not wait")
			}
			p.run(command, "web").Want(exitDone)
			apply.Wait().Want(want.code)
			tasks.WaitFor(want.running)
		})
	}
}
