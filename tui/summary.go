package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
)

// urgencies orders the kinds of health, trouble first.
var urgencies = []diff.Health{
	diff.Failed, diff.Stalled, diff.Degraded, diff.Failing, diff.AwaitingPromotion, diff.Paused,
	diff.Rolling, diff.Running, diff.Absent, diff.Healthy, diff.Complete, diff.Stopped,
}

func byUrgency(a, b *diff.Job) int { return cmp.Compare(urgency(a), urgency(b)) }

// urgency puts a job that runs well but differs from Git with those that are absent.
func urgency(j *diff.Job) int {
	rank := slices.Index(urgencies, j.Health)
	if j.Sync != diff.Synced && j.Sync != diff.Untracked {
		return min(rank, slices.Index(urgencies, diff.Absent))
	}
	return rank
}

// underWay reports whether a job has progress worth a bar.
func underWay(j *diff.Job) bool {
	switch j.Health {
	case diff.Healthy, diff.Failing, diff.Complete, diff.Stopped, diff.Absent:
		return false
	}
	return j.Progress.Desired > 0
}

// waitsFor says in a few words what stands between a job and being done.
func waitsFor(j *diff.Job) string {
	var parts []string
	if j.Suspended != nil {
		parts = append(parts, "suspended by "+j.Suspended.By)
	}
	if j.Frozen != "" {
		parts = append(parts, j.Frozen)
	}
	if j.Lease != "" {
		parts = append(parts, "lease: "+j.Lease)
	}
	if report.Unwell(j.Health) {
		parts = append(parts, rootCause(j))
	}
	if open := openVerifications(j); open != "" {
		parts = append(parts, open)
	}
	parts = append(parts, j.Waits...)
	switch {
	case len(parts) > 0 || !underWay(j):
		return strings.Join(parts, "; ")
	case j.Health == diff.Paused:
		return "a resume"
	case j.Health == diff.Rolling && j.Progress.Starting > 0 && rootCause(j) == j.Cause:
		return fmt.Sprint(j.Progress.Starting, " to get healthy")
	}
	return rootCause(j)
}

// rootCause leaves out the symptom, which the job's row shows already.
func rootCause(j *diff.Job) string {
	if j.Health == diff.Failing && j.Runs == nil {
		return j.Cause
	}
	if _, root, ok := strings.Cut(j.Cause, ": "); ok {
		return root
	}
	return j.Cause
}

// explain says all that is known of why a job is as it is, the most pressing first.
func (e *env) explain(j *diff.Job, width int) []string {
	style := e.plain
	if report.Unwell(j.Health) {
		style = e.bad
	}
	lines := wrap(style, j.Cause, width)
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" && !strings.Contains(j.Cause, text) {
				lines = append(lines, wrap(e.warn, label+text, width)...)
			}
		}
	}
	lines = append(lines, wrap(e.plain, report.Runs(j.Runs, e.relative), width)...)
	lines = append(lines, e.verifications(j, width)...)
	add("checks not seen: ", j.UnseenChecks)
	add("", j.Placement...)
	if s := j.Suspended; s != nil {
		add("suspended by ", strings.TrimSuffix(s.By+": "+s.Reason, ": "))
	} else if j.Sync != diff.Synced && j.Sync != diff.Untracked {
		add(string(j.Sync)+": ", j.Reason)
	}
	add("waits for ", j.Waits...)
	add("lease: ", j.Lease)
	add("warning: ", j.Warnings...)
	return lines
}
