package rollout

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/objects"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/policy"
)

// objectWriters bounds the objects of one kind that are written at a time.
const objectWriters = 8

// An objectOrder applies a plan's objects, each after what it needs. The cluster-wide ones come
// before all else, since records live in namespaces. The others are applied beside the jobs.
type objectOrder struct {
	*run
	region *objects.Region
	// all is in the plan's order.
	all      []*objectTurn
	turns    map[object.Key]*objectTurn
	neededBy map[diff.Key][]*objectTurn
	running  sync.WaitGroup
}

// An objectTurn is one object's part in a run.
type objectTurn struct {
	*diff.Object
	object.Planned
	key  object.Key
	done chan struct{}
	// look says that the object is to be read again, and perhaps written.
	look bool
	// earlier is the intent that the record had before this run.
	earlier object.Intent
	// matched is the live object once it is known to equal the declared one. unsure says
	// that a write may have happened although it is not.
	matched *object.Live
	unsure  bool
	result  Result
}

func (r *run) newObjectOrder(plan *diff.Plan) *objectOrder {
	o := &objectOrder{run: r, turns: map[object.Key]*objectTurn{}, neededBy: map[diff.Key][]*objectTurn{}}
	for _, entry := range plan.Objects {
		t := &objectTurn{Object: entry, Planned: *hidden.Of(entry), key: object.Key(entry.ObjectKey), done: make(chan struct{})}
		t.look, t.result = entry.Writes(), Result{Object: entry.ObjectKey}
		o.all, o.turns[t.key] = append(o.all, t), t
		for _, k := range entry.NeededBy {
			o.neededBy[k] = append(o.neededBy[k], t)
		}
		if entry.Failed {
			t.result.Outcome = Errored
			close(t.done)
		}
	}
	if len(o.all) > 0 {
		o.region = r.engine.cluster.Objects(r.goals.Objects().Region)
	}
	return o
}

// hasObjects reports whether the plan's objects still know what Git declares.
func hasObjects(plan *diff.Plan) bool {
	if len(plan.Objects) > 0 && (plan.Source.Project == nil || loaded.Of(plan.Source.Project).Objects == nil) {
		return false
	}
	return !slices.ContainsFunc(plan.Objects, func(o *diff.Object) bool { return hidden.Of(o) == nil })
}

func (o *objectOrder) declared(namespaced bool) []*objectTurn {
	return slices.DeleteFunc(slices.Clone(o.all), func(t *objectTurn) bool { return t.Declared == nil || t.Kind.Namespaced() != namespaced })
}

// applyClusterWide returns once the namespaces, pools and policies have their results.
func (o *objectOrder) applyClusterWide(ctx context.Context) error {
	if err := o.addChanged(ctx); err != nil {
		return err
	}
	o.start(ctx, o.declared(false), nil)
	o.running.Wait()
	return nil
}

// addChanged has those objects looked at again that someone has changed since the plan.
func (o *objectOrder) addChanged(ctx context.Context) error {
	if len(o.all) == 0 {
		return nil
	}
	unchanged := slices.DeleteFunc(slices.Clone(o.all), func(t *objectTurn) bool { return t.Declared == nil || t.Action != diff.None })
	kinds := map[object.Kind]bool{}
	for _, t := range unchanged {
		kinds[t.Kind] = true
	}
	if err := o.region.Ledger.Load(ctx); err != nil {
		return err
	}
	listing, err := o.region.List(ctx, kinds)
	if err != nil {
		return err
	}
	for _, t := range unchanged {
		s, err := o.region.Look(ctx, listing, t.Declared, false)
		verdict, refused := policy.JudgeObject(t.Declared, s, o.goals.ForObject(t.Declared, s.Record))
		t.look, t.matched = err != nil || refused != nil || verdict.Action != decide.None, s.Matched()
	}
	return nil
}

// lacksNamespace reports whether the run has failed to create a namespace.
func (o *objectOrder) lacksNamespace(name string) bool {
	t := o.turns[object.Key{Kind: object.Namespace, Name: name}]
	if t != nil && t.Frozen != "" {
		return t.Index == 0
	}
	return t != nil && t.Action == diff.Create && !policy.Finished(t.result.Outcome)
}

// start covers some objects and has them applied. jobs is nil while no job has its turn.
func (o *objectOrder) start(ctx context.Context, turns []*objectTurn, jobs *order) {
	failures := o.cover(ctx, turns)
	for _, kind := range object.Kinds {
		members := slices.DeleteFunc(slices.Clone(turns), func(t *objectTurn) bool { return t.Kind != kind })
		writers := semaphore.NewWeighted(objectWriters)
		o.running.Go(func() {
			var wg sync.WaitGroup
			for _, t := range members {
				wg.Go(func() {
					defer close(t.done)
					o.apply(ctx, t, failures[t.key], jobs, writers)
				})
			}
			wg.Wait()
			o.record(ctx, members)
		})
	}
}

// cover records the run's commit for each object, and announces the planned writes.
func (o *objectOrder) cover(ctx context.Context, turns []*objectTurn) map[object.Key]error {
	edits := map[object.Key]ledger.ObjectEdit{}
	for _, t := range turns {
		if t.Nameless || (t.Kind.Namespaced() && o.lacksNamespace(t.key.Namespace)) {
			continue
		}
		edits[t.key] = func(found object.Record) object.Record {
			goal := o.goals.ForObject(t.Declared, found)
			t.earlier = found.Intent
			next := policy.CoverObject(t.Declared, found, t.matched, goal)
			if t.Writes() && t.Fault == nil && policy.HasSay(found, goal) {
				next = policy.Announce(next, decide.Action(t.Action))
			}
			return next
		}
	}
	if len(edits) == 0 {
		return nil
	}
	return o.region.Ledger.Update(ctx, edits)
}

// record stores what the looks have found. If that fails, the next run compares those objects again.
func (o *objectOrder) record(ctx context.Context, turns []*objectTurn) {
	edits := map[object.Key]ledger.ObjectEdit{}
	for _, t := range turns {
		if !t.look || t.unsure || t.Nameless {
			continue
		}
		edits[t.key] = func(found object.Record) object.Record {
			goal := o.goals.ForObject(t.Declared, found)
			if t.matched != nil {
				return policy.CoverObject(t.Declared, found, t.matched, goal)
			}
			if policy.HasSay(found, goal) && found.Intent != "" {
				found.Intent = t.earlier
			}
			return found
		}
	}
	if len(edits) == 0 || ctx.Err() != nil {
		return
	}
	for k, err := range o.region.Ledger.Update(ctx, edits) {
		o.tell(o.turns[k], Event{Kind: Warning, Message: "could not record the result: " + err.Error()})
	}
}

// apply takes one object to its result.
func (o *objectOrder) apply(ctx context.Context, t *objectTurn, uncovered error, jobs *order, writers *semaphore.Weighted) {
	switch {
	case uncovered != nil:
		o.fail(ctx, t, uncovered)
	case t.Frozen != "":
		o.finish(t, frozenOutcome(t.Sync), t.Reason)
	case t.Action == diff.Hold:
		o.finish(t, Blocked, t.Reason)
	case !t.look:
		t.result.Outcome, t.result.Reason = Unchanged, t.Reason
	case t.Nameless:
		o.fail(ctx, t, t.Fault)
	default:
		if obstacle := o.awaitNeeds(t, jobs); obstacle != "" {
			o.finish(t, Blocked, "not applied, since "+obstacle)
			return
		}
		if err := writers.Acquire(ctx, 1); err != nil {
			o.fail(ctx, t, err)
			return
		}
		defer writers.Release(1)
		o.write(ctx, t)
	}
}

// awaitNeeds returns why an object cannot be written, or "" once all that it needs is there.
func (o *objectOrder) awaitNeeds(t *objectTurn, jobs *order) string {
	for _, k := range t.Needs {
		if need := o.turns[k]; need != nil {
			if obstacle := need.await(); obstacle != "" {
				return obstacle
			}
		}
	}
	for _, k := range t.Plugins {
		plugin := jobs.turns[diff.Key(k)]
		if plugin == nil {
			continue
		}
		if !plugin.job.Settled {
			o.tell(t, Event{Kind: Waiting, Message: "waiting for " + k.String() + ", which runs its plugin"})
		}
		<-plugin.done
		if obstacle := policy.Obstacle(k, plugin.outcome); obstacle != "" {
			return obstacle
		}
	}
	return ""
}

func (t *objectTurn) await() (obstacle string) {
	<-t.done
	return policy.ObjectObstacle(t.String(), t.result.Outcome)
}

// awaitObjects returns why a job cannot be submitted, or "" once the objects that it needs are applied.
func (o *objectOrder) awaitObjects(k diff.Key, r *reporter) string {
	for _, t := range o.neededBy[k] {
		if len(t.Waits) > 0 {
			r.waiting(decide.Step{For: decide.Gate, Reason: t.String() + ", which it needs"})
		}
		if obstacle := t.await(); obstacle != "" {
			return obstacle
		}
	}
	return ""
}

// plugins returns the jobs that a volume waits for.
func (o *objectOrder) plugins() (keys []diff.Key) {
	for _, t := range o.all {
		for _, k := range t.Plugins {
			keys = append(keys, diff.Key(k))
		}
	}
	return keys
}

// outcomes waits for the declared objects, and returns how they ended.
func (o *objectOrder) outcomes() (outcomes []Outcome) {
	o.running.Wait()
	for _, t := range o.all {
		if t.Declared != nil {
			outcomes = append(outcomes, t.result.Outcome)
		}
	}
	return outcomes
}

// results leaves out the objects that the plan's errors have told of.
func (o *objectOrder) results() (results []Result) {
	for _, t := range o.all {
		if !t.Failed {
			results = append(results, t.result)
		}
	}
	return results
}

func (o *objectOrder) tell(t *objectTurn, e Event) Event {
	e.Object, e.Message = t.ObjectKey, o.goals.Hint(o.redactor.Text(e.Message))
	e.Drift = e.Outcome == Succeeded && t.Sync == diff.Drifted
	o.engine.emit(e)
	return e
}

func (o *objectOrder) finish(t *objectTurn, outcome Outcome, reason string) {
	t.result.Outcome = outcome
	t.result.Reason = o.tell(t, Event{Kind: Finished, Outcome: outcome, Message: reason}).Message
}

func (o *objectOrder) fail(ctx context.Context, t *objectTurn, err error) {
	if ctx.Err() != nil {
		o.finish(t, Blocked, context.Cause(ctx).Error())
		return
	}
	o.finish(t, Errored, err.Error())
}

// timed adds to the result how long something takes.
func (t *objectTurn) timed() (stop func()) {
	began := time.Now()
	return func() { t.result.Duration = time.Since(began) }
}
