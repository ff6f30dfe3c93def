package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// The causes with which a command's context ends.
var (
	errInterrupted = errors.New("interrupted")
	errTimeout     = errors.New("out of time")
)

// interruptible ends the context at the first signal, so that leases are
// released, and the process at the second.
func interruptible(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for range signals {
			if ctx.Err() != nil {
				os.Exit(int(exitBlocked))
			}
			cancel(errInterrupted)
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
	}
}

// defaultTimeout bounds a run that has no strictly paced rollout.
const defaultTimeout = 30 * time.Minute

// within ends the context when a run that began at start has used up limit. 0 is no limit.
func within(ctx context.Context, start time.Time, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, start.Add(limit), fmt.Errorf("%w after %s (--timeout)", errTimeout, limit))
}
