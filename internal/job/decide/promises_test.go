package decide

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

func TestMain(m *testing.M) {
	// The same cases on every run; -rapid.seed and -rapid.checks on the command line try others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.steps": "120", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A run is one jobctl process.
type run struct {
	goal   Goal
	spec   blueprint
	memory Memory
}

// A trial lets pushes, runs, people and Nomad take turns in any order.
type trial struct {
	world
	commits []blueprint
	runs    []*run
	// excused says that a run has warned of a third version, as the gate's table allows.
	excused bool
	// asked counts how often each spec may be registered: once a push, and once a force.
	asked map[string]int
	// newest is the latest commit that a run has recorded.
	newest int64
}

func (tr *trial) push(t *rapid.T) {
	b := blueprint{
		name: fmt.Sprint("spec", len(tr.commits)), count: 2, canary: rapid.IntRange(0, 1).Draw(t, "canary"),
		autoPromote: rapid.Bool().Draw(t, "auto_promote"), autoRevert: rapid.Bool().Draw(t, "auto_revert"),
		bad: rapid.IntRange(0, 3).Draw(t, "bad") == 0, locked: rapid.Bool().Draw(t, "locked"),
	}
	tr.commits = append(tr.commits, b)
	tr.asked[b.name]++
	tr.start(Apply, len(tr.commits)-1).goal.Supersede = rapid.Bool().Draw(t, "supersede")
}

func (tr *trial) start(command Command, commit int) *run {
	own := record.Commit{ID: fmt.Sprint("commit", commit), Time: int64(commit)}
	r := &run{spec: tr.commits[commit], goal: Goal{
		Command: command, Owner: record.Owner{Project: "shop"}, Commit: own,
	}}
	tr.runs = append(tr.runs, r)
	return r
}

// A death is where a run is killed within a step.
type death int

const (
	survives death = iota
	afterRecord
	afterAct
)

// step lets one run decide and act. The lease makes that one turn.
func (tr *trial) step(t *rapid.T, r *run, dies death) (step Step, ended bool) {
	s := tr.observe()
	r.goal.Desired, r.goal.Behind = tr.desire(r.spec), ""
	if r.goal.Commit.Time < s.Record.Seen.Time {
		r.goal.Behind = "the commit is older"
	}
	step = Next(s, r.goal, r.memory)
	t.Logf("%s of %s: %s %s: %s", r.goal.Command, r.spec.name, step.Do, step.Outcome, step.Reason)
	tr.check(t, r, s, step)
	tr.record, tr.newest = step.Record, max(tr.newest, step.Record.Seen.Time)
	if dies != afterRecord && !tr.act(step) {
		t.Fatalf("Nomad would refuse to %s", step.Do)
	}
	r.memory = step.Memory
	if ended = step.Do == Finish || dies != survives; ended {
		tr.runs = slices.DeleteFunc(tr.runs, func(other *run) bool { return other == r })
	}
	return step, ended
}

func (tr *trial) check(t *rapid.T, r *run, s *state.State, step Step) {
	tr.excused = tr.excused || slices.ContainsFunc(step.Warnings, func(w string) bool { return strings.Contains(w, "three versions") })
	switch {
	case step.Do == Submit && step.FromGit && r.goal.Commit.Time < tr.newest:
		t.Fatalf("commit %d overwrites commit %d", r.goal.Commit.Time, tr.newest)
	case step.Do == Submit && step.FromGit && r.goal.Command == Apply && r.goal.Desired.Live:
		t.Fatal("a spec that is live is submitted again")
	case step.Do == PromoteCanaries && s.Paused():
		t.Fatal("a paused deployment is promoted")
	case step.Outcome.Good() && r.goal.Command == Apply && !strings.Contains(step.Reason, "has since submitted"):
		up := tr.tasks(func(a *task) bool {
			return a.wanted() && a.ClientStatus == api.AllocClientStatusRunning && strings.HasPrefix(a.spec, r.spec.name)
		})
		if len(up) < r.spec.count {
			t.Fatalf("exit 0 with %d of %d running", len(up), r.spec.count)
		}
	}
}

func (tr *trial) invariants(t *rapid.T) {
	if running := tr.running(); len(running) > 2 && !tr.excused {
		t.Fatalf("%v run at once", running)
	}
	for name, n := range tr.registered {
		if n > tr.asked[name] {
			t.Fatalf("%s was registered %d times, and asked for %d times", name, n, tr.asked[name])
		}
	}
}

// churn lets Nomad do all that it can by itself.
func (tr *trial) churn() {
	if len(tr.versions) > 0 {
		tr.schedule()
		for _, a := range tr.tasks((*task).alive) {
			tr.advance(a)
		}
	}
}

func (tr *trial) actions() map[string]func(*rapid.T) {
	pick := func(t *rapid.T) *task {
		alive := tr.tasks((*task).alive)
		if len(alive) == 0 {
			t.Skip()
		}
		return alive[rapid.IntRange(0, len(alive)-1).Draw(t, "allocation")]
	}
	turn := func(t *rapid.T) {
		if len(tr.runs) == 0 {
			t.Skip()
		}
		dies := rapid.SampledFrom([]death{survives, survives, survives, survives, survives, survives, afterRecord, afterAct}).Draw(t, "death")
		tr.step(t, tr.runs[rapid.IntRange(0, len(tr.runs)-1).Draw(t, "run")], dies)
	}
	return map[string]func(*rapid.T){
		"": tr.invariants, "turn": turn, "another turn": turn, "a third turn": turn,
		"schedule": func(*rapid.T) { tr.schedule() },
		"advance":  func(t *rapid.T) { tr.advance(pick(t)) },
		"churn":    func(*rapid.T) { tr.churn() },
		"surprise": func(t *rapid.T) {
			tip := len(tr.commits) - 1
			switch rapid.SampledFrom([]string{"push", "push", "promote", "promote", "apply", "slow pipeline", "crash", "force", "abort", "rollback"}).Draw(t, "what") {
			case "push":
				tr.push(t)
			case "promote":
				_ = len(tr.versions) > 0 && tr.promote()
			case "apply":
				tr.start(Apply, tip)
			case "slow pipeline":
				tr.start(Apply, rapid.IntRange(0, tip).Draw(t, "commit"))
			case "crash":
				tr.crash(pick(t))
			case "force":
				tr.asked[tr.start(Force, tip).spec.name]++
			case "abort":
				tr.start(Abort, tip)
			case "rollback":
				tr.start(Rollback, tip)
			}
		},
	}
}

// finish runs one command alone, with a person at hand who promotes.
func (tr *trial) finish(t *rapid.T, r *run) Step {
	r.goal.WaitPromotion = true
	for range 200 {
		step, ended := tr.step(t, r, survives)
		if ended {
			return step
		}
		if step.For == Person || step.For == Promotion {
			tr.promote()
		}
		tr.churn()
		tr.invariants(t)
	}
	t.Fatalf("%s does not come to an end", r.goal.Command)
	return Step{}
}

func TestThePromisesHoldInAnyOrderOfEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr := &trial{world: world{registered: map[string]int{}}, asked: map[string]int{}}
		tr.push(t)
		t.Repeat(tr.actions())

		// Whatever has happened, a good spec gets there, with a force at the most.
		tr.runs = nil
		good := blueprint{name: "good", count: 2, locked: rapid.Bool().Draw(t, "locked")}
		tr.commits, tr.asked[good.name] = append(tr.commits, good), 1
		if step := tr.finish(t, tr.start(Apply, len(tr.commits)-1)); !step.Outcome.Good() {
			t.Fatalf("a good spec ends as %s: %s", step.Outcome, step.Reason)
		}
		if tr.record.Step != (record.Step{}) || tr.record.Hold != (record.Hold{}) {
			t.Fatalf("left in the record: %+v", tr.record)
		}
		before := tr.index
		if step := tr.finish(t, tr.start(Apply, len(tr.commits)-1)); step.Outcome != Unchanged || tr.index != before {
			t.Fatalf("a second apply ends as %s, after %d writes", step.Outcome, tr.index-before)
		}
	})
}
