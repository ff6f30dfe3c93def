package report

import (
	"strings"
	"time"

	"github.com/jobctl/jobctl/diff"
)

// Runs says in one line how a periodic job's runs went and when the next is due.
// The function when writes a time.
func Runs(r *diff.Runs, when func(time.Time) string) string {
	if r == nil {
		return ""
	}
	parts := []string{lastRun(r, when)}
	switch {
	case r.Last != nil && r.Last.Health == diff.Complete:
	case !r.LastSuccess.IsZero():
		parts = append(parts, "last success "+when(r.LastSuccess))
	case r.Ended > 0:
		parts = append(parts, "no success known")
	}
	if r.Current != nil {
		parts = append(parts, "a run is under way, launched "+when(r.Current.Launched))
	}
	if r.Next.IsZero() {
		return strings.Join(append(parts, "no next launch"), "; ")
	}
	return strings.Join(append(parts, "next launch "+when(r.Next)), "; ")
}

func lastRun(r *diff.Runs, when func(time.Time) string) string {
	switch {
	case r.Last == nil && r.Ended > 0:
		return "last run unknown"
	case r.Last == nil:
		return "no run has ended yet"
	case r.Last.Health == diff.Complete:
		return "last run " + when(r.Last.Launched) + ", succeeded"
	}
	return "last run " + when(r.Last.Launched) + ", " + string(r.Last.Health)
}
