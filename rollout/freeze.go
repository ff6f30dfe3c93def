package rollout

import (
	"cmp"
	"context"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/decide"
)

// checkFreeze finds out at each look whether the job is frozen, so that a freeze also stops one
// that waits at the gate. The look has listed one namespace; before a write, all are listed.
func (l *loop) checkFreeze(ctx context.Context) error {
	changesSpec := l.desired != nil && !l.desired.Live && !l.memory.Following && l.memory.Sent == nil
	if l.goals.IgnoreFreeze || (!changesSpec && l.command != decide.Prune) {
		return nil
	}
	book := l.engine.cluster.Book
	if l.lease != nil {
		if err := book.ListFreezes(ctx, l.key.Region); err != nil {
			return err
		}
	}
	freezes, err := l.goals.Holding(ctx, book)
	l.frozen = cmp.Or(freezes.Over(l.key), l.frozenInPlan)
	return err
}

// frozenOutcome is how the run of a job or an object ends that a freeze holds.
func frozenOutcome(sync diff.Sync) Outcome {
	if sync == diff.Drifted {
		return Drifted
	}
	return Blocked
}

// frozen describes the freeze that holds an object at this moment, or returns "".
func (o *objectOrder) frozen(ctx context.Context, t *objectTurn) (string, error) {
	if o.goals.IgnoreFreeze {
		return "", nil
	}
	book := o.engine.cluster.Book
	if err := book.ListFreezes(ctx, o.goals.Objects().Region); err != nil {
		return "", err
	}
	freezes, err := o.goals.Holding(ctx, book)
	return freezes.Over(t.Users...), err
}
