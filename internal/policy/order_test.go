package policy

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
)

var database = job.Key{Namespace: "default", ID: "db"}

func TestStages(t *testing.T) {
	for member, want := range map[Member]Stage{
		{InGit: true}:                          ApplyJobs,
		{InGit: true, Needed: true}:            ApplyJobs,
		{InGit: true, Own: true}:               ApplyOwnJob,
		{InGit: true, Own: true, Needed: true}: ApplyJobs,
		{}:                                     PruneJobs,
		{Own: true}:                            PruneJobs,
	} {
		if got := member.Stage(); got != want {
			t.Errorf("%+v is in stage %d, want %d", member, got, want)
		}
	}
}

func TestMayPrune(t *testing.T) {
	for _, c := range []struct {
		errors   int
		outcomes []decide.Outcome
		ok       bool
		inTheWay int
	}{
		{0, nil, true, -1},
		{0, []decide.Outcome{decide.Unchanged, decide.Succeeded, decide.Healed, decide.Drifted}, true, -1},
		{1, []decide.Outcome{decide.Succeeded}, false, -1},
		{0, []decide.Outcome{decide.Succeeded, decide.AwaitingPromotion, decide.Failed}, false, 1},
		{0, []decide.Outcome{decide.Blocked}, false, 0},
		{0, []decide.Outcome{""}, false, 0},
	} {
		if ok, inTheWay := MayPrune(c.errors, c.outcomes); ok != c.ok || inTheWay != c.inTheWay {
			t.Errorf("%d errors and %q give %t and %d, want %t and %d", c.errors, c.outcomes, ok, inTheWay, c.ok, c.inTheWay)
		}
	}
}

func TestWhatDependentsWaitFor(t *testing.T) {
	for dependency, want := range map[Dependency]string{
		{database, state.Service, decide.None, state.Healthy}:   "",
		{database, state.Service, decide.None, state.Failing}:   "",
		{database, state.Batch, decide.None, state.Complete}:    "",
		{database, state.Service, decide.Update, state.Healthy}: "db to be healthy",
		{database, state.Service, decide.Heal, state.Degraded}:  "db to be healthy",
		{database, state.Service, "", ""}:                       "db to be healthy",
		{database, state.Batch, decide.None, state.Working}:     "db to be complete",
		{database, state.Batch, decide.Hold, state.Failed}:      "db to be no longer held, and complete",
	} {
		if got := dependency.Awaited(); got != want {
			t.Errorf("%+v: %q, want %q", dependency, got, want)
		}
	}
}

func TestARunAwaitsADependencyAsThePlanSays(t *testing.T) {
	for health, want := range map[state.Health]decide.Outcome{
		state.Healthy: decide.Unchanged, state.Complete: decide.Unchanged, state.Failing: decide.Unchanged,
		state.Rolling: "", state.Working: "",
		state.AwaitingPromotion: decide.Blocked, state.Paused: decide.Blocked, state.Stalled: decide.Blocked,
		state.Degraded: decide.Blocked, state.Failed: decide.Blocked, state.Stopped: decide.Blocked, state.Absent: decide.Blocked,
	} {
		diagnosis := state.Diagnosis{Health: health}
		if step := awaitStep(diagnosis, ""); step.Outcome != want || (step.Do == decide.Wait) != (want == "") {
			t.Errorf("%s gives %s %q, want %q", health, step.Do, step.Outcome, want)
		}
		if awaited := (Dependency{Action: decide.None, Health: health}).Awaited(); (awaited == "") != (want == decide.Unchanged) {
			t.Errorf("%s ends as %q, and a plan waits for %q", health, want, awaited)
		}
		if step := awaitStep(diagnosis, "it is held"); step.Outcome != decide.Blocked {
			t.Errorf("%s with another spec ends as %q", health, step.Outcome)
		}
	}
}

func TestWhatHoldsBackADependentHoldsBackPruning(t *testing.T) {
	all := []decide.Outcome{
		decide.Unchanged, decide.Succeeded, decide.Healed, decide.Drifted,
		decide.AwaitingPromotion, decide.Failed, decide.Exhausted, decide.Blocked, decide.Errored,
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		var outcomes []decide.Outcome
		for range random.IntN(5) {
			outcomes = append(outcomes, all[random.IntN(len(all))])
		}
		want := slices.IndexFunc(outcomes, func(o decide.Outcome) bool { return strings.Contains(Obstacle(database, o), "depends on db") })
		if ok, inTheWay := MayPrune(0, outcomes); inTheWay != want || ok != (want < 0) {
			t.Fatalf("%q give %t and %d, and the first obstacle is %d", outcomes, ok, inTheWay, want)
		}
	}
}

func TestNeedsYieldsWhatCanBeReachedOnce(t *testing.T) {
	const jobs = 8
	random := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		var direct [jobs][]int
		var reaches [jobs][jobs]bool
		for range random.IntN(2 * jobs) {
			from, to := random.IntN(jobs), random.IntN(jobs)
			direct[from] = append(direct[from], to)
			reaches[from][to] = true
		}
		for via := range jobs {
			for from := range jobs {
				for to := range jobs {
					reaches[from][to] = reaches[from][to] || (reaches[from][via] && reaches[via][to])
				}
			}
		}
		var want []int
		for to := 1; to < jobs; to++ {
			if reaches[0][to] {
				want = append(want, to)
			}
		}
		if got := slices.Sorted(Needs(0, func(j int) []int { return direct[j] })); !slices.Equal(got, want) {
			t.Fatalf("in %v, job 0 needs %v, want %v", direct, got, want)
		}
	}
}
