package syncer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

// pass is one run of the engine over some jobs. No job is in two at once.
type pass struct {
	commit string
	// specs has each of the jobs. The spec of one that is pruned, or whose file is broken, is nil.
	specs     map[diff.Key]*spec.Spec
	cancel    context.CancelFunc
	cancelled bool

	// These are set when the pass is sent back to the loop.
	problems      []diff.Problem
	objectResults []rollout.Result
	err           error
}

func (l *loop) start(ctx context.Context, keys []diff.Key, prune bool) {
	if len(keys) == 0 && !prune {
		return
	}
	source, options := l.poll.revision.source, l.o.Plan
	options.Quick, options.Prune, options.Purge = true, prune, prune && options.Purge
	if !prune {
		options.Only = keys
	}
	l.launch(ctx, keys, func(ctx context.Context, p *pass) error { return l.carryOut(ctx, p, source, options) })
}

// startHeal heals a job from its live spec.
func (l *loop) startHeal(ctx context.Context, status *diff.Job) {
	request := rollout.Request{Command: rollout.Heal, Job: status.Key, Source: l.poll.revision.source, Options: l.o.Plan}
	l.launch(ctx, []diff.Key{status.Key}, func(ctx context.Context, _ *pass) error {
		ctx, cancel := within(ctx, l.o.Timeout(status))
		defer cancel()
		l.engine.Do(ctx, request) // its result comes as an event
		return nil
	})
}

func (l *loop) launch(ctx context.Context, keys []diff.Key, run func(context.Context, *pass) error) *pass {
	ctx, cancel := context.WithCancel(ctx)
	p := &pass{commit: l.poll.revision.source.Commit, specs: map[diff.Key]*spec.Spec{}, cancel: cancel}
	for _, key := range keys {
		p.specs[key] = l.jobs[key].status.Spec
		l.jobs[key].start(p)
	}
	l.passes[p] = true
	revision := l.poll.revision
	go func() {
		defer cancel()
		p.err = contain.Call(func() error {
			if err := l.head.check(ctx, revision); err != nil {
				return err
			}
			return run(ctx, p)
		})
		l.ended <- p
	}()
	return p
}

// passResults are those of a pass's jobs that ended before the others began.
type passResults struct {
	pass    *pass
	results []rollout.Result
}

// carryOut runs outside the loop's goroutine.
func (l *loop) carryOut(ctx context.Context, p *pass, source diff.Source, options diff.Options) error {
	plan, err := l.planner.Plan(ctx, source, options)
	if err != nil {
		return err
	}
	p.problems = plan.Errors
	part := func(settled bool) *diff.Plan {
		part := *plan
		part.Jobs = slices.DeleteFunc(slices.Clone(plan.Jobs), func(j *diff.Job) bool {
			_, ours := p.specs[j.Key]
			return !ours || settled != (j.Settled && j.Spec != nil)
		})
		// The objects have a pass of their own. Here they only come before a submission, or are pruned.
		submits := func(j *diff.Job) bool { return j.Action == diff.Create || j.Action == diff.Update }
		if settled || (!options.Prune && !slices.ContainsFunc(part.Jobs, submits)) {
			part.Objects = nil
		}
		return &part
	}
	// A settled job has no events, and must not stay taken while others roll.
	results, err := apply(ctx, l.engine, part(true), l.o.Timeout)
	if err != nil {
		return err
	}
	l.results <- passResults{p, results}
	_, err = apply(ctx, l.engine, part(false), l.o.Timeout)
	return err
}

func apply(ctx context.Context, engine *rollout.Engine, plan *diff.Plan, timeout func(...*diff.Job) time.Duration) ([]rollout.Result, error) {
	ctx, cancel := within(ctx, timeout(plan.Jobs...))
	defer cancel()
	return engine.Apply(ctx, plan)
}

// within bounds ctx, unless the limit is 0.
func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("out of time after %s (--timeout)", limit))
}

// cancelOutdated ends each run that works towards a spec that Git no longer has,
// so that a job at the gate goes straight to the newest. The run's other jobs are
// picked up again.
func (l *loop) cancelOutdated(source diff.Source) {
	specs := map[diff.Key]*spec.Spec{}
	for _, s := range source.Project.Specs {
		specs[diff.KeyOf(s)] = s
	}
	for key, j := range l.jobs {
		if p := j.pass; p != nil && !sameSpec(p.specs[key], specs[key]) {
			p.cancelled = true
			p.cancel()
			l.metrics.countRun(j.last, superseded, time.Now())
			j.last.began = time.Time{}
		}
	}
}

// onEvent reports whether the event freed a job.
func (l *loop) onEvent(e rollout.Event) bool {
	j := l.jobs[e.Key]
	if j == nil || j.pass == nil {
		logEvent(l.o.Log, e)
		return false
	}
	if e.Kind == rollout.Finished {
		repeated := e.Outcome == j.last.result.Outcome && e.Message == j.last.result.Reason
		if !j.pass.cancelled && !repeated {
			logEvent(l.o.Log, e)
		}
		l.finish(j, rollout.Result{Key: e.Key, Outcome: e.Outcome, Reason: e.Message, Held: e.Held}, e.Time)
		return true
	}
	if e.Kind != rollout.Waiting || j.last.repeats == 0 {
		logEvent(l.o.Log, e)
	}
	j.last.submitted = j.last.submitted || e.Kind == rollout.Submitted
	j.last.healed = j.last.healed || e.Kind == rollout.Healing
	if j.last.began.IsZero() && (e.Kind == rollout.Submitted || e.Kind == rollout.Healing) {
		j.last.began = e.Time
	}
	return false
}

// onResults frees the jobs that no event has.
func (l *loop) onResults(r passResults, now time.Time) {
	for _, result := range r.results {
		if j := l.jobs[result.Key]; j != nil && j.pass == r.pass {
			l.finish(j, result, now)
		}
	}
}

func (l *loop) finish(j *job, result rollout.Result, now time.Time) {
	unfinished := result.Outcome == rollout.Blocked || result.Outcome == rollout.Errored
	if j.pass.cancelled && (unfinished || !sameSpec(j.pass.specs[result.Key], j.status.Spec)) {
		j.interrupt(now)
		return
	}
	l.metrics.countRun(j.last, result.Outcome, now)
	j.finish(result, now)
	outage := result.Outcome == rollout.Errored && l.snapshot.Stale != nil
	if !outage && !result.Held {
		l.tell.job(policy.AlertAfter(result.Outcome, j.last.errors), j.status, j.goal, result.Reason)
	}
}

// onPassEnd frees the jobs that the engine never got to.
func (l *loop) onPassEnd(p *pass, now time.Time) {
	delete(l.passes, p)
	l.onObjectsEnd(p, now)
	logged := map[string]bool{}
	for key := range p.specs {
		j := l.jobs[key]
		if j == nil || j.pass != p {
			continue
		}
		result := p.leftOut(key)
		if !p.cancelled && result.Outcome == rollout.Errored && !logged[result.Reason] {
			logged[result.Reason] = true
			l.o.Log.Error(result.Reason, jobAttrs(key)...)
		}
		l.finish(j, result, now)
	}
}

func (p *pass) leftOut(key diff.Key) rollout.Result {
	if p.err != nil {
		return rollout.Result{Key: key, Outcome: rollout.Errored, Reason: p.err.Error()}
	}
	for _, problem := range p.problems {
		if problem.Job == key.ID && (problem.Namespace == "" || problem.Namespace == key.Namespace) {
			return rollout.Result{Key: key, Outcome: rollout.Errored, Reason: describe(problem)}
		}
	}
	return rollout.Result{Key: key, Outcome: rollout.Blocked, Reason: "the plan left the job out"}
}
