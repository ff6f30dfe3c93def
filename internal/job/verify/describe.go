package verify

import (
	"strings"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

// Bounds writes the bounds of a query, as in "min 1, max 5". It is "" for any other block.
func Bounds(b spec.Verification) string {
	var bounds []string
	if b.Min.Set {
		bounds = append(bounds, "min "+Number(b.Min.Value))
	}
	if b.Max.Set {
		bounds = append(bounds, "max "+Number(b.Max.Value))
	}
	return strings.Join(bounds, ", ")
}

// Demand says what a block asks of a new version.
func Demand(b spec.Verification) string {
	switch KindOf(b) {
	case Query:
		return "a query, " + Bounds(b) + ", every " + words.Duration(b.Interval) + " for " + words.Duration(b.Duration)
	case Test:
		return "the test job " + b.Job
	default:
		return "healthy for " + words.Duration(b.Duration)
	}
}

// Progress says how a check stands. Outside the repository its block is the zero value.
func Progress(b spec.Verification, c record.Check) string {
	var parts []string
	if n := len(c.Values); n > 0 && c.Lacks == "" {
		value := Number(c.Values[n-1])
		if bounds := Bounds(b); bounds != "" {
			value += " (" + bounds + ")"
		}
		parts = append(parts, value)
	}
	if c.Lacks != "" {
		parts = append(parts, "no evidence ("+c.Lacks+")")
	}
	switch {
	case c.Passed:
		parts = append(parts, "passed")
	case c.Left > 0:
		parts = append(parts, words.Duration(Left(c))+" left")
	case c.Lacks == "":
		parts = append(parts, "the test job has yet to end")
	}
	return strings.Join(parts, ", ")
}

// Summary is the Progress of every check on one line. The evidence may be nil; it has in
// full what the ledger cuts short.
func Summary(note record.Verification, blocks []spec.Verification, evidence map[string]Evidence) string {
	var parts []string
	for i, c := range Checks(note, blocks) {
		if lack := evidence[c.Name].Lack(); lack != "" {
			c.Lacks = lack
		}
		parts = append(parts, c.Name+": "+Progress(blocks[i], c))
	}
	return strings.Join(parts, "; ")
}
