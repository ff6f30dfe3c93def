package policy

import (
	"fmt"
	"iter"
	"slices"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
)

// A Stage is a part of a run. It starts when the one before it has ended.
type Stage int

// The stages, in their order.
const (
	ApplyJobs Stage = iota
	PruneJobs
	// ApplyOwnJob comes last, since rolling out the job that runs jobctl ends the run.
	ApplyOwnJob
)

// Stages returns the stages in their order.
func Stages() []Stage { return []Stage{ApplyJobs, PruneJobs, ApplyOwnJob} }

// A Member is what decides the stage of a job.
type Member struct {
	InGit bool
	// Own says that the job runs jobctl itself, and Needed that another job depends on it.
	Own, Needed bool
}

// Stage returns when the job has its turn.
func (m Member) Stage() Stage {
	switch {
	case !m.InGit:
		return PruneJobs
	case m.Own && !m.Needed:
		return ApplyOwnJob
	}
	return ApplyJobs
}

// MayPrune reports whether pruning may go ahead, given the number of the plan's errors
// and the outcomes of the jobs in Git. A job that has no outcome yet has "". inTheWay is
// the index of the first outcome that forbids it, or -1.
func MayPrune[O Outcome](planErrors int, outcomes []O) (ok bool, inTheWay int) {
	inTheWay = slices.IndexFunc(outcomes, func(o O) bool { return !Finished(o) })
	return planErrors == 0 && inTheWay < 0, inTheWay
}

// Needs yields all that a job depends on, directly or not, each once and the nearest first.
// Pass (*spec.Spec).Needs as direct.
func Needs[Job comparable](of Job, direct func(Job) []Job) iter.Seq[Job] {
	return func(yield func(Job) bool) {
		seen := map[Job]bool{of: true}
		for queue := slices.Clone(direct(of)); len(queue) > 0; queue = queue[1:] {
			need := queue[0]
			if seen[need] {
				continue
			}
			seen[need] = true
			if !yield(need) {
				return
			}
			queue = append(queue, direct(need)...)
		}
	}
}

// Ready reports whether a job that runs its spec in Git lets its dependents be submitted.
// A failing job does: applying it changes nothing, so they would wait for ever.
func Ready(health state.Health) bool {
	return health == state.Healthy || health == state.Complete || health == state.Failing
}

// A Dependency is a job that another depends on, as a plan has it.
type Dependency struct {
	Key    job.Key
	Kind   state.Kind
	Action decide.Action // "" if the plan does not cover the job
	Health state.Health
}

// Awaited says what a plan's dependents wait for, or is "" if they need not.
func (d Dependency) Awaited() string {
	if d.Action == decide.None && Ready(d.Health) {
		return ""
	}
	until := "healthy"
	if d.Kind.Finishes() {
		until = "complete"
	}
	if d.Action == decide.Hold {
		until = "no longer held, and " + until
	}
	return d.Key.String() + " to be " + until
}

// Obstacle says why a job's dependents cannot be submitted after its run, or is "".
func Obstacle[O Outcome](k job.Key, outcome O) string {
	switch {
	case Finished(outcome):
		return ""
	case decide.Outcome(outcome) == decide.AwaitingPromotion:
		return fmt.Sprintf("it depends on %s, whose canaries await promotion; promote them and run this again, or use --promote or --wait-promotion", k)
	}
	return fmt.Sprintf("it depends on %s, which ended as %s", k, outcome)
}

// Await returns the next step towards a dependency that the run does not apply itself:
// it waits, or finishes as Unchanged when the job is ready and as Blocked when it will not be.
func Await(s *state.State, goal decide.Goal) decide.Step {
	step := awaitStep(decide.AsDependency(s, goal))
	step.Record = s.Record
	return step
}

func awaitStep(diagnosis state.Diagnosis, notApplied string) decide.Step {
	switch health := diagnosis.Health; {
	case notApplied != "":
		return decide.Step{Do: decide.Finish, Outcome: decide.Blocked, Reason: notApplied}
	case Ready(health):
		return decide.Step{Do: decide.Finish, Outcome: decide.Unchanged, Reason: string(health)}
	case health == state.Rolling || health == state.Working:
		return decide.Step{Do: decide.Wait, For: decide.Gate, Reason: diagnosis.Cause}
	}
	return decide.Step{Do: decide.Finish, Outcome: decide.Blocked, Reason: fmt.Sprintf("it is %s: %s", diagnosis.Health, diagnosis.Cause)}
}
