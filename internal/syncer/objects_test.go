package syncer

import (
	"testing"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
)

func TestCorrectionsOfAnObjectBackOffUntilANewCommit(t *testing.T) {
	o := &diff.Object{ObjectKey: diff.ObjectKey{Kind: diff.NamespaceObject, Name: "shop"}, Action: diff.Update, Sync: diff.Drifted}
	status := &diff.Plan{Commit: "first", Objects: []*diff.Object{o}}
	l := &loop{snapshot: diff.Snapshot{Status: status}}
	now := time.Now()
	for _, want := range []time.Duration{5 * time.Second, 10 * time.Second, 20 * time.Second} {
		l.observeObjects(status, status, now)
		l.countObjectRun(o, status.Commit, rollout.Result{Outcome: rollout.Succeeded}, now)
		due := l.objects.attempts[o.ObjectKey].due()
		if pause := due.Sub(now); pause != want {
			t.Fatalf("the next correction is due in %s, want %s", pause, want)
		}
		now = due
	}
	l.observeObjects(status, &diff.Plan{Commit: "second", Objects: status.Objects}, now)
	if due := l.objects.attempts[o.ObjectKey].due(); !due.IsZero() {
		t.Errorf("after a new commit the object waits until %s", due)
	}
}
