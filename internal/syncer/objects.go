package syncer

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
)

// objectSync is what the daemon remembers of the project's objects.
type objectSync struct {
	attempts map[diff.ObjectKey]*objectAttempt
	// pass is the one that applies the running objects, or nil. held are the jobs that wait for its end.
	pass    *pass
	running []*diff.Object
	held    map[diff.Key]bool
}

// An objectAttempt counts the runs of one object at one commit. Corrections of drift count
// too, so that the daemon does not race with whatever keeps changing the object.
type objectAttempt struct {
	commit string
	runs   int
	last   time.Time
	// failure is the last result, if that was no success.
	failure rollout.Result
}

// due returns when the object may be run again; the zero time is at once.
func (a *objectAttempt) due() time.Time {
	switch {
	case a == nil || a.runs == 0:
		return time.Time{}
	case a.failure.Outcome == rollout.Errored:
		return a.last.Add(policy.ErrorPause(a.runs))
	}
	return a.last.Add(policy.RepeatPause(a.runs - 1))
}

// observeObjects forgets the runs that no longer say anything, and logs what no run will.
func (l *loop) observeObjects(before, status *diff.Plan, now time.Time) {
	was, kept := map[diff.ObjectKey]*diff.Object{}, map[diff.ObjectKey]*objectAttempt{}
	if before != nil {
		for _, o := range before.Objects {
			was[o.ObjectKey] = o
		}
	}
	for _, o := range status.Objects {
		a := l.objects.attempts[o.ObjectKey]
		if a != nil && o.Settled {
			a.failure = rollout.Result{}
		}
		steady := a != nil && was[o.ObjectKey] != nil && was[o.ObjectKey].Settled && now.Sub(a.last) >= policy.HealsReset
		if a != nil && a.commit == status.Commit && !steady && o.Frozen == "" {
			kept[o.ObjectKey] = a
		}
		changed := was[o.ObjectKey] == nil || was[o.ObjectKey].Action != o.Action || was[o.ObjectKey].Sync != o.Sync
		unpruned := o.Sync == diff.Removed && (o.Action != diff.Prune || !l.o.Plan.Prune)
		if changed && (l.o.DryRun || unpruned || o.Frozen != "") {
			logPendingObject(l.o.Log, o)
		}
	}
	l.objects.attempts = kept
}

// scheduleObjects starts a run of the objects that are due, and returns when the next one is.
func (l *loop) scheduleObjects(ctx context.Context, now, next time.Time) time.Time {
	if l.objects.pass != nil {
		return next
	}
	plan := *l.snapshot.Status
	plan.Jobs, plan.Objects = nil, nil
	// pending holds the objects that are not applied and not due, for which others have to wait.
	pending := map[object.Key]bool{}
	for _, o := range l.snapshot.Status.Objects {
		if o.Settled || o.Sync == diff.Removed {
			continue
		}
		at := l.objects.attempts[o.ObjectKey].due()
		lacksNeed := slices.ContainsFunc(hidden.Of(o).Needs, func(k object.Key) bool { return pending[k] })
		switch {
		case o.Frozen != "":
		case o.Failed || o.Sync == diff.Ahead || len(o.Waits) > 0 || (lacksNeed && o.Writes()):
		case at.After(now):
			next = earlier(next, at)
		default:
			plan.Objects = append(plan.Objects, o)
			continue
		}
		pending[object.Key(o.ObjectKey)] = o.Pending()
	}
	if len(plan.Objects) > 0 {
		l.startObjects(ctx, &plan)
	}
	return next
}

func (l *loop) startObjects(ctx context.Context, plan *diff.Plan) {
	l.objects.held = map[diff.Key]bool{}
	for _, o := range plan.Objects {
		for _, k := range o.NeededBy {
			l.objects.held[k] = l.objects.held[k] || o.Writes()
		}
	}
	l.objects.pass = l.launch(ctx, nil, func(ctx context.Context, p *pass) error {
		var err error
		p.objectResults, err = apply(ctx, l.engine, plan, l.o.Timeout)
		return err
	})
	l.objects.running = plan.Objects
}

// onObjectsEnd takes in the results of a pass, if it is the one of the objects.
func (l *loop) onObjectsEnd(p *pass, now time.Time) {
	if p != l.objects.pass {
		return
	}
	l.objects.pass, l.objects.held = nil, nil
	if p.err != nil {
		l.o.Log.Error("cannot apply the objects; trying again", "error", p.err)
	}
	for i, o := range l.objects.running {
		result := rollout.Result{Object: o.ObjectKey, Outcome: rollout.Errored, Reason: errorText(p.err)}
		if p.err == nil {
			result = p.objectResults[i]
		}
		l.countObjectRun(o, p.commit, result, now)
	}
}

func (l *loop) countObjectRun(o *diff.Object, commit string, result rollout.Result, now time.Time) {
	if commit != l.snapshot.Status.Commit {
		return
	}
	a := l.objects.attempts[o.ObjectKey]
	if a == nil {
		a = &objectAttempt{commit: commit}
		l.objects.attempts[o.ObjectKey] = a
	}
	a.runs, a.last, a.failure = a.runs+1, now, result
	if !policy.Finished(result.Outcome) {
		return
	}
	a.failure = rollout.Result{}
	for _, k := range o.NeededBy {
		if j := l.jobs[k]; j != nil && j.last.result.Outcome == rollout.Blocked {
			j.last.views = nil // it is tried again at once
		}
	}
}

// objectErrors lists the objects whose last run failed.
func (l *loop) objectErrors() (problems []diff.Problem) {
	for _, o := range l.snapshot.Status.Objects {
		if a := l.objects.attempts[o.ObjectKey]; a != nil && a.failure.Outcome != "" && !o.Failed {
			problems = append(problems, objectProblem(o, a.failure))
		}
	}
	return problems
}

func objectProblem(o *diff.Object, result rollout.Result) diff.Problem {
	return diff.Problem{File: o.File, Namespace: o.Namespace, Message: o.String() + ": " + result.Reason}
}

// failedObjects is objectErrors for the results of one run.
func failedObjects(plan *diff.Plan, results []rollout.Result) (problems []diff.Problem) {
	objects := map[diff.ObjectKey]*diff.Object{}
	for _, o := range plan.Objects {
		objects[o.ObjectKey] = o
	}
	for _, result := range results {
		if o := objects[result.Object]; o != nil && o.Frozen == "" && !policy.Finished(result.Outcome) {
			problems = append(problems, objectProblem(o, result))
		}
	}
	return problems
}

// prunableObjects returns the index of each object to prune.
func (l *loop) prunableObjects() map[diff.ObjectKey]uint64 {
	indexes := map[diff.ObjectKey]uint64{}
	for _, o := range l.snapshot.Status.Objects {
		if o.Action == diff.Prune {
			indexes[o.ObjectKey] = o.Index
		}
	}
	return indexes
}

// objectsApplied reports whether every object in Git is as Git has it.
func (l *loop) objectsApplied() bool {
	return !slices.ContainsFunc(l.snapshot.Status.Objects, func(o *diff.Object) bool { return o.Sync != diff.Removed && o.Pending() })
}

func objectAttrs(k diff.ObjectKey) []any {
	attrs := []any{"kind", k.Kind, "name", k.Name}
	if k.Namespace != "" {
		attrs = append(attrs, "namespace", k.Namespace)
	}
	return []any{slog.Group("object", attrs...)}
}

func logPendingObject(log *slog.Logger, o *diff.Object) {
	if !o.Failed && (o.Pending() || o.Sync == diff.Removed) {
		log.Info("not acting: "+o.Reason, append(objectAttrs(o.ObjectKey), "action", o.Action, "sync", o.Sync)...)
	}
}

// An objectClass is the labels under which objects are counted.
type objectClass struct {
	kind diff.ObjectKind
	sync diff.Sync
}

func countObjects(objects []*diff.Object) map[objectClass]int64 {
	counts := map[objectClass]int64{}
	for _, o := range objects {
		counts[objectClass{o.Kind, o.Sync}]++
	}
	return counts
}
