package verify

import (
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/spec"
)

// A Watch times one run's watching of a query or a soak. Time counts only from its first
// good evidence, and not again once any run has had it counted. So a killed run leaves no
// credit behind, and two runs are no faster than one.
type Watch struct {
	last Evidence
	// asked is when last was gathered, and since when the time that is not counted yet began.
	asked, since time.Time
	// left is what the ledger had left at the last look.
	left time.Duration
}

const (
	// retryEvery is how soon a query that gave no evidence is asked again.
	retryEvery = 5 * time.Second
	// slack is how late a look may come, and its lateness still count towards the next step.
	slack = 2 * time.Second
)

// Look returns the evidence for a block at now. It calls gather when new evidence is due.
func (w *Watch) Look(b spec.Verification, c record.Check, now time.Time, gather func() Evidence) Evidence {
	if counted := w.left - Left(c); counted != 0 {
		w.count(counted, now)
	}
	w.left = Left(c)
	if w.due(b, c, now) {
		hadEvidence := !w.asked.IsZero() && w.last.Lack() == ""
		w.last, w.asked = gather(), now
		if !hadEvidence {
			w.since = now
		}
	}
	e := w.last
	e.Watched = max(0, w.asked.Sub(w.since))
	return e
}

// count takes out the time that the ledger has counted since the last look.
func (w *Watch) count(counted time.Duration, now time.Time) {
	w.since = w.since.Add(counted)
	if counted < 0 || w.since.After(now) || now.Sub(w.since) > slack {
		w.since = now
	}
	// What was gathered before is no evidence for the next step.
	if w.asked.After(w.since) {
		w.asked = w.since
	}
}

func (w *Watch) due(b spec.Verification, c record.Check, now time.Time) bool {
	switch {
	case w.asked.IsZero():
		return true
	case w.last.failure(b) != "":
		// The step that follows from it is decided again under the lease.
		return false
	case w.last.Lack() != "":
		return now.Sub(w.asked) >= min(retryEvery, step(b, c))
	}
	return now.Sub(w.since) >= step(b, c) && w.asked.Sub(w.since) < step(b, c)
}
