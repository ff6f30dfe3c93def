package decide

import (
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/spec"
)

// scene returns a world where v1 has rolled out, and v2 is registered and scheduled.
func scene(v2 blueprint) *trial {
	tr := &trial{world: world{registered: map[string]int{}}}
	tr.register(blueprint{name: "v1", count: 2}.job(), false)
	tr.churnUntil(func() bool { return *tr.job().Stable })
	v2.name, v2.count = "v2", 2
	tr.register(v2.job(), false)
	tr.schedule()
	return tr
}

func (tr *trial) churnUntil(done func() bool) *trial {
	for !done() {
		tr.churn()
	}
	tr.schedule()
	return tr
}

func canariesHealthy(b blueprint) *trial {
	b.canary = 1
	tr := scene(b)
	return tr.churnUntil(func() bool { return tr.observe().Canaries().Ready() })
}

func failedHalfway() *trial {
	tr := scene(blueprint{})
	tr.churn()
	tr.fail("Failed due to progress deadline")
	tr.schedule()
	return tr
}

func TestGate(t *testing.T) {
	paused := canariesHealthy(blueprint{autoPromote: true})
	paused.deployment().Status = api.DeploymentStatusPaused
	finished := scene(blueprint{})
	finished.churnUntil(func() bool { return *finished.job().Stable })
	stopping := scene(blueprint{})
	stopping.churnUntil(func() bool { return *stopping.job().Stable })
	stopping.allocs[0].ClientStatus = api.AllocClientStatusRunning
	unstable := failedHalfway()
	*unstable.versions[1].Stable = false

	for name, tc := range map[string]struct {
		world   *trial
		spec    string
		goal    Goal
		want    Act
		warning string
	}{
		"opens on a settled job":               {finished, "v3", Goal{}, Submit, ""},
		"waits for a rollout":                  {scene(blueprint{}), "v3", Goal{}, Wait, ""},
		"waits for a slow shutdown":            {stopping, "v3", Goal{}, Wait, ""},
		"waits for that also when superseding": {stopping, "v3", Goal{Supersede: true}, Wait, ""},
		"waits for a promotion":                {canariesHealthy(blueprint{}), "v3", Goal{}, Wait, ""},
		"--promote is not for another's":       {canariesHealthy(blueprint{}), "v3", Goal{Promote: true}, Wait, ""},
		"ends a stalled auto_promote":          {canariesHealthy(blueprint{autoPromote: true}), "v3", Goal{}, PromoteCanaries, ""},
		"leaves a paused one":                  {paused, "v3", Goal{}, Wait, ""},
		"supersedes by flag":                   {canariesHealthy(blueprint{}), "v3", Goal{Supersede: true}, FailDeployment, ""},
		"supersedes by setting":                {paused, "v3", Goal{Settings: spec.Settings{Pending: spec.PendingSupersede}}, FailDeployment, ""},
		"lets a spec that still runs through":  {canariesHealthy(blueprint{}), "v1", Goal{}, Submit, ""},
		"reverts what failed halfway":          {failedHalfway(), "v3", Goal{}, Revert, ""},
		"or goes forward":                      {failedHalfway(), "v3", Goal{Settings: spec.Settings{Failed: spec.FailedForward}}, Submit, "three versions"},
		"or holds":                             {failedHalfway(), "v3", Goal{Settings: spec.Settings{Failed: spec.FailedHold}}, Finish, ""},
		"goes forward with nothing stable":     {unstable, "v3", Goal{}, Submit, "no stable version"},
		"is skipped on request":                {scene(blueprint{}), "v3", Goal{AllowMixed: true}, Submit, "--allow-mixed"},
	} {
		t.Run(name, func(t *testing.T) {
			tc.goal.Command, tc.goal.Desired = Apply, tc.world.desire(blueprint{name: tc.spec, count: 2})
			step := Next(tc.world.observe(), tc.goal, Memory{})
			warnings := strings.Join(step.Warnings, "\n")
			if step.Do != tc.want || !strings.Contains(warnings, tc.warning) || (tc.warning == "" && warnings != "") {
				t.Errorf("got %s (%s) and warnings %q, want %s and %q", step.Do, step.Reason, warnings, tc.want, tc.warning)
			}
		})
	}
}

func TestAJobsNameStaysOneWordInAShell(t *testing.T) {
	for key, want := range map[job.Key]string{
		{Namespace: "default", ID: "web"}:           "web",
		{Namespace: "shop", ID: "web"}:              "shop/web",
		{Namespace: "default", ID: "--purge"}:       "default/--purge",
		{Namespace: "default", ID: "a;b"}:           "'a;b'",
		{Namespace: "default", ID: "it's$(uptime)"}: `'it'\''s$(uptime)'`,
	} {
		if got := key.Argument(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
