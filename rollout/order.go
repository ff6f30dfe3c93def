package rollout

import (
	"context"
	"fmt"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/spec"
)

// An order holds each job of a plan back until those that it depends on are well.
type order struct {
	*run
	turns map[diff.Key]*turn
	// touched jobs are looked at again, whatever the plan says.
	needed, touched map[diff.Key]bool
	objects         *objectOrder
}

// A turn ends when its job and all that it depends on have ended.
type turn struct {
	job  *diff.Job
	done chan struct{}
	// obstacle says why dependents cannot go on, or is "".
	obstacle string
	outcome  Outcome
}

func newOrder(r *run, jobs []*diff.Job, touched map[diff.Key]bool, objects *objectOrder) *order {
	o := &order{run: r, touched: touched, objects: objects, turns: make(map[diff.Key]*turn, len(jobs)), needed: map[diff.Key]bool{}}
	for _, plugin := range objects.plugins() {
		o.needed[plugin] = true
	}
	for _, j := range jobs {
		if j.Spec == nil {
			continue
		}
		o.turns[j.Key] = &turn{job: j, done: make(chan struct{})}
		for _, need := range j.Spec.Needs() {
			o.needed[diff.KeyOf(need)] = true
		}
	}
	return o
}

func (o *order) stageOf(j *diff.Job) policy.Stage {
	return policy.Member{InGit: j.Spec != nil, Own: j.Key == o.engine.options.Last, Needed: o.needed[j.Key]}.Stage()
}

func submits(action diff.Action) bool { return action == diff.Create || action == diff.Update }

// apply takes one job to its result, and then lets its dependents go on or holds them back.
func (o *order) apply(ctx context.Context, j *diff.Job) Result {
	t := o.turns[j.Key]
	defer close(t.done)
	result := o.resultOf(ctx, t)
	t.outcome = result.Outcome
	if t.obstacle != "" || !o.needed[j.Key] {
		return result
	}
	t.obstacle = policy.Obstacle(job.Key(j.Key), result.Outcome)
	if t.obstacle == "" && !submits(j.Action) {
		t.obstacle = o.await(ctx, j.Spec, nil)
	}
	return result
}

// resultOf runs one job's loop. Only a submission waits for other jobs: a heal does not.
func (o *order) resultOf(ctx context.Context, t *turn) Result {
	j := t.job
	if j.Settled && !o.touched[j.Key] {
		if j.Health == diff.Failing {
			o.engine.emit(Event{
				Key: j.Key, Kind: Warning, Version: j.Version, Progress: j.Progress,
				Message: "the job is failing, and applying does not change that: " + j.Cause,
			})
		}
		return Result{Key: j.Key, Outcome: Unchanged, Reason: j.Reason}
	}
	l := o.loop(decide.Apply, j.Key, j.Spec)
	l.binding, l.frozenInPlan = o.bindingTo(j), j.Frozen
	// There is nothing to heal, and the freeze may hold the job's namespace too.
	if j.Frozen != "" && j.Index == 0 {
		return l.reporter.finish(frozenOutcome(j.Sync), j.Reason, 0)
	}
	if submits(j.Action) {
		t.obstacle = o.objects.awaitObjects(j.Key, l.reporter)
	}
	if submits(j.Action) && t.obstacle == "" {
		t.obstacle = o.await(ctx, j.Spec, l.reporter)
	}
	// Only the new spec is held back: the one that was applied is still healed and restored.
	l.withheld = t.obstacle
	needsCare := j.Sync == diff.Drifted || j.Health == diff.Degraded || j.Health == diff.Stalled
	if t.obstacle != "" && !needsCare {
		return l.reporter.finish(Blocked, "not applied, since "+t.obstacle, 0)
	}
	rollsOut := submits(j.Action) && state.Kind(j.Type).Rolls()
	l.eager = rollsOut && len(j.Waits) == 0 && !needsCare
	return l.complete(ctx)
}

// await returns why a spec cannot be submitted, or "" once all that it needs is well.
func (o *order) await(ctx context.Context, s *spec.Spec, r *reporter) string {
	for _, need := range s.Needs() {
		k := diff.KeyOf(need)
		t := o.turns[k]
		if r != nil && (t == nil || !t.job.Settled) {
			r.waiting(decide.Step{For: decide.Gate, Reason: k.String() + ", which it depends on"})
		}
		if t != nil {
			if <-t.done; t.obstacle != "" {
				return t.obstacle
			}
		}
		// This run knows nothing of the health of a job that it has left alone.
		if r != nil && (t == nil || t.outcome == Drifted) {
			l := o.loop(decide.Await, k, need)
			l.reporter.silent = true
			if result := l.complete(ctx); result.Outcome != Unchanged {
				return fmt.Sprintf("it depends on %s: %s", k, result.Reason)
			}
		}
	}
	return ""
}
