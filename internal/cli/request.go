package cli

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

// requestOptions are those of a command that asks one thing of the jobs it names.
type requestOptions struct {
	commonFlags
	rollout rolloutFlags
	request rollout.Request
	dryRun  bool
	// globs name more jobs.
	globs []string
}

// complete makes cmd carry out the request, after the command has added flags of its own.
func (o *requestOptions) complete(t *terminal, cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgsFunction = o.completeJobs
	cmd.RunE = func(c *cobra.Command, names []string) error { return o.run(c.Context(), t, c.Name(), names) }
	o.rollout.engine.Parallel = rollout.DefaultParallel
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "print the diagnosis and the steps, and change nothing")
	// A script that passes --yes to apply may well pass it here.
	cmd.Flags().BoolP("yes", "y", false, "no effect: this command never asks")
	cobra.CheckErr(cmd.Flags().MarkHidden("yes"))
	o.register(cmd)
	return cmd
}

func (o *requestOptions) run(ctx context.Context, t *terminal, command string, names []string) error {
	p := t.printer(o.format)
	if err := o.rollout.check(); err != nil {
		return refuse(p, command, err)
	}
	start, whole := time.Now(), ctx
	ctx, cancel := within(whole, start, o.timeout.limit())
	defer cancel()
	w, err := o.openIfAny(ctx, t)
	if err != nil {
		return refuse(p, command, err)
	}
	defer w.close()
	keys, err := w.find(ctx, names)
	if err == nil {
		keys, err = w.addMatching(ctx, keys, o.globs)
	}
	t.warn(o.unloaded(w.source.Project, keys)...)
	if err != nil {
		return refuse(p, command, err)
	}

	requests, jobs := make([]rollout.Request, len(keys)), make([]*diff.Job, len(keys))
	for i, key := range keys {
		r := o.request
		r.Job, r.Source, r.Options = key, w.source, o.options
		requests[i], jobs[i] = r, &diff.Job{Key: key}
	}
	if o.dryRun {
		return preview(ctx, p, rollout.For(w.planner, o.rollout.engine), command, requests)
	}
	if o.request.Command == rollout.Force || o.request.Command == rollout.Replace {
		// A strict rollout's own duration comes on top. Whatever fails here is reported by the run.
		engine := rollout.For(w.planner, o.rollout.engine)
		for i, r := range requests {
			if v, err := engine.Preview(ctx, r); err == nil {
				jobs[i].Duration = v.Duration
			}
		}
		ctx, cancel = within(whole, start, o.timeout.limit(jobs...))
		defer cancel()
	}
	run := report.Run{Command: command, Results: make([]rollout.Result, len(keys))}
	ctx = o.rollout.follow(ctx, t, p, w.planner, jobs, func(ctx context.Context, engine *rollout.Engine) {
		var wg sync.WaitGroup
		for i, r := range requests {
			wg.Go(func() { run.Results[i] = engine.Do(ctx, r) })
		}
		wg.Wait()
	})
	return finish(ctx, p, run, exitOK)
}

// unloaded returns the faults that may be why the project lacks one of these jobs.
// With no keys, a name was not found at all.
func (o *requestOptions) unloaded(project *spec.Project, keys []diff.Key) []diff.Problem {
	if project == nil {
		return nil
	}
	specs := slices.Concat(project.Specs, project.Others)
	missing := slices.DeleteFunc(slices.Clone(keys), func(k diff.Key) bool {
		return slices.ContainsFunc(specs, func(s *spec.Spec) bool { return diff.KeyOf(s) == k })
	})
	faults := slices.DeleteFunc(slices.Clone(project.Errors), func(e *spec.Error) bool {
		return len(keys) > 0 && !slices.ContainsFunc(missing, func(k diff.Key) bool { return e.Job == "" || e.Job == k.ID })
	})
	return problemsOf(faults, redactorOf(project, o.options.ShowSecrets))
}

func preview(ctx context.Context, p *report.Printer, engine *rollout.Engine, command string, requests []rollout.Request) error {
	previews, code := make([]*rollout.Preview, len(requests)), exitOK
	for i, r := range requests {
		v, err := engine.Preview(ctx, r)
		if err != nil {
			return refuse(p, command, err)
		}
		if previews[i] = v; v.Outcome != "" {
			code = worst(code, outcomeCode(v.Outcome))
		}
	}
	if err := p.Previews(previews); err != nil {
		return err
	}
	return code.err()
}
