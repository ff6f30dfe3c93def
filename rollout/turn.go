package rollout

import (
	"context"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/policy"
)

// lacksSlot reports whether the step has to wait for a slot. A rollout that has started
// never does: it may have left nodes empty.
func (l *loop) lacksSlot(s *state.State, step decide.Step) bool {
	return !l.hasSlot && !l.rolling && policy.NeedsSlot(l.command, s, step)
}

// takeTurn waits for a slot and then for the lease.
func (l *loop) takeTurn(ctx context.Context) (err error) {
	defer contain.Panic(&err)
	if err := l.takeSlot(ctx); err != nil {
		return err
	}
	return l.acquire(ctx)
}

// waitAtGate says what the loop is about to wait for. Inlined, it would leave two
// large Steps on the stack of every loop in the queue.
//
//go:noinline
func (l *loop) waitAtGate(reason, wayOut string) {
	l.waiting = decide.Step{Do: decide.Wait, For: decide.Gate, Reason: reason, WayOut: wayOut}
	l.reporter.waiting(l.waiting)
}

// takeSlot waits for a slot, and holds no lease meanwhile.
func (l *loop) takeSlot(ctx context.Context) error {
	if !l.engine.slots.tryTake() {
		l.release(ctx)
		l.waitAtGate("other jobs to end their rollouts", "--parallel lets more roll at a time")
		if err := l.engine.slots.take(ctx); err != nil {
			return err
		}
		l.waiting = decide.Step{}
	}
	l.hasSlot = true
	return nil
}

// adjustSlot has the loop hold a slot during a step if, and only if, it replaces allocations.
func (l *loop) adjustSlot(s *state.State, step decide.Step) {
	switch {
	case policy.NeedsSlot(l.command, s, step):
		l.rolling = true
	case step.For == decide.Gate:
		l.rolling = false
	}
	switch {
	case !l.rolling || !policy.KeepsSlot(s, step):
		l.freeSlot()
	case !l.hasSlot:
		l.engine.slots.takeAnyway()
		l.hasSlot = true
	}
}

func (l *loop) freeSlot() {
	if l.hasSlot {
		l.hasSlot = false
		l.engine.slots.free()
	}
}

// needsLease reports whether the step has to wait for the job's lease. Steering names
// a deployment by its ID, and needs none. A record is checked as it is set, so it only
// waits, as success does, for a holder whose write would make it untrue.
func (l *loop) needsLease(s *state.State, step decide.Step) bool {
	if l.command.SteersDeployment() || l.command == decide.Await {
		return false
	}
	records := !step.Record.Equal(s.Record)
	switch {
	case l.lease != nil:
		return false
	case step.Do.Writes():
		return true
	case l.command.Urgent() && !l.wrote:
		return step.Outcome == decide.Succeeded && records
	}
	return s.Leased && l.command != decide.Unsuspend && (step.Outcome.Good() || records)
}

func (l *loop) acquire(ctx context.Context) (err error) {
	if l.command == decide.Apply && !l.hasSlot {
		if err := l.engine.writers.Acquire(ctx, 1); err != nil {
			return err
		}
		l.writing = true
	}
	l.lease, err = l.engine.cluster.Book.Acquire(ctx, l.key, ledger.Claim{
		Holder: ledger.Holder{Name: l.engine.options.Holder, Purpose: string(l.command)},
		Seize:  l.command.Urgent() && !l.wrote,
		Waiting: func(holder ledger.Holder) {
			l.freeSlot()
			l.stopWriting()
			l.waitAtGate("the lease that "+holder.String()+" holds", "")
		},
	})
	return err
}

func (l *loop) release(ctx context.Context) {
	if l.lease != nil {
		l.lease.Release(ctx)
		l.lease = nil
	}
	l.stopWriting()
}

func (l *loop) stopWriting() {
	if l.writing {
		l.writing = false
		l.engine.writers.Release(1)
	}
}
