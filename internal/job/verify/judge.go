package verify

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/spec"
)

// Evidence is what one run has seen of one block.
type Evidence struct {
	// Watched is for how long the run has had good evidence that the ledger does not count yet.
	Watched time.Duration
	// Value is the last result of a query, if there is one.
	Value *float64
	// Run is how a test job stands, and RunID the ID of that run.
	Run   Run
	RunID string
	// Lacks says why there is no evidence.
	Lacks string
}

// A Run is how a test job stands.
type Run int

// The states of a test job.
const (
	Unknown Run = iota
	Due         // it has to be dispatched
	Running
	Succeeded
	Failed
)

// A Judgement is what the evidence makes of a verification.
type Judgement struct {
	Note record.Verification
	// Failure says why the verdict is Rejected, and Culprit is the block.
	Failure string
	Culprit spec.Verification
	// Dispatch holds the blocks whose test jobs are due.
	Dispatch []spec.Verification
}

// keptValues is how many results of a query the ledger has room for.
const keptValues = 8

// Judge adds the evidence, which is by the blocks' names, to an undecided note. A block
// with no evidence stays as it is.
func Judge(note record.Verification, blocks []spec.Verification, evidence map[string]Evidence) Judgement {
	j := Judgement{Note: note}
	j.Note.Checks = Checks(note, blocks)
	for i, b := range blocks {
		check := &j.Note.Checks[i]
		e, seen := evidence[b.Name]
		if check.Passed || !seen {
			continue
		}
		if failure := e.failure(b); failure != "" {
			return Reject(note, b, failure)
		}
		if e.Run == Due {
			j.Dispatch = append(j.Dispatch, b)
		}
		*check = e.advance(b, *check)
	}
	if !slices.ContainsFunc(j.Note.Checks, func(c record.Check) bool { return !c.Passed }) {
		j.Note = note.Ended(record.Passed)
	}
	return j
}

// Reject returns the judgement that a block has failed.
func Reject(note record.Verification, b spec.Verification, failure string) Judgement {
	return Judgement{Note: note.Ended(record.Rejected), Culprit: b, Failure: fmt.Sprintf("verify %q failed: %s", b.Name, failure)}
}

// failure says what is wrong with the new version, or is "". It quotes nothing that a
// task printed, since the ledger stores it.
func (e Evidence) failure(b spec.Verification) string {
	switch {
	case e.Run == Failed:
		return "its test job " + e.RunID + " did not succeed"
	case e.Value != nil && breach(b, *e.Value) != "":
		return breach(b, *e.Value) + ", for " + strings.Join(strings.Fields(b.Query), " ")
	}
	return ""
}

// Lack says why the evidence does not count, or is "".
func (e Evidence) Lack() string {
	if e.Value != nil && (math.IsNaN(*e.Value) || math.IsInf(*e.Value, 0)) {
		return "the query gives " + Number(*e.Value) + ", as a division by zero does"
	}
	return e.Lacks
}

func (e Evidence) advance(b spec.Verification, c record.Check) record.Check {
	c.Lacks = record.RunCause(e.Lack())
	switch kind := KindOf(b); {
	case c.Lacks != "" || (kind == Query && e.Value == nil):
		return c
	case kind == Test:
		c.Passed = e.Run == Succeeded
		return c
	}
	// However long ago the run last looked, it has evidence for one step at most.
	step := step(b, c)
	due := e.Watched >= step
	if e.Value != nil && (due || len(c.Values) == 0) {
		c.Values = append(slices.Clone(c.Values[max(0, len(c.Values)-keptValues+1):]), Rounded(*e.Value))
	}
	if due {
		c.Left -= int(step / time.Second)
		c.Passed = c.Left == 0
	}
	return c
}
