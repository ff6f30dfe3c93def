package verify

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/spec"
)

// A Kind is what a block goes by. Package diff publishes these values.
type Kind string

// The kinds of block.
const (
	Query Kind = "query"
	Test  Kind = "job"
	Soak  Kind = "soak"
)

// KindOf returns what a block goes by.
func KindOf(b spec.Verification) Kind {
	switch {
	case b.Query != "":
		return Query
	case b.Job != "":
		return Test
	}
	return Soak
}

// NeedsPrometheus reports whether one of the blocks is a query.
func NeedsPrometheus(blocks []spec.Verification) bool {
	return slices.ContainsFunc(blocks, func(b spec.Verification) bool { return KindOf(b) == Query })
}

// Checks returns the progress of each block: what the note has, or else its start.
func Checks(note record.Verification, blocks []spec.Verification) []record.Check {
	checks := make([]record.Check, len(blocks))
	for i, b := range blocks {
		start := record.Check{Name: b.Name, Sum: digest(b)[:4], Left: int(math.Ceil(b.Duration.Seconds()))}
		checks[i] = start
		for _, noted := range note.Checks {
			if noted.Name == start.Name && noted.Sum == start.Sum {
				checks[i] = noted
			}
		}
	}
	return checks
}

// Left returns how long the checks take at least. They run side by side.
func Left(checks ...record.Check) (left time.Duration) {
	for _, c := range checks {
		left = max(left, time.Duration(c.Left)*time.Second)
	}
	return left
}

// Token names the one run of a block's test job in this try. It is the same for every run of jobctl.
func Token(jobID string, note record.Verification, b spec.Verification) string {
	return TryToken(jobID, note) + digest(b)[:8]
}

// TryToken is how every Token of one try begins.
func TryToken(jobID string, note record.Verification) string {
	return "jobctl-" + digest(jobID, note.Spec, note.After, note.Began)[:12]
}

func digest(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

// soakStep is how much of a soak is stored at a time, and so the most that a killed run loses.
const soakStep = 10 * time.Second

// step returns how long a run has to watch before the check moves on.
func step(b spec.Verification, c record.Check) time.Duration {
	if KindOf(b) == Soak {
		return min(soakStep, Left(c))
	}
	return min(max(b.Interval, time.Second), Left(c))
}

// breach says which bound a value is beyond, or is "".
func breach(b spec.Verification, value float64) string {
	switch {
	case b.Max.Set && value > b.Max.Value:
		return beyond(value, "above the max of", b.Max.Value)
	case b.Min.Set && value < b.Min.Value:
		return beyond(value, "below the min of", b.Min.Value)
	}
	return ""
}

func beyond(value float64, relation string, bound float64) string {
	shown := Rounded(value)
	if (shown > bound) != (value > bound) || shown == bound {
		shown = value
	}
	return fmt.Sprintf("%s is %s %s", Number(shown), relation, Number(bound))
}

// Rounded returns a value with the four digits that are worth storing and showing.
func Rounded(value float64) float64 {
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64)
	if err != nil {
		return value // rounding up would overflow
	}
	return rounded
}

// Number writes a value or a bound.
func Number(value float64) string {
	if size := math.Abs(value); size >= 1e-6 && size < 1e12 {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}
