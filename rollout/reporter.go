package rollout

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

// A reporter turns what one loop sees into events, each thing once.
type reporter struct {
	*run
	key    diff.Key
	spec   *spec.Spec
	silent bool
	// held is what the result gets as Held.
	held bool

	state    *state.State
	told     map[string]bool
	detailed int
	lastWait string
	lastTime time.Time
	checked  time.Time
	mask     *redact.Redactor
	maskedAt uint64
}

const (
	// mostDetailed keeps a job of a hundred crashing allocations from filling the log.
	mostDetailed = 3
	stderrLines  = 10
	// reminder keeps a CI system from taking a long wait for a hang.
	reminder = 2 * time.Minute
)

// masker knows the secrets of every version, since a task may print one without its name.
func (r *reporter) masker(s *state.State) *redact.Redactor {
	if s == nil {
		s = &state.State{}
	}
	if r.mask == nil || r.maskedAt != s.Index() {
		var jobs []*api.Job
		for _, v := range s.Versions {
			jobs = append(jobs, v.Job)
		}
		if r.spec != nil {
			jobs = append(jobs, r.spec.Job)
		}
		r.mask, r.maskedAt = r.redactor.With(jobs...).WithValues(&r.engine.cluster.Client.Values), s.Index()
	}
	return r.mask
}

func (r *reporter) emit(e Event) Event {
	e.Key = r.key
	// These quote nothing from the job, and most events of a large run are of them.
	if plain := e.Kind == Submitted || (e.Kind == Finished && decide.Outcome(e.Outcome).Good()); !plain {
		e.Message = r.masker(r.state).Text(e.Message)
	}
	e.Message = r.goals.Hint(e.Message)
	if s := r.state; s != nil {
		if s.Launch != nil {
			s = s.Launch
		}
		t := s.Tally()
		// These follow their write, and come before the next look.
		if e.Version = s.Version(); s.Job != nil && (e.Kind == Submitted || e.Kind == Reverted) {
			e.Version++
		}
		e.Progress = diff.Progress(t.Progress())
	}
	if !r.silent {
		r.engine.emit(e)
	}
	return e
}

func (r *reporter) once(what string) bool {
	first := !r.told[what]
	r.told[what] = true
	return first
}

func (r *reporter) warn(message string) {
	if r.once(message) {
		r.emit(Event{Kind: Warning, Message: message})
	}
}

// observe reports what is new in the job, before the step is carried out.
func (r *reporter) observe(ctx context.Context, s *state.State, step decide.Step) {
	r.state = s
	for _, warning := range step.Warnings {
		r.warn(warning)
	}
	r.rejection(ctx, s, step)
	unwell := policy.Failed(step.Outcome)
	if !r.silent && (unwell || step.Healing || (step.Do == decide.Wait && step.For == decide.Progress)) {
		r.troubles(ctx, s, step)
	}
	if step.Do == decide.Wait {
		r.waiting(step)
	}
}

func (r *reporter) waiting(step decide.Step) {
	if step.For == decide.Scheduler || (step.Reason == r.lastWait && time.Since(r.lastTime) < reminder) {
		return
	}
	r.lastWait, r.lastTime = step.Reason, time.Now()
	switch step.For {
	case decide.Progress:
		r.emit(Event{Kind: Progressed, Message: step.Reason})
	case decide.Verification:
		r.emit(Event{Kind: Verifying, Message: step.Reason})
	case decide.Promotion:
		r.emit(Event{Kind: Canaries, Message: step.Reason})
	default:
		if !r.once(step.WayOut) {
			step.WayOut = ""
		}
		r.emit(Event{Kind: Waiting, Message: waitingFor(step)})
	}
}

func (r *reporter) troubles(ctx context.Context, s *state.State, step decide.Step) {
	if s.Launch != nil {
		s = s.Launch
	}
	allocs := s.Troubled()
	if step.Memory.Sent != nil {
		allocs = s.TroubledIn(s.Version())
	}
	if hold := step.Record.Hold; hold.Outcome == record.Failed && s.SpecOf(hold.Version) != s.Spec() && step.Verdict.Sync != decide.Changed {
		allocs = append(s.TroubledIn(hold.Version), allocs...)
	}
	// What failed before this run's own write is no news about that write.
	for _, a := range allocs {
		stale := a.CreateIndex <= step.Memory.Since || (step.Memory.Sent != nil && a.ModifyIndex <= step.Memory.Sent.After)
		if r.detailed < mostDetailed && (!stale || step.Do == decide.Finish && r.detailed == 0) && r.once(a.ID+a.Trouble().Summary) {
			r.detailed++
			r.trouble(ctx, a)
		}
	}
	r.failingChecks(ctx, s)
	for _, line := range s.Placement() {
		if r.once(line) {
			r.emit(Event{Kind: Trouble, Message: line})
		}
	}
}

// trouble reports what ails an allocation. If it is of another job, that job has secrets of its own.
func (r *reporter) trouble(ctx context.Context, a health.Alloc, other ...*api.Job) {
	if a.Up() && len(a.Checks.Failing) > 0 {
		r.checksOf(a)
		return
	}
	t, mask := a.Trouble(), r.masker(r.state).With(other...)
	var details []string
	for _, event := range t.Events {
		details = append(details, mask.Text(event))
	}
	lines := slices.Collect(strings.Lines(mask.Text(r.stderr(ctx, a, t.Task))))
	for _, line := range lines[max(0, len(lines)-stderrLines):] {
		details = append(details, "stderr: "+strings.TrimRight(line, "\r\n"))
	}
	r.emit(Event{Kind: Trouble, Message: mask.Text(t.Summary) + " (allocation " + a.Short() + ")", Details: details})
}

func (r *reporter) acted(step decide.Step) {
	e := Event{Kind: Acted, Message: step.Reason}
	switch {
	case step.Healing:
		e.Kind = Healing
	case step.Do == decide.Submit && step.FromGit:
		e.Kind, e.Message = Submitted, r.submitted(step)
		e.Drift = step.Verdict.Sync == decide.Drift
	case step.Do == decide.Revert:
		e.Kind = Reverted
	case step.Do == decide.PromoteCanaries:
		e.Kind = Promoted
	}
	r.emit(e)
}

func (r *reporter) submitted(step decide.Step) string {
	switch {
	case step.Reason != step.Verdict.Reason:
		return step.Reason
	case step.Verdict.Sync == decide.Drift && r.state.Job != nil && !r.state.Stopped():
		return strings.TrimSuffix("submitted, since it was "+step.Reason+": "+undone(r.state.Job, step.Job, r.masker(r.state)), ": ")
	case step.Verdict.Sync == decide.Drift:
		return "submitted, since it was " + step.Reason
	}
	return "submitted: " + step.Reason
}

func (r *reporter) finish(outcome Outcome, reason string, took time.Duration) Result {
	e := r.emit(Event{Kind: Finished, Outcome: outcome, Held: r.held, Message: reason})
	return Result{Key: r.key, Outcome: outcome, Held: r.held, Reason: e.Message, Duration: took}
}
