package record

import (
	"reflect"
	"slices"
	"strings"
)

// A Record is all that jobctl remembers about one job. The zero value is no record.
type Record struct {
	Owner
	File string `json:"file,omitempty"`
	// Seen is the newest commit that covered the job, whether or not it changed it.
	Seen       Commit     `json:"seen,omitzero"`
	Applied    Applied    `json:"applied,omitzero"`
	Intent     Intent     `json:"intent,omitzero"`
	Hold       Hold       `json:"hold,omitzero"`
	Suspension Suspension `json:"suspension,omitzero"`
	Step       Step       `json:"step,omitzero"`
	// Past holds the versions before Applied, oldest first.
	Past []Past `json:"past,omitempty"`
	// Notes are stored beside the record, since the first release refuses a field that it does not know.
	Notes Notes `json:"-"`
}

// Equal reports whether two records say the same.
func (r Record) Equal(other Record) bool { return reflect.DeepEqual(r, other) }

// An Owner is the project and target that a job belongs to.
type Owner struct {
	Project string `json:"project,omitempty"`
	Target  string `json:"target,omitempty"`
}

// A Commit is a commit's ID and its Unix time.
type Commit struct {
	ID   string `json:"id"`
	Time int64  `json:"time"`
}

// Applied is the spec that jobctl last submitted or adopted.
type Applied struct {
	Hash   string `json:"hash,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Created is the job's CreateIndex, which tells its versions from those before a purge.
	Created uint64 `json:"created,omitempty"`
	Version uint64 `json:"version,omitempty"`
	// Index is the JobModifyIndex at which the job is known to equal the spec, or 0.
	Index   uint64  `json:"index,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Counts holds the live counts of the groups that leave theirs to a scaler.
	Counts map[string]int `json:"counts,omitempty"`
	// Retried says that the spec has had its one retry after a crashed canary.
	Retried bool `json:"retried,omitempty"`
}

// An Outcome is how the rollout of a version ended.
type Outcome string

// The outcomes.
const (
	Open       Outcome = "open"
	Adopted    Outcome = "adopted" // it was rolled out before jobctl came
	Succeeded  Outcome = "succeeded"
	Failed     Outcome = "failed"
	Aborted    Outcome = "aborted"
	RolledBack Outcome = "rolled_back"
	Superseded Outcome = "superseded"
	Pruned     Outcome = "pruned"
)

// An Intent announces a registration. The first version after the index After is its result.
type Intent struct {
	Hash   string `json:"hash"`
	Commit string `json:"commit,omitempty"`
	After  uint64 `json:"after"`
}

// A Hold keeps one spec from being submitted. A spec that jobctl never saw in Git
// has no hash, and is known by its version.
type Hold struct {
	Hash    string  `json:"hash,omitempty"`
	Version uint64  `json:"version"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
}

// A Suspension keeps every run away from the job. Since is a Unix time.
type Suspension struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
	Since  int64  `json:"since"`
}

// A Step is a change of several writes that is under way.
type Step struct {
	Kind StepKind `json:"kind"`
	// From is the job's version when the step began, and Created its CreateIndex.
	From    uint64 `json:"from"`
	Created uint64 `json:"created"`
	// To is the version that a revert returns to.
	To uint64 `json:"to,omitempty"`
	// After is the index after which a periodic job's launch is this step's own.
	After uint64 `json:"after,omitempty"`
	// Back says that a strictly paced rollout has turned back.
	Back bool `json:"back,omitempty"`
}

// A StepKind names a change of several writes.
type StepKind string

// The kinds of step.
const (
	// Revert fails the deployment of From, returns to To and promotes that.
	Revert StepKind = "revert"
	// Retry gives the spec of From a new deployment.
	Retry StepKind = "retry"
	// Renew submits the spec of From as a new version: a rerun, or a replacement.
	Renew StepKind = "renew"
	// Launch starts a periodic job and follows that run.
	Launch StepKind = "launch"
	// Pace rolls a system job out at a strict pace.
	Pace StepKind = "pace"
)

// Past is what `history` shows of an earlier version.
type Past struct {
	Version uint64  `json:"v"`
	Commit  string  `json:"c,omitempty"`
	Outcome Outcome `json:"o"`
}

const (
	keptPast    = 5 // with Applied, the six versions that Nomad keeps
	shortCommit = 12
	longestText = 200
)

// Succeed returns the record with next as its applied spec, and the last one in its past.
func (r Record) Succeed(next Applied) Record {
	last := r.Applied
	switch {
	case last.Created != next.Created:
		r.Past = nil
	case last.Version != next.Version:
		if last.Outcome == Open {
			last.Outcome = Superseded
		}
		r.Past = slices.Clone(r.Past[max(0, len(r.Past)-keptPast+1):])
		r.Past = append(r.Past, Past{last.Version, last.Commit[:min(shortCommit, len(last.Commit))], last.Outcome})
	}
	r.Applied = next
	return r
}

// Outcomes returns Past and then Applied, if they are of the job with that CreateIndex.
func (r Record) Outcomes(created uint64) []Past {
	if created == 0 || r.Applied.Created != created {
		return nil
	}
	return append(slices.Clone(r.Past), Past{r.Applied.Version, r.Applied.Commit, r.Applied.Outcome})
}

// Brief cuts free text to the length that a record has room for.
func Brief(text string) string {
	if len(text) > longestText {
		text = text[:longestText] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
