package lab

import (
	"context"
	"fmt"
	"testing"
	"time"
)

// Patience bounds every wait. It is long because only a failing test spends it.
const Patience = 2 * time.Minute

const pollInterval = 100 * time.Millisecond

// Poll calls check until it returns nil. When ctx ends first, it returns check's last error.
func Poll(ctx context.Context, check func() error) error {
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pollInterval):
		}
	}
}

func patiently(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	return Poll(ctx, check)
}

// Eventually waits until done returns true, and fails the test after [Patience].
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	Until(t, func() error {
		if !done() {
			return fmt.Errorf("still waiting for: %s", what)
		}
		return nil
	})
}

// Until waits until check returns nil, and fails the test with its last error after [Patience].
func Until(t testing.TB, check func() error) {
	t.Helper()
	Must(t, patiently(context.Background(), check))
}

// Consistently fails the test if holds returns false within the period. It is
// for showing that something does not happen, which no condition can end.
func Consistently(t testing.TB, period time.Duration, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(pollInterval) {
		if !holds() {
			t.Fatalf("no longer true: %s", what)
		}
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
