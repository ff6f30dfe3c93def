package rollout

import (
	"context"
	"fmt"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/spec"
)

// An order holds each job of a plan back until those that it depends on are well.
type order struct {
	*run
	turns map[diff.Key]*turn
	// touched jobs are looked at again, whatever the plan says.
	needed, touched map[diff.Key]bool
}

// A turn ends when its job and all that it depends on have ended.
type turn struct {
	job  *diff.Job
	done chan struct{}
	// obstacle says why dependents cannot go on, or is "".
	obstacle string
	outcome  Outcome
}

func newOrder(r *run, jobs []*diff.Job, touched map[diff.Key]bool) *order {
	o := &order{run: r, touched: touched, turns: make(map[diff.Key]*turn, len(jobs)), needed: map[diff.Key]bool{}}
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

// apply runs one job's loop. Only a submission waits for other jobs: a heal does not.
func (o *order) apply(ctx context.Context, j *diff.Job) (result Result) {
	t := o.turns[j.Key]
	defer close(t.done)
	submits := j.Action == diff.Create || j.Action == diff.Update
	if j.Settled && !o.touched[j.Key] {
		result = Result{Key: j.Key, Outcome: Unchanged, Reason: j.Reason}
	} else {
		l := o.loop(decide.Apply, j.Key, j.Spec)
		l.eager = submits && len(j.Waits) == 0
		if submits {
			t.obstacle = o.await(ctx, j.Spec, l.reporter)
		}
		// Only the new spec is held back: the one that was applied is still healed and restored.
		l.withheld = t.obstacle
		if t.obstacle != "" && j.Sync != diff.Drifted && j.Health != diff.Degraded && j.Health != diff.Stalled {
			result = l.reporter.finish(Blocked, "not applied, since "+t.obstacle, 0)
		} else {
			result = l.complete(ctx)
		}
	}
	switch t.outcome = result.Outcome; {
	case t.obstacle != "" || !o.needed[j.Key]:
	case result.Outcome == AwaitingPromotion:
		t.obstacle = fmt.Sprintf("it depends on %s, whose canaries await promotion; promote them and run this again, or use --promote or --wait-promotion", j.Key)
	case !policy.Finished(result.Outcome):
		t.obstacle = fmt.Sprintf("it depends on %s, which ended as %s", j.Key, result.Outcome)
	case !submits:
		t.obstacle = o.await(ctx, j.Spec, nil)
	}
	return result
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
