package cli

import (
	"context"
	"errors"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/rollout"
)

// follow gives work an engine and shows its events. jobs are those that are
// expected to make any; a command that names its jobs knows only their keys.
// It returns the context that work ran in, whose cause says what ended it.
func (r *rolloutFlags) follow(ctx context.Context, t *terminal, p *report.Printer, planner *diff.Planner, jobs []*diff.Job, work func(context.Context, *rollout.Engine)) context.Context {
	keys := make([]diff.Key, len(jobs))
	for i, j := range jobs {
		keys[i] = j.Key
	}
	p.Expect(keys)
	options := r.engine
	var done func()
	options.Events, done = r.events(t, p)
	defer done()
	work(ctx, rollout.For(planner, options))
	return ctx
}

// finish shows how a run ended, and returns its exit code or, if worse, atLeast.
func finish(ctx context.Context, p *report.Printer, run report.Run, atLeast exitCode) error {
	if err := p.Results(run); err != nil {
		return err
	}
	code := resultsCode(run.Results)
	const carriesOn = " Run the same command to carry on."
	switch cause := context.Cause(ctx); {
	case code == exitOK:
	case errors.Is(cause, errTimeout):
		p.Say("Out of time (--timeout)." + carriesOn)
	case cause != nil:
		p.Say("Interrupted." + carriesOn)
	}
	return worst(code, atLeast).err()
}

// refuse ends a command that changed nothing, in the form of its output.
func refuse(p *report.Printer, command string, err error) error {
	return reported(err, p.Refusal(command, problemOf(err)))
}
