package syncer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
)

// pass is one run of the engine over some jobs. No job is in two at once.
type pass struct {
	commit    string
	goals     map[diff.Key]string
	cancel    context.CancelFunc
	cancelled bool

	// These are set when the pass is sent back to the loop.
	problems []diff.Problem
	err      error
}

func (l *loop) start(ctx context.Context, keys []diff.Key, prune bool) {
	if len(keys) == 0 {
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

func (l *loop) launch(ctx context.Context, keys []diff.Key, run func(context.Context, *pass) error) {
	ctx, cancel := context.WithCancel(ctx)
	p := &pass{commit: l.poll.revision.source.Commit, goals: map[diff.Key]string{}, cancel: cancel}
	for _, key := range keys {
		p.goals[key] = l.jobs[key].goal
		l.jobs[key].start(p)
	}
	l.passes[p] = true
	go func() {
		defer cancel()
		p.err = run(ctx, p)
		l.ended <- p
	}()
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
			_, ours := p.goals[j.Key]
			return !ours || settled != (j.Settled && j.Spec != nil)
		})
		return &part
	}
	// A settled job has no events, and must not stay taken while others roll.
	results, err := apply(ctx, l.engine, part(true), l.o.Timeout)
	if err != nil {
		return err
	}
	for _, r := range results {
		l.events <- rollout.Event{Time: time.Now(), Key: r.Key, Kind: rollout.Finished, Outcome: r.Outcome, Message: r.Reason}
	}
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
	goals := map[diff.Key]string{}
	for _, s := range source.Project.Specs {
		if key := diff.KeyOf(s); l.jobs[key] != nil && l.jobs[key].pass != nil {
			goals[key] = goalOf(s)
		}
	}
	for key, j := range l.jobs {
		if p := j.pass; p != nil && p.goals[key] != goals[key] {
			p.cancelled = true
			p.cancel()
			l.metrics.countRun(j, superseded, time.Now())
			j.submitted, j.healed = false, false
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
		if !j.pass.cancelled && (e.Outcome != j.result.Outcome || e.Message != j.result.Reason) {
			logEvent(l.o.Log, e)
		}
		l.finish(j, rollout.Result{Key: e.Key, Outcome: e.Outcome, Reason: e.Message}, e.Time)
		return true
	}
	if e.Kind != rollout.Waiting || j.repeats == 0 {
		logEvent(l.o.Log, e)
	}
	j.submitted = j.submitted || e.Kind == rollout.Submitted
	j.healed = j.healed || e.Kind == rollout.Healing
	if j.began.IsZero() && (j.submitted || j.healed) {
		j.began = e.Time
	}
	return false
}

func (l *loop) finish(j *job, result rollout.Result, now time.Time) {
	unfinished := result.Outcome == rollout.Blocked || result.Outcome == rollout.Errored
	if j.pass.cancelled && (unfinished || j.pass.goals[result.Key] != j.goal) {
		j.interrupt()
		return
	}
	if !j.began.IsZero() {
		result.Duration = now.Sub(j.began)
	}
	l.metrics.countRun(j, result.Outcome, now)
	j.finish(result, now)
	// One error may be an outage, which is told once and not for every job.
	if result.Outcome != rollout.Errored || (j.errors > 1 && l.snapshot.Stale == nil) {
		l.tell.result(result, j.goal)
	}
}

// onPassEnd frees the jobs that the engine never got to.
func (l *loop) onPassEnd(p *pass, now time.Time) {
	delete(l.passes, p)
	logged := map[string]bool{}
	for key := range p.goals {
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
