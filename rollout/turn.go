package rollout

import (
	"context"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
)

// occupy takes one of the engine's slots, from the first write to the end of the
// rollout. A person's steering never waits for one.
func (l *loop) occupy(ctx context.Context) error {
	switch l.command {
	case decide.Apply, decide.Prune, decide.HealLive, decide.Force, decide.Replace:
	default:
		return nil
	}
	if l.slot {
		return nil
	}
	l.waiting = decide.Step{Do: decide.Wait, For: decide.Gate, Reason: "other jobs to end their rollouts", WayOut: "--parallel lets more roll at a time"}
	if err := l.engine.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	l.slot, l.waiting = true, decide.Step{}
	return nil
}

func (l *loop) yield() {
	if l.slot {
		l.slot = false
		l.engine.slots.Release(1)
	}
}

// needsLease reports whether the step has to wait for the job's lease. Steering names
// a deployment by its ID, and needs none. A record is checked as it is set, so it only
// waits, as success does, for a holder whose write would make it untrue.
func (l *loop) needsLease(s *state.State, step decide.Step) bool {
	switch command := l.command; {
	case l.lease != nil || command == decide.Promote || command == decide.Pause || command == decide.Resume || command == decide.Await:
		return false
	case command.Urgent() && !l.wrote:
		return step.Do.Writes() || (step.Outcome == decide.Succeeded && !step.Record.Equal(s.Record))
	}
	return step.Do.Writes() || (s.Leased && l.command != decide.Unsuspend && (step.Outcome.Good() || !step.Record.Equal(s.Record)))
}

func (l *loop) acquire(ctx context.Context) (err error) {
	if err := l.occupy(ctx); err != nil {
		return err
	}
	l.lease, err = l.engine.cluster.Book.Acquire(ctx, l.key, ledger.Claim{
		Holder: ledger.Holder{Name: l.engine.options.Holder, Purpose: string(l.command)},
		Seize:  l.command.Urgent() && !l.wrote,
		Waiting: func(holder ledger.Holder) {
			l.waiting = decide.Step{Do: decide.Wait, For: decide.Gate, Reason: "the lease that " + holder.String() + " holds"}
			l.reporter.waiting(l.waiting)
		},
	})
	return err
}

func (l *loop) release(ctx context.Context) {
	if l.lease != nil {
		l.lease.Release(ctx)
		l.lease = nil
	}
}
