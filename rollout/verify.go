package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/job/verify"
)

// Prometheus is the server that the queries of verify blocks go to.
type Prometheus struct {
	URL string
	// Token is a bearer token. Username and Password, or those in the URL, are for basic auth.
	Token              string
	Username, Password string
}

// mayVerify reports whether the loop follows a rollout, and so has a use for evidence.
func (l *loop) mayVerify() bool {
	return !l.command.SteersDeployment() && l.command != decide.Await && l.command != decide.Abort
}

// needsRecord reports whether the loop's answer would be wrong without the job's record.
func (l *loop) needsRecord() bool {
	if l.command == decide.Promote && !l.goals.Unverified {
		return len(l.goals.SettingsOf(l.key.ID, l.spec).Verify) > 0
	}
	return !l.command.SteersDeployment()
}

// stopTests stops the test jobs whose result nobody waits for once the step is recorded.
func (l *loop) stopTests(ctx context.Context, s *state.State, step decide.Step) {
	before, after := s.Record.Notes.Verification, step.Record.Notes.Verification
	// A test job's check is the only kind that is open with no time left.
	testing := slices.ContainsFunc(before.Checks, func(c record.Check) bool { return !c.Passed && c.Left == 0 })
	if !testing || after.Checks != nil || after.Verdict == record.Passed {
		return
	}
	if err := l.engine.cluster.StopTests(ctx, s, step.Verification); err != nil && ctx.Err() == nil {
		l.reporter.warn("its test jobs may still run: " + err.Error())
	}
}

// rejection reports why a verification has failed, with what the culprit printed.
func (r *reporter) rejection(ctx context.Context, s *state.State, step decide.Step) {
	if r.silent || step.Rejection == "" || !r.once(step.Rejection) {
		return
	}
	r.emit(Event{Kind: Trouble, Message: step.Rejection})
	switch b := step.Verification; verify.KindOf(b) {
	case verify.Test:
		run := s.Tests[b.Name]
		if crashed := run.With(state.Crashed); len(crashed) > 0 {
			r.trouble(ctx, crashed[len(crashed)-1], run.Job)
		}
	case verify.Soak:
		if a, how := s.Relapse(); how != "" && r.once(a.ID+a.Trouble().Summary) {
			r.trouble(ctx, a)
		}
	default:
	}
}

// verificationTime returns how long the verification takes that the step starts or goes on with.
func verificationTime(goal decide.Goal, step decide.Step) time.Duration {
	note := step.Record.Notes.Verification
	switch {
	case step.Verdict.Verifies:
		note = record.Verification{}
	case !step.Record.Unverified():
		return 0
	}
	return verify.Left(verify.Checks(note, goal.Settings.Verify)...)
}
