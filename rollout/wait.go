package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/policy"
)

const (
	// Time alone can end a wait, and most often soon after a change.
	soonestGlance, latestGlance = 25 * time.Millisecond, time.Second
	// feedPatience is how long the feed may lack the job, as after a look or a query that a proxy
	// has cut. So it is also how often a loop looks for itself while the feed fails.
	feedPatience = time.Second
)

// wait lets go of what others may need, and glances at the job in the shared feed until that
// calls for anything but to wait on. Only a look of the loop's own decides what that is.
func (l *loop) wait(ctx context.Context, s *state.State, step decide.Step) error {
	l.waiting = step
	if step.For != decide.Scheduler {
		l.release(ctx)
	}
	for missingSince, keepsSlot := time.Now(), policy.KeepsSlot(s, step); ; {
		survey, err := l.waiter.Await(ctx, l.observer.Keys(), min(max(s.SinceActivity/2, time.Since(s.Now), soonestGlance), latestGlance))
		if err != nil {
			return err
		}
		if !survey.Shows(l.observer) {
			missingSince = cmp.Or(missingSince, time.Now())
			if time.Since(missingSince) >= feedPatience {
				return nil
			}
			continue
		}
		missingSince = time.Time{}
		if s, err = l.observer.Glance(ctx, survey); err == nil {
			step, err = l.next(ctx, s)
		}
		if errors.Is(err, nomad.ErrUnavailable) {
			return err
		}
		if err != nil || !l.waitsOn(s, step) || policy.KeepsSlot(s, step) != keepsSlot {
			return nil
		}
		l.waiting = step
		l.reporter.observe(ctx, s, step)
	}
}

// waitsOn reports whether a step is the wait that is under way, with nothing new to store,
// remember or warn of.
func (l *loop) waitsOn(s *state.State, step decide.Step) bool {
	sameWait := step.Do == decide.Wait && step.For == l.waiting.For && slices.Equal(step.Warnings, l.waiting.Warnings)
	return sameWait && step.Record.Equal(s.Record) && step.Memory == l.memory
}

func waitingFor(step decide.Step) string {
	text := "waiting for " + step.Reason
	switch step.For {
	case decide.Promotion:
		return step.Reason
	case decide.Progress:
		text = "still under way, with " + step.Reason + step.Cause
	default:
	}
	if step.WayOut != "" {
		text += "; " + step.WayOut
	}
	return text
}
