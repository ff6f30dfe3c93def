package cli

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
)

func TestResultsCode(t *testing.T) {
	for _, tc := range []struct {
		outcomes []rollout.Outcome
		want     exitCode
	}{
		{nil, 0},
		{[]rollout.Outcome{rollout.Unchanged, rollout.Succeeded, rollout.Healed, rollout.AwaitingPromotion, rollout.Drifted, rollout.Pruned}, 0},
		{[]rollout.Outcome{rollout.Succeeded, rollout.Blocked}, 4},
		{[]rollout.Outcome{rollout.Blocked, rollout.Exhausted, rollout.Blocked}, 3},
		{[]rollout.Outcome{rollout.Failed, rollout.Errored, rollout.Blocked}, 1},
		{[]rollout.Outcome{""}, 1},
	} {
		var results []rollout.Result
		for _, o := range tc.outcomes {
			results = append(results, rollout.Result{Outcome: o})
		}
		if got := resultsCode(results); got != tc.want {
			t.Errorf("%q: got %d, want %d", tc.outcomes, got, tc.want)
		}
	}
}

func TestCodeOf(t *testing.T) {
	for err, want := range map[error]exitCode{
		nil: 0, errors.New("bad input"): 1, exitPending: 2,
		fmt.Errorf("fetching: %w", errInterrupted): 4, fmt.Errorf("planning: %w", errTimeout): 4,
	} {
		if got := codeOf(err); got != want {
			t.Errorf("%v: got %d, want %d", err, got, want)
		}
	}
}

func TestOnlyTheDefaultTimeoutGrows(t *testing.T) {
	jobs := []*diff.Job{{Duration: time.Hour}, {}, {Duration: time.Hour}}
	if got := (&timeoutFlag{}).limit(jobs...); got != 150*time.Minute {
		t.Errorf("the default is %s", got)
	}
	if got := (&timeoutFlag{new(time.Minute)}).limit(jobs...); got != time.Minute {
		t.Errorf("--timeout 1m is %s", got)
	}
}
