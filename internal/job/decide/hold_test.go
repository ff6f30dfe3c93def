package decide

import (
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/job/record"
)

// heldBehind returns a world where v2 is rolling out and recorded, and v3 is held.
func heldBehind() *trial {
	tr := scene(blueprint{})
	tr.record = record.Record{
		Applied: record.Applied{Hash: "v2", Created: *tr.job().CreateIndex, Version: 1, Outcome: record.Open},
		Hold:    record.Hold{Hash: "v3", Version: 1, Outcome: record.Aborted},
	}
	return tr
}

func TestTheNewestSpecStaysHeld(t *testing.T) {
	healthy, failed := heldBehind(), heldBehind()
	healthy.churnUntil(func() bool { return *healthy.job().Stable })
	failed.fail("Failed due to progress deadline")
	failed.schedule()
	following := Memory{Following: true, Created: *failed.job().CreateIndex, Version: 1}

	for name, tc := range map[string]struct {
		world  *trial
		spec   string
		goal   Goal
		memory Memory
	}{
		"by a rollback of another spec":        {heldBehind(), "v3", Goal{Command: Rollback}, Memory{}},
		"by a rollback from an older commit":   {heldBehind(), "v2", Goal{Command: Rollback, Behind: "older"}, Memory{}},
		"when an older commit's spec succeeds": {healthy, "v2", Goal{Command: Apply, Behind: "older"}, following},
		"when an older commit's spec fails":    {failed, "v2", Goal{Command: Apply, Behind: "older"}, following},
	} {
		tc.goal.Desired = tc.world.desire(blueprint{name: tc.spec, count: 2})
		if step := Next(tc.world.observe(), tc.goal, tc.memory); step.Record.Hold.Hash != "v3" {
			t.Errorf("%s: the hold is %+v after: %s", name, step.Record.Hold, step.Reason)
		}
	}
}

func TestDroppingARolloutWarnsIfAutoRevertAddsAVersion(t *testing.T) {
	tr := failedHalfway()
	for _, a := range tr.tasks(func(a *task) bool { return a.spec == "v1" }) {
		tr.crash(a)
	}
	tr.register(blueprint{name: "v3", count: 2, canary: 1, autoRevert: true}.job(), false)
	tr.schedule()
	step := Next(tr.observe(), Goal{Command: Abort}, Memory{})
	if warnings := strings.Join(step.Warnings, "\n"); step.Do != FailDeployment || !strings.Contains(warnings, "auto_revert returns to version 0") {
		t.Errorf("got %s and warnings %q", step.Do, warnings)
	}
}
