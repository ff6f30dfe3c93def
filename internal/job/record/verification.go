package record

import "strings"

// A Verification is how far the verification of a submitted spec has come.
type Verification struct {
	// Spec is the start of that spec's hash, and After the job's index before it was submitted.
	Spec  string `json:"spec"`
	After uint64 `json:"after,omitempty"`
	// Auto says that the spec has auto_promote, which jobctl left out to promote it itself.
	Auto    bool    `json:"auto,omitempty"`
	Verdict Verdict `json:"is,omitempty"`
	// Began tells one try from the next. It is a Unix time in milliseconds by the nodes'
	// clocks, at which all the new allocations had started.
	Began int64 `json:"began,omitempty"`
	// Checks has an entry for each verify block, from the beginning of a try to its verdict.
	Checks []Check `json:"checks,omitempty"`
}

// A Verdict is how a verification ended.
type Verdict string

// The verdicts.
const (
	Undecided Verdict = ""
	Passed    Verdict = "passed"
	Rejected  Verdict = "rejected"
	Skipped   Verdict = "skipped" // the submission needed none, or a person overrode it
)

// A Check is the progress of one verify block.
type Check struct {
	Name string `json:"n"`
	// Sum is a short hash of the block. One that has changed starts again.
	Sum string `json:"h"`
	// Left is how many seconds still have to be watched.
	Left   int  `json:"left,omitempty"`
	Passed bool `json:"ok,omitempty"`
	// Values are the last results of a query, oldest first.
	Values []float64 `json:"v,omitempty"`
	// Lacks says why there is no evidence at the moment.
	Lacks string `json:"why,omitempty"`
}

// ShortHash returns as much of a spec's hash as a Verification holds.
func ShortHash(hash string) string { return hash[:min(12, len(hash))] }

// Verification returns the note if it is about the applied spec.
func (r Record) Verification() (Verification, bool) {
	v := r.Notes.Verification
	if v.Spec == "" && r.Applied.Hash == "" && v.Verdict == Skipped {
		return v, true // a spec that was submitted again from Nomad's copy may have no known hash
	}
	if v.Spec == "" || !strings.HasPrefix(r.Applied.Hash, v.Spec) {
		return Verification{}, false
	}
	return v, true
}

// Unverified reports whether the applied spec has yet to get its verdict.
func (r Record) Unverified() bool {
	v, noted := r.Verification()
	return noted && v.Verdict == Undecided && (r.Applied.Outcome == Open || r.Applied.Outcome == Failed)
}

// Ended returns the note with a verdict, and without the progress that led to it.
func (v Verification) Ended(verdict Verdict) Verification {
	v.Verdict, v.Checks = verdict, nil
	return v
}
