package tui

import (
	"slices"
	"strings"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
)

// verifications gives each verify block a line.
func (e *env) verifications(j *diff.Job, width int) (lines []string) {
	for _, v := range j.Verifications {
		style := e.plain
		switch v.State {
		case diff.VerificationPassed:
			style = e.good
		case diff.VerificationNoEvidence:
			style = e.warn
		case diff.VerificationPlanned:
			style = e.faint
		default:
		}
		lines = append(lines, wrap(style, "verify "+verificationText(v), width)...)
	}
	return lines
}

func verificationText(v diff.Verification) string {
	if len(v.Values) == 0 {
		return v.Name + ": " + v.Summary
	}
	return v.Name + ": " + sparkline(v) + " " + v.Summary
}

// openVerifications says on one line what a job's verdict waits for, or is "".
func openVerifications(j *diff.Job) string {
	var parts []string
	for _, v := range j.Verifications {
		if v.State == diff.VerificationRunning || v.State == diff.VerificationNoEvidence {
			parts = append(parts, verificationText(v))
		}
	}
	return printable.Line(strings.Join(parts, "; "))
}

// sparkline draws a query's values on a scale that ends at its bounds: a full bar touches
// the max, and the lowest the min. Without a min the scale starts at 0.
func sparkline(v diff.Verification) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	low, high := min(0, slices.Min(v.Values)), slices.Max(v.Values)
	if v.Min != nil {
		low = *v.Min
	}
	if v.Max != nil {
		high = *v.Max
	}
	line := make([]rune, len(v.Values))
	for i, value := range v.Values {
		level := 0
		if high > low {
			level = int((value - low) / (high - low) * float64(len(bars)-1))
		}
		line[i] = bars[max(0, min(level, len(bars)-1))]
	}
	return string(line)
}
