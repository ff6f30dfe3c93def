package rollout

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
)

// carryOut stores the step's record and then acts, each only while the lease is held.
func (l *loop) carryOut(ctx context.Context, s *state.State, step decide.Step) error {
	book := l.engine.cluster.Book
	recorded := !step.Record.Equal(s.Record)
	if recorded {
		if err := l.mayWrite(ctx); err != nil {
			return err
		}
		if err := book.Update(ctx, l.key, ledger.Replace(s.Record, step.Record)); err != nil {
			return err
		}
		l.wrote = l.wrote || l.lease != nil
		defer l.stopTests(ctx, s, step) // after the step's own write, which is more urgent
	}
	if !step.Do.Writes() {
		return nil
	}
	if err := l.mayWrite(ctx); err != nil {
		return err
	}
	l.wrote = true
	err := l.act(ctx, s, step)
	if err == nil {
		l.reporter.acted(step)
		l.noteSteering(ctx, s)
	} else if recorded && nomad.Refused(err) && !nomad.Doubtful(err) && ctx.Err() == nil {
		// What was announced will not happen. If this fails too, the next run sees as much.
		_ = book.Update(ctx, l.key, ledger.Replace(step.Record, s.Record))
	}
	return err
}

func (l *loop) mayWrite(ctx context.Context) error {
	if l.lease == nil {
		return nil
	}
	return l.lease.Check(ctx)
}

// act makes the step's write. Each carries the index, version or deployment that was observed.
func (l *loop) act(ctx context.Context, s *state.State, step decide.Step) error {
	c, k := l.engine.cluster.Client, l.key
	ctx = nomad.WithTokensOf(ctx, l.spec)
	do := step.Do
	if do == decide.Revert && step.Job != nil {
		do = decide.Submit
	}
	switch do {
	case decide.Submit:
		warnings, err := c.Register(ctx, k, step.Job, s.Index(), l.submission(step))
		for _, warning := range nomad.Warnings(warnings) {
			l.reporter.warn("Nomad warns: " + warning)
		}
		return err
	case decide.Revert:
		return c.Revert(ctx, k, s.Version(), step.Version)
	case decide.Rescale:
		return l.rescale(ctx, s, step.Group)
	case decide.Evaluate, decide.Reschedule:
		return c.Evaluate(ctx, k, step.Do == decide.Reschedule)
	case decide.StopAllocs:
		for _, id := range step.Allocs {
			if err := l.mayWrite(ctx); err != nil {
				return err
			}
			if err := c.StopAllocation(ctx, k, id); err != nil {
				return err
			}
		}
		return nil
	case decide.MarkHealthy:
		return c.MarkHealthy(ctx, k, s.Active().ID, step.Allocs)
	case decide.Dispatch:
		return l.engine.cluster.DispatchTest(ctx, s, step.Verification)
	case decide.Launch:
		return c.Launch(ctx, k)
	case decide.Deregister, decide.Purge:
		return c.Deregister(ctx, k, step.Do == decide.Purge)
	case decide.FailDeployment:
		return c.Fail(ctx, k, s.Active().ID)
	case decide.PromoteCanaries:
		return c.Promote(ctx, k, s.Active().ID)
	case decide.PauseDeployment, decide.ResumeDeployment:
		return c.Pause(ctx, k, s.Active().ID, step.Do == decide.PauseDeployment)
	default:
		return errors.New("jobctl has no way to " + string(step.Do))
	}
}

// rescale first marks a service's failed allocations, or the new deployment would
// wait out their reschedule delay or succeed without them.
func (l *loop) rescale(ctx context.Context, s *state.State, group string) error {
	c := l.engine.cluster.Client
	if s.Kind() == state.Service {
		if err := c.Evaluate(ctx, l.key, true); err != nil {
			return err
		}
		if err := l.mayWrite(ctx); err != nil {
			return err
		}
	}
	return c.Rescale(ctx, l.key, group, state.CountOf(s.Group(group)), s.Index())
}

// submission is the source text for people to read in Nomad's UI.
func (l *loop) submission(step decide.Step) *api.JobSubmission {
	if !step.FromGit {
		return nil
	}
	secrets := l.secrets.With(step.Job)
	return l.spec.Submission(step.Job, func(name, value string) bool { return secrets.Value(name, value) != value })
}

// retries counts the failures since a step was last carried out.
type retries struct {
	count, doubtful int
	since           time.Time
}

// pause pauses after a failure that a fresh look may get past, and returns any other.
func (b *retries) pause(ctx context.Context, err error) error {
	if b.count++; b.count == 1 {
		b.since = time.Now()
	}
	if nomad.Doubtful(err) {
		b.doubtful++
	}
	const doubts = 3
	passing := errors.Is(err, nomad.ErrConflict) || errors.Is(err, nomad.ErrUnavailable) || (nomad.Doubtful(err) && b.doubtful <= doubts)
	if !passing || time.Since(b.since) > nomad.Patience {
		return err
	}
	return nomad.Sleep(ctx, min(time.Duration(b.count-1)*100*time.Millisecond, time.Second))
}
