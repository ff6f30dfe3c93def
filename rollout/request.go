package rollout

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/spec"
)

// A Command is something that a person asks of one job.
type Command string

// The commands.
const (
	// Force gets a failed, stalled or degraded job running, and runs a batch
	// or periodic job again. Replace replaces every allocation.
	Force   = Command(decide.Force)
	Replace = Command(decide.Replace)
	// Heal brings back the allocations that the live spec lacks, and finishes its
	// stalled promotion. It needs no spec in Git, and retries no failed rollout.
	Heal = Command(decide.HealLive)
	// Promote, Pause and Resume return once Nomad has taken the request.
	Promote = Command(decide.Promote)
	Pause   = Command(decide.Pause)
	Resume  = Command(decide.Resume)
	// Abort ends the rollout under way and Rollback a finished one. Both hold the
	// spec, return to an earlier one and follow that to its end.
	Abort    = Command(decide.Abort)
	Rollback = Command(decide.Rollback)
	// Suspend keeps Apply away from the job until Unsuspend.
	Suspend   = Command(decide.Suspend)
	Unsuspend = Command(decide.Unsuspend)
)

// A Request asks for one command.
type Request struct {
	Command Command
	Job     diff.Key
	// Source gives the job's spec and settings, if its project has them. Without
	// them the command works from the live spec.
	Source diff.Source
	// Options apply as they do to a plan.
	Options diff.Options
	// Seen, if set, refuses the request when the job's version or deployment is
	// no longer this one.
	Seen *diff.Job
	// To is the version to roll back to; nil is the last stable one with another spec.
	To *uint64
	// Unverified lets Promote go ahead although a canary or another group is unwell, or
	// the version is not verified yet.
	Unverified bool
	// Reason is stored with a suspension.
	Reason string
	// For ends a suspension by itself after that long; 0 never does.
	For time.Duration
}

// Do carries out a request.
func (e *Engine) Do(ctx context.Context, r Request) Result { return e.loopFor(ctx, r).complete(ctx) }

func (e *Engine) loopFor(ctx context.Context, r Request) *loop {
	command := decide.Command(r.Command)
	if !slices.Contains([]Command{Force, Replace, Heal, Promote, Pause, Resume, Abort, Rollback, Suspend, Unsuspend}, r.Command) {
		command = "unknown: " + command
	}
	var want *spec.Spec
	if project := r.Source.Project; project != nil {
		for _, s := range slices.Concat(project.Specs, project.Others) {
			if diff.KeyOf(s) == r.Job {
				want = s
			}
		}
	}
	l := e.newRun(r.Source, r.Options).loop(command, r.Job, want)
	if r.Command == Force {
		l.observer.WithAllChecks() // "nothing to do" has to say what is wrong all the same
	}
	l.seen, l.goals.To, l.goals.Unverified = r.Seen, r.To, r.Unverified
	if r.Command != Heal {
		l.goals.By, l.byPerson = e.Who(ctx), true
	}
	now := time.Now()
	l.goals.Suspension = record.Suspension{By: l.goals.By, Reason: record.Brief(l.secrets.Text(r.Reason)), Since: now.Unix()}
	if r.For > 0 {
		l.goals.SuspensionEnd = record.SuspensionEnd{Since: now.Unix(), Until: now.Add(r.For).Unix()}
	}
	return l
}

// A Preview says what a request would do.
type Preview struct {
	diff.Key
	Diagnosis string   `json:"diagnosis"`
	Steps     []string `json:"steps"`
	Warnings  []string `json:"warnings,omitempty"`
	// Duration is how long a strictly paced rollout and a verification take at least.
	Duration time.Duration `json:"duration_ns,omitempty"`
	// Outcome is set when there are no steps: nothing to do, or a refusal. Reason says why.
	Outcome Outcome `json:"outcome,omitempty"`
	Reason  string  `json:"reason,omitempty"`
}

// Preview diagnoses the job and lists the steps of a request. It writes nothing.
func (e *Engine) Preview(ctx context.Context, r Request) (*Preview, error) {
	l := e.loopFor(ctx, r)
	l.reporter.silent = true
	s, step, err := l.decide(ctx)
	if stale, ok := errors.AsType[staleError](err); ok {
		return &Preview{Key: r.Job, Steps: []string{}, Outcome: Blocked, Reason: stale.Error()}, nil
	} else if err != nil {
		return nil, err
	}
	mask := l.reporter.masker(s)
	diagnosis := s.Diagnose(l.goal(s).Settings.Canary)
	p := &Preview{Key: r.Job, Diagnosis: strings.ReplaceAll(string(diagnosis.Health), "_", " "), Steps: []string{}}
	if diagnosis.Cause != "" {
		p.Diagnosis += ": " + mask.Text(diagnosis.Cause)
	}
	switch {
	case step.Do == decide.Finish && step.Outcome == decide.Succeeded:
		p.Steps = []string{l.goals.Hint(step.Reason)}
	case step.Do == decide.Finish:
		p.Outcome, p.Reason = Outcome(step.Outcome), l.goals.Hint(mask.Text(step.Reason))
	case step.Do == decide.Wait && step.For == decide.Progress:
		p.Steps = []string{"following the rollout that is under way"}
	case step.Do == decide.Wait:
		p.Steps = append([]string{"waiting for " + mask.Text(step.Reason)}, step.Then...)
	default:
		p.Steps = append([]string{mask.Text(step.Reason)}, step.Then...)
	}
	p.Warnings, p.Duration = step.Warnings, step.Verdict.Duration+verificationTime(l.goal(s), step)
	return p, nil
}
