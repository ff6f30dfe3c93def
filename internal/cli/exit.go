package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
)

// An exitCode is also the error of a command that has already said all there is to say.
type exitCode int

const (
	exitOK exitCode = iota
	exitError
	exitPending
	exitFailed
	exitBlocked
)

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

// err returns the code as a command's error.
func (c exitCode) err() error {
	if c == exitOK {
		return nil
	}
	return c
}

// worst returns the code that wins when jobs end differently.
func worst(codes ...exitCode) exitCode {
	for _, c := range []exitCode{exitError, exitFailed, exitBlocked, exitPending} {
		if slices.Contains(codes, c) {
			return c
		}
	}
	return exitOK
}

func codeOf(err error) exitCode {
	code, isCode := errors.AsType[exitCode](err)
	switch {
	case err == nil || isCode:
		return code
	case errors.Is(err, errInterrupted), errors.Is(err, errTimeout), errors.Is(err, context.Canceled):
		return exitBlocked
	}
	return exitError
}

func outcomeCode(o rollout.Outcome) exitCode {
	switch {
	case policy.Succeeded(o):
		return exitOK
	case policy.Failed(o):
		return exitFailed
	case o == rollout.Blocked:
		return exitBlocked
	}
	return exitError
}

func resultsCode(results []rollout.Result) exitCode {
	code := exitOK
	for _, r := range results {
		code = worst(code, outcomeCode(r.Outcome))
	}
	return code
}

// statusCode is planCode, but a failing job counts too: it needs a person, though not an apply.
func statusCode(status *diff.Plan, detailed bool) exitCode {
	failing := func(j *diff.Job) bool { return j.Health == diff.Failing }
	if detailed && slices.ContainsFunc(status.Jobs, failing) {
		return worst(exitPending, planCode(status, detailed))
	}
	return planCode(status, detailed)
}

func planCode(plan *diff.Plan, detailed bool) exitCode {
	switch {
	case len(plan.Errors) > 0:
		return exitError
	case detailed && slices.ContainsFunc(plan.Jobs, (*diff.Job).Pending):
		return exitPending
	case detailed && slices.ContainsFunc(plan.Objects, (*diff.Object).Pending):
		return exitPending
	}
	return exitOK
}

// reported ends a command that has shown err, unless showing it failed.
func reported(err, showing error) error {
	if showing != nil {
		return showing
	}
	return codeOf(err)
}
