package rollout

import (
	"cmp"
	"context"
	"errors"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/policy"
)

// objectTries is how often a write is decided anew after a conflict or a lost reply.
const objectTries = 3

const objectOutdated = "it has changed since the plan was made, and is left as it is; plan again"

// write looks at an object, and writes it if that is still called for.
func (o *objectOrder) write(ctx context.Context, t *objectTurn) {
	defer t.timed()()
	err := contain.Call(func() error {
		release, err := o.lease(ctx, t)
		if err != nil {
			return err
		}
		defer release()
		for range objectTries {
			err = o.writeOnce(ctx, t)
			if !errors.Is(err, nomad.ErrConflict) && !errors.Is(err, nomad.ErrUnavailable) {
				break
			}
		}
		return err
	})
	if err != nil {
		o.fail(ctx, t, err)
	}
}

// lease keeps two runs from creating a volume each. Any other write has check-and-set, or
// gives the same object when it is made twice.
func (o *objectOrder) lease(ctx context.Context, t *objectTurn) (release func(), err error) {
	if t.Kind != object.Volume || t.Action == diff.Update {
		return func() {}, nil
	}
	k := job.Key{Region: o.goals.Objects().Region, Namespace: t.key.Namespace, ID: "volume:" + t.key.Name}
	lease, err := o.engine.cluster.Book.Acquire(ctx, k, ledger.Claim{
		Holder: ledger.Holder{Name: o.engine.options.Holder, Purpose: string(decide.Apply)},
		Waiting: func(holder ledger.Holder) {
			o.tell(t, Event{Kind: Waiting, Message: "waiting for the lease that " + holder.String() + " holds"})
		},
	})
	return func() { lease.Release(ctx) }, err
}

// writeOnce gives the object its result, unless it returns an error.
func (o *objectOrder) writeOnce(ctx context.Context, t *objectTurn) error {
	t.matched = nil
	s, want, err := o.region.LookAgain(ctx, t.Declared)
	if err != nil {
		return err
	}
	verdict, err := policy.JudgeObject(t.Declared, s, o.goals.ForObject(t.Declared, s.Record))
	switch {
	case err != nil:
		return err
	case verdict.Action == decide.Hold:
		o.finish(t, Blocked, verdict.Reason)
	case s.Equal() && t.unsure:
		t.matched, t.unsure = s.Live, false
		o.finish(t, Succeeded, t.written(t.Action))
	case s.Equal():
		t.matched = s.Live
		o.finish(t, Unchanged, verdict.Reason)
	case s.Unread != nil || s.Sealed != nil:
		return cmp.Or(s.Unread, s.Sealed)
	case o.engine.options.Reviewed && (!t.Writes() || s.Index() != t.Index):
		o.finish(t, Blocked, objectOutdated)
	default:
		return o.store(ctx, t, want, s, verdict)
	}
	return nil
}

func (o *objectOrder) store(ctx context.Context, t *objectTurn, want *object.Object, s object.State, verdict decide.Verdict) error {
	frozen, err := o.frozen(ctx, t)
	if err != nil {
		return err
	}
	if frozen != "" {
		o.finish(t, frozenOutcome(diff.Sync(verdict.Sync)), decide.FrozenReason(verdict.Sync, verdict.Reason, frozen))
		return nil
	}
	err = o.edit(ctx, t.key, func(found object.Record) object.Record {
		goal := o.goals.ForObject(t.Declared, found)
		if !policy.HasSay(found, goal) {
			return found
		}
		return policy.Announce(policy.CoverObject(t.Declared, found, nil, goal), verdict.Action)
	})
	if err != nil {
		return err
	}
	if r, err := o.region.Ledger.Record(t.key); err != nil || !policy.HasSay(r, o.goals.ForObject(t.Declared, r)) {
		return cmp.Or(err, nomad.ErrConflict)
	}
	live, err := o.region.Stores[t.Kind].Write(ctx, want, s.Live)
	if err != nil {
		// A volume may exist although it did not become ready.
		t.unsure = t.unsure || errors.Is(err, nomad.ErrUnavailable) || ctx.Err() != nil || t.Kind == object.Volume
		return err
	}
	t.matched, t.unsure = live, false
	o.finish(t, Succeeded, t.written(diff.Action(verdict.Action)))
	return nil
}

func (o *objectOrder) edit(ctx context.Context, k object.Key, edit ledger.ObjectEdit) error {
	return o.region.Ledger.Update(ctx, map[object.Key]ledger.ObjectEdit{k: edit})[k]
}

// written takes the cause from the plan, since the intent in the record hides it by now.
func (t *objectTurn) written(action diff.Action) string {
	done := "updated"
	if action == diff.Create {
		done = "created"
	}
	switch t.Sync {
	case diff.Drifted:
		return done + ", since it was " + t.Reason
	case diff.Synced, diff.Unchecked:
		return done + ", since it was changed in Nomad after the plan"
	default:
	}
	return done
}

// prune deletes the objects that were removed from Git, or says why not.
func (o *objectOrder) prune(ctx context.Context, mayPrune bool) {
	for _, t := range o.all {
		switch {
		case t.Declared != nil || t.Failed:
		case t.Action == diff.None:
			t.result.Outcome, t.result.Reason = Unchanged, t.Reason
		case !o.options.Prune:
			o.finish(t, Unchanged, "it was removed from Git and stays; --prune deletes it")
		case t.Action == diff.Hold:
			o.finish(t, Blocked, t.Reason)
		case !mayPrune:
			o.finish(t, Blocked, "it was removed from Git, and is pruned only once everything else has succeeded")
		default:
			if err := contain.Call(func() error { return o.delete(ctx, t) }); err != nil {
				o.fail(ctx, t, err)
			}
		}
	}
}

// delete gives the object its result, unless it returns an error.
func (o *objectOrder) delete(ctx context.Context, t *objectTurn) error {
	defer t.timed()()
	if err := o.region.Ledger.Load(ctx); err != nil {
		return err
	}
	r, err := o.region.Ledger.Record(t.key)
	if err != nil {
		return err
	}
	store := o.region.Stores[t.Kind]
	live, err := store.Read(ctx, t.key, nil)
	if err != nil {
		return err
	}
	goal, ours := o.goals.ForObject(nil, r), live != nil && r.Describes(live)
	frozen, err := o.frozen(ctx, t)
	if err != nil {
		return err
	}
	refusal := goal.Behind
	switch {
	case r.Owner != goal.Owner:
		refusal = "it is no longer this project's, so it is not pruned"
	case refusal != "" || !ours:
	case frozen != "":
		refusal = decide.FrozenReason(decide.Removed, t.Reason, frozen)
	case o.engine.options.Reviewed && live.Index != t.Index:
		refusal = objectOutdated
	default:
		if refusal, err = o.region.RefuseDelete(ctx, live); err != nil {
			return err
		}
	}
	if refusal != "" {
		o.finish(t, Blocked, refusal)
		return nil
	}
	if ours {
		if err := store.Delete(ctx, live); err != nil {
			return err
		}
	}
	err = o.edit(ctx, t.key, func(found object.Record) object.Record {
		if found != r {
			return found
		}
		left := object.Record{Seen: r.Seen, Pruned: true}
		return left.WithShared(goal.Cover(left.Shared(), r.File))
	})
	switch {
	case err != nil:
		return err
	case ours:
		o.finish(t, Pruned, "deleted")
	case live == nil:
		o.finish(t, Pruned, "gone from Nomad")
	default:
		o.finish(t, Unchanged, "someone has created it anew, so it is left as it is")
	}
	return nil
}
