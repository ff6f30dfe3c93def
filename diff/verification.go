package diff

import (
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/job/verify"
	"github.com/jobctl/jobctl/spec"
)

// A Verification is how one verify block stands. Without the project, all that is known
// is what the ledger has: no Kind, Query, bounds or Job.
type Verification struct {
	Name string `json:"name"`
	// Kind is query, job or soak.
	Kind  string            `json:"kind,omitempty"`
	State VerificationState `json:"state"`
	// Summary says in words what it asks for or, once it has begun, how it stands.
	Summary string `json:"summary"`
	// Left is how long it still has to be watched. A test job's time is unknown.
	Left  time.Duration `json:"left_ns"`
	Query string        `json:"query,omitempty"`
	Min   *float64      `json:"min,omitempty"`
	Max   *float64      `json:"max,omitempty"`
	// Values are the query's last results, oldest first.
	Values []float64 `json:"values,omitempty"`
	Job    string    `json:"job,omitempty"`
}

// A VerificationState is how far a verify block has come.
type VerificationState string

// The states. A block that fails ends the rollout, and is then the job's Reason.
const (
	VerificationPlanned    VerificationState = "planned" // it starts when the new allocations are healthy
	VerificationRunning    VerificationState = "running"
	VerificationNoEvidence VerificationState = "no_evidence"
	VerificationPassed     VerificationState = "passed"
)

// liveVerifications describes the verification of a rollout that is under way.
func liveVerifications(s *state.State, blocks []spec.Verification) []Verification {
	note, _ := s.Verification()
	switch {
	case note.Verdict == record.Passed && s.Canaries().Wanted > 0:
		passed := plannedVerifications(blocks)
		for i := range passed {
			passed[i].State, passed[i].Summary, passed[i].Left = VerificationPassed, "passed", 0
		}
		return passed
	case !s.Unverified() || s.Failure() != "":
		return nil
	case note.Checks == nil:
		return plannedVerifications(blocks)
	}
	var all []Verification
	if len(blocks) == 0 {
		for _, c := range note.Checks {
			all = append(all, Verification{Name: c.Name}.at(spec.Verification{}, c))
		}
	}
	for i, c := range verify.Checks(note, blocks) {
		all = append(all, plannedVerification(blocks[i]).at(blocks[i], c))
	}
	return all
}

func plannedVerifications(blocks []spec.Verification) (all []Verification) {
	for _, b := range blocks {
		all = append(all, plannedVerification(b))
	}
	return all
}

func plannedVerification(b spec.Verification) Verification {
	v := Verification{
		Name: b.Name, Kind: string(verify.KindOf(b)), State: VerificationPlanned, Summary: verify.Demand(b),
		Left: b.Duration, Query: b.Query, Job: b.Job,
	}
	if b.Min.Set {
		v.Min = &b.Min.Value
	}
	if b.Max.Set {
		v.Max = &b.Max.Value
	}
	return v
}

// at returns the verification with the progress that the ledger has.
func (v Verification) at(b spec.Verification, c record.Check) Verification {
	v.State, v.Summary, v.Left, v.Values = VerificationRunning, verify.Progress(b, c), verify.Left(c), c.Values
	switch {
	case c.Passed:
		v.State = VerificationPassed
	case c.Lacks != "":
		v.State = VerificationNoEvidence
	}
	return v
}

// addVerifications is called for the live version and then for the next. The time of both
// counts, since the next waits for the live one, and the first are shown.
func (j *Job) addVerifications(all []Verification) {
	var longest time.Duration
	for _, v := range all {
		longest = max(longest, v.Left)
	}
	j.Duration += longest
	if len(j.Verifications) == 0 {
		j.Verifications = all
	}
}
