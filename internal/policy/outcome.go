package policy

import "github.com/jobctl/jobctl/internal/job/decide"

// An Outcome is a decide.Outcome, or the rollout.Outcome that publishes it.
type Outcome interface{ ~string }

// Succeeded reports whether a run did what it was asked to, and so exits 0.
func Succeeded[O Outcome](outcome O) bool {
	return Finished(outcome) || decide.Outcome(outcome) == decide.AwaitingPromotion
}

// Finished reports whether a job is where the project wants it, with nothing left to
// wait for. Only then may its dependents start, and other jobs be pruned.
func Finished[O Outcome](outcome O) bool {
	o := decide.Outcome(outcome)
	return o.Good() || o == decide.Drifted || o == decide.Pruned
}

// Failed reports whether the job itself is at fault, and not jobctl or the clock.
func Failed[O Outcome](outcome O) bool {
	o := decide.Outcome(outcome)
	return o == decide.Failed || o == decide.Exhausted
}
