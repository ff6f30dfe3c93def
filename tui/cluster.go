package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/source/reload"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

// A cluster is the views' one way to the planner and the engine. Its methods
// block, so they run in commands.
type cluster struct {
	planner *diff.Planner
	engine  *rollout.Engine
	options diff.Options
	source  *reload.Source
	color   bool

	// ctx ends with the monitor: a command goes on when its view is closed.
	ctx context.Context
	// running is held for reading by each command.
	running    sync.RWMutex
	mu         sync.Mutex
	unfinished []string
}

func (c *cluster) inspect(ctx context.Context, job diff.Key) (*diff.Detail, error) {
	return c.planner.Inspect(ctx, c.source.Current(), job, c.options)
}

// follow shows a job, and again whenever its allocations change or it is poked.
func (c *cluster) follow(ctx context.Context, job diff.Key, poke <-chan struct{}, show func(*diff.Detail, error)) {
	const rest, retry = 150 * time.Millisecond, 2 * time.Second
	for {
		d, err := c.inspect(ctx, job)
		if ctx.Err() != nil {
			return
		}
		show(d, err)
		_ = nomad.Sleep(ctx, rest)
		waiting, stop := context.WithCancel(ctx)
		go func() {
			defer stop()
			if err != nil {
				_ = nomad.Sleep(waiting, retry)
			} else {
				_ = d.Wait(waiting)
			}
		}()
		select {
		case <-poke:
		case <-waiting.Done():
		}
		stop()
	}
}

func (c *cluster) history(ctx context.Context, job diff.Key) ([]string, error) {
	h, err := c.planner.History(ctx, c.source.Current(), job, c.options)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	err = report.History(&text, h, c.color)
	return linesOf(text.String()), err
}

func linesOf(text string) []string { return strings.Split(strings.TrimRight(text, "\n"), "\n") }

var errNotInGit = errors.New("there is no spec of this job here; start jobctl watch in its repository, or name that with -C or --repo")

// plan plans one job from the files as they are at this moment.
func (c *cluster) plan(ctx context.Context, job diff.Key) (*diff.Plan, error) {
	src, err := c.source.Reload(ctx)
	if err != nil {
		return nil, err
	}
	if src.Project == nil || !slices.ContainsFunc(src.Project.Specs, func(s *spec.Spec) bool { return diff.KeyOf(s) == job }) {
		if src.Project != nil && len(src.Project.Errors) > 0 {
			return nil, fmt.Errorf("no spec of this job has loaded, and a file has an error: %w", src.Project.Errors[0])
		}
		return nil, errNotInGit
	}
	options := c.options
	options.Only = []diff.Key{job}
	plan, err := c.planner.Plan(ctx, src, options)
	if err != nil || len(plan.Jobs) > 0 {
		return plan, err
	}
	errs := []error{errors.New("the job cannot be applied")}
	for _, p := range plan.Errors {
		errs = append(errs, errors.New(place(p)+p.Message))
	}
	return nil, errors.Join(errs...)
}

func (c *cluster) describe(plan *diff.Plan) []string {
	var text strings.Builder
	// Applying the job also applies the objects that it needs. A Builder does not fail.
	_ = report.Objects(&text, plan, c.color)
	_ = report.Job(&text, plan.Jobs[0], c.color)
	return linesOf(text.String())
}

func (c *cluster) changes(ctx context.Context, job diff.Key) ([]string, error) {
	plan, err := c.plan(ctx, job)
	if err != nil {
		return nil, err
	}
	return c.describe(plan), nil
}

// propose asks the engine what a command would do to the job as it was seen.
func (c *cluster) propose(ctx context.Context, command rollout.Command, seen *diff.Job) (proposal, error) {
	request := rollout.Request{Command: command, Job: seen.Key, Source: c.source.Current(), Options: c.options, Seen: seen}
	if command == apply {
		return c.proposeApply(ctx, request)
	}
	preview, err := c.engine.Preview(ctx, request)
	if err != nil {
		return proposal{}, err
	}
	if len(preview.Steps) == 0 {
		return proposal{diagnosis: preview.Reason}, nil
	}
	run := func() rollout.Result { return c.engine.Do(c.ctx, request) }
	return proposal{diagnosis: preview.Diagnosis, steps: preview.Steps, warnings: preview.Warnings, run: run}, nil
}

func (c *cluster) proposeApply(ctx context.Context, request rollout.Request) (proposal, error) {
	plan, err := c.plan(ctx, request.Job)
	if err != nil {
		return proposal{}, err
	}
	job := plan.Jobs[0]
	if job.Index != request.Seen.Index {
		return proposal{}, errMoved
	}
	p := proposal{changes: c.describe(plan)}
	if job.Settled || job.Action == diff.Hold {
		return p, nil
	}
	p.run = func() rollout.Result {
		results, err := c.engine.Apply(c.ctx, plan)
		if err != nil {
			return rollout.Result{Key: job.Key, Outcome: rollout.Errored, Reason: err.Error()}
		}
		return results[0]
	}
	return p, nil
}

// carryOut runs a command so that drain can wait for it to give up its lease.
func (c *cluster) carryOut(command rollout.Command, p *proposal) rollout.Result {
	c.running.RLock()
	defer c.running.RUnlock()
	result := p.run()
	if c.ctx.Err() != nil && !policy.Succeeded(result.Outcome) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.unfinished = append(c.unfinished, c.hint(fmt.Sprintf("%s: %s was not followed to its end; `jobctl status` shows how the job is", result.Key, command)))
	}
	return result
}

// drain waits for the commands to end once ctx has, and names those that were cut short.
func (c *cluster) drain() []string {
	c.running.Lock()
	defer c.running.Unlock()
	return c.unfinished
}
