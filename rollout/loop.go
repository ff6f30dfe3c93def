package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/cluster/feed"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/spec"
)

// A loop takes one job to one goal: observe, decide, act.
type loop struct {
	*run
	key     job.Key
	spec    *spec.Spec // nil if the job is not in Git
	command decide.Command
	// desired is the spec, set against the job.
	desired *state.Desired
	// withheld says why a new spec may not be submitted.
	withheld string
	// frozen describes the freeze that holds the job. The one that its plan saw, frozenInPlan,
	// holds to the loop's end, since the job has not waited for what it depends on.
	frozen, frozenInPlan string
	// seen is the job as the person who asked saw it.
	seen *diff.Job
	// binding is nil unless the loop carries out a reviewed plan.
	binding *binding
	// byPerson says that the history has yet to learn who gave the command.
	byPerson bool
	// eager takes a slot and the lease before the first look, when a rollout is all but certain.
	eager bool

	observer *cluster.Observer
	waiter   *feed.Waiter
	reporter *reporter
	memory   decide.Memory
	// desiredFor is the state that desired was made for.
	desiredFor *state.State
	lease      *ledger.Lease
	wrote      bool
	// rolling says that the loop has started a rollout, which has a slot unless it only waits.
	rolling, hasSlot bool
	// writing says that the loop is one of the engine's writers.
	writing bool
	// waiting is the last step that waited, for the message when time runs out.
	waiting decide.Step
	retries retries
}

func (r *run) loop(command decide.Command, k diff.Key, want *spec.Spec) *loop {
	l := &loop{run: r, key: job.Key(k), spec: want, command: command, observer: r.engine.cluster.Observer(job.Key(k)).WithChecks()}
	l.waiter = r.engine.tracker.Waiter()
	l.reporter = &reporter{run: r, key: k, spec: want, told: map[string]bool{}}
	return l
}

func (l *loop) complete(ctx context.Context) Result {
	if l.mayVerify() {
		l.observer.WithEvidence(l.goals.SettingsOf(l.key.ID, l.spec).Verify, l.engine.prometheus)
	}
	began := time.Now()
	// A thousand loops may wait here, so no large value is on their stacks yet.
	if l.eager {
		if err := l.takeTurn(ctx); err != nil {
			return l.finish(ctx, nil, err, began)
		}
	}
	step, err := l.pursue(ctx)
	return l.finish(ctx, step, err, began)
}

// finish gives up what the loop holds, and reports its last step or else its error.
func (l *loop) finish(ctx context.Context, last *decide.Step, err error, began time.Time) Result {
	l.waiter.Leave()
	l.release(ctx)
	l.freeSlot()
	if err != nil {
		outcome, reason := l.interrupted(ctx, err)
		return l.reporter.finish(outcome, reason, time.Since(began))
	}
	l.reporter.held = last.HeldOnPurpose
	return l.reporter.finish(Outcome(last.Outcome), last.Reason, time.Since(began))
}

// pursue returns the step that finishes the loop.
func (l *loop) pursue(ctx context.Context) (_ *decide.Step, err error) {
	defer contain.Panic(&err)
	for {
		s, step, err := l.decide(ctx)
		if err != nil {
			return nil, err
		}
		if l.lacksSlot(s, step) {
			if err := l.takeSlot(ctx); err != nil {
				return nil, err
			}
		}
		// What was decided without the lease is decided again under it.
		if l.needsLease(s, step) {
			if err := l.acquire(ctx); err != nil {
				return nil, err
			}
			continue
		}
		l.adjustSlot(s, step)
		l.reporter.observe(ctx, s, step)
		if err := l.carryOut(ctx, s, step); err != nil {
			// A conflict may be the work of whoever has taken the lease.
			if errors.Is(err, nomad.ErrConflict) {
				err = cmp.Or(l.mayWrite(ctx), err)
			}
			if err := l.retries.pause(ctx, err); err != nil {
				return nil, err
			}
			continue
		}
		l.memory, l.retries = step.Memory, retries{}
		switch {
		case step.Do == decide.Finish:
			return new(step), nil
		case step.Do == decide.Wait && step.For == decide.Person && l.engine.options.NoWait:
			return &decide.Step{Outcome: decide.Blocked, Reason: waitingFor(step)}, nil
		case step.Do == decide.Wait:
			if err := l.wait(ctx, s, step); err != nil {
				return nil, err
			}
		}
	}
}

// A staleError refuses a request that was made about another version or deployment.
type staleError struct{ version uint64 }

func (e staleError) Error() string {
	return fmt.Sprintf("the job has changed since it was shown, and is now at version %d; look again", e.version)
}

func (l *loop) decide(ctx context.Context) (*state.State, decide.Step, error) {
	// A look under a lease, or for a person, does not queue behind a thousand others.
	if l.lease == nil && l.command == decide.Apply {
		if err := l.engine.looks.Acquire(ctx, 1); err != nil {
			return nil, decide.Step{}, err
		}
		defer l.engine.looks.Release(1)
	}
	s, err := l.observer.Observe(ctx)
	if err != nil {
		return nil, decide.Step{}, err
	}
	step, err := l.next(ctx, s)
	return s, step, err
}

// next returns the step that a look calls for.
func (l *loop) next(ctx context.Context, s *state.State) (decide.Step, error) {
	// A token that may not read the ledger sees no record, and the answer would be wrong.
	if l.needsRecord() {
		if err := l.engine.cluster.Book.CheckReadable(ctx, l.key.Scope()); err != nil {
			return decide.Step{}, err
		}
	}
	s.Leased = s.Leased && l.lease == nil
	if l.seen != nil && !l.wrote && (l.seen.Version != s.Version() || l.seen.Deployment != s.DeploymentID()) {
		return decide.Step{}, staleError{s.Version()}
	}
	if err := l.compare(ctx, s); err != nil {
		return decide.Step{}, err
	}
	if l.command == decide.Await {
		return policy.Await(s, l.goal(s)), nil
	}
	if err := l.checkFreeze(ctx); err != nil {
		return decide.Step{}, err
	}
	step := decide.Next(s, l.goal(s), l.memory)
	return step, l.checkBinding(s, step)
}

func (l *loop) goal(s *state.State) decide.Goal {
	goal := l.goals.For(l.command, l.key.ID, l.spec, s.Record)
	goal.Desired, goal.Withheld = l.desired, l.withheld
	goal.Frozen = l.frozen
	goal.NoPrometheus = l.engine.prometheus == nil
	return goal
}

// compare sets the spec against the job, again whenever that has a new version.
func (l *loop) compare(ctx context.Context, s *state.State) (err error) {
	if last := l.desiredFor; l.spec == nil || (last != nil && last.Index() == s.Index() && last.Created() == s.Created()) {
		return nil
	}
	l.desiredFor = s
	switch command := l.command; {
	case l.memory.Sent != nil || (command != decide.Apply && command != decide.Await && command != decide.Force && command != decide.Replace):
		// Nothing more is submitted from Git, so the server need not be asked.
		l.desired = state.Compare(s, l.spec)
	default:
		l.desired, err = l.engine.cluster.Compare(ctx, s, l.spec)
		if nomad.Refused(err) && ctx.Err() == nil && (command == decide.Force || command == decide.Replace) {
			l.reporter.warn("working from the live spec, since the one in Git cannot be used: " + err.Error())
			return nil
		}
	}
	return err
}

// interrupted says why a loop ended short of its goal.
func (l *loop) interrupted(ctx context.Context, err error) (Outcome, string) {
	_, stale := errors.AsType[staleError](err)
	switch {
	case stale || errors.Is(err, errOutdated):
		return Blocked, err.Error()
	case errors.Is(err, ledger.ErrDisplaced):
		return Blocked, err.Error() + ", so this run has stopped working on it"
	case ctx.Err() == nil:
		return Errored, err.Error()
	case l.waiting.Do == decide.Wait:
		return Blocked, stopped(ctx) + ", " + waitingFor(l.waiting) + "; " + picksUp
	}
	return Blocked, stopped(ctx) + "; " + picksUp
}

const picksUp = "nothing is undone, and the same command picks it up"

func stopped(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "out of time"
	}
	return "interrupted"
}
