package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/lab"
)

func (b *bench) command(dir, says string, args ...string) command {
	return command{dir: dir, env: b.cluster.Env(), args: args, says: says}
}

// version lets the two builds take turns, so that both meet the same machine.
func (b *bench) version(ctx context.Context) error {
	const limit = 1.25
	var ours, theirs []cost
	for range 20 * b.repeat {
		one, err := b.command(b.cluster.Dir, "jobctl", b.jobctl, "version").run(ctx)
		if err != nil {
			return err
		}
		other, err := b.command(b.cluster.Dir, "jobctl", b.released, "version").run(ctx)
		if err != nil {
			return err
		}
		ours, theirs = append(ours, one), append(theirs, other)
	}
	now, then := middle(ours).wall, middle(theirs).wall
	ratio := float64(now) / float64(then)
	b.report(row{"`version`", seconds(now), firstRelease + ": " + seconds(then), fmt.Sprintf("%.2f× the time", ratio), fmt.Sprint(limit, "×"), ratio <= limit})
	return nil
}

func nomadTakes(d time.Duration) string { return "`nomad`: " + seconds(d) }

func times(baseline, ours time.Duration) string {
	return fmt.Sprintf("%.1f× as fast", float64(baseline)/float64(ours))
}

// rollout updates a running service of two allocations, from start to exit. The tools
// take turns, and the mean counts.
func (b *bench) rollout(ctx context.Context) error {
	// A client reports on a tick. Runs in a row would lock onto it, and all take the same.
	const tick = 200 * time.Millisecond
	rounds := 2 * b.repeat
	var ours, theirs time.Duration
	for round := range rounds + 1 {
		for _, tool := range []struct {
			id   string
			args []string
			sum  *time.Duration
		}{{"by-nomad", []string{b.cluster.Program, "job", "run", "job.nomad.hcl"}, &theirs}, {"by-jobctl", []string{b.jobctl, "apply"}, &ours}} {
			dir, job := filepath.Join(b.cluster.Dir, tool.id), lab.Job{ID: tool.id, Version: fmt.Sprint("v", round), Count: 2}
			if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "job.nomad.hcl"), []byte(job.HCL()), 0o644)); err != nil {
				return err
			}
			time.Sleep(tick * time.Duration(round) / time.Duration(rounds))
			took, err := b.command(dir, "", tool.args...).run(ctx)
			if err != nil {
				return err
			}
			if round > 0 { // the first one creates the job
				*tool.sum += took.wall / time.Duration(rounds)
			}
		}
	}
	later := (ours - theirs).Round(time.Millisecond)
	b.report(row{"one rollout, start to exit", seconds(ours), nomadTakes(theirs), fmt.Sprintf("%+d ms", later.Milliseconds()), "no slower", later <= 0})
	return nil
}

// loop extrapolates the time of one call of the nomad CLI for each job.
func (b *bench) loop(ctx context.Context, f fleet, args ...string) (time.Duration, error) {
	one, err := median(ctx, b.sample, func(i int) (command, error) {
		return b.command(f.dir, "", append(append([]string{b.cluster.Program, "job"}, args...), f.file(i))...), nil
	})
	return one.wall * time.Duration(b.jobs), err
}

func (b *bench) folder(name string, n int) (fleet, error) {
	f := fleet{filepath.Join(b.cluster.Dir, name), name}
	return f, f.grow(n)
}

func (b *bench) fleet(ctx context.Context) error {
	f, err := b.folder("shop", b.jobs)
	if err != nil {
		return err
	}
	if err := b.create(ctx, f); err != nil {
		return err
	}
	loop, err := b.loop(ctx, f, "plan")
	if err != nil {
		return err
	}
	if b.small, err = b.plan(ctx, f, "none changed", fmt.Sprint(b.jobs, " unchanged"), loop, planTarget{200, 25}); err != nil {
		return err
	}
	if err := f.write(b.jobs/2, 1); err != nil {
		return err
	}
	if _, err = b.plan(ctx, f, "one changed", "1 to update", loop, planTarget{100, 50}); err != nil {
		return err
	}
	if err := f.write(b.jobs/2, 0); err != nil {
		return err
	}
	if err := b.planInstances(ctx, f); err != nil {
		return err
	}
	if err := b.planWithoutLedger(ctx, f, loop); err != nil {
		return err
	}
	return b.largeFleet(ctx)
}

func (b *bench) create(ctx context.Context, f fleet) error {
	other, err := b.folder("other", b.sample)
	if err != nil {
		return err
	}
	loop, err := b.loop(ctx, other, "run", "-detach")
	if err != nil {
		return err
	}
	ours, err := b.command(f.dir, fmt.Sprint(b.jobs, " succeeded"), b.jobctl, "apply").run(ctx)
	if err == nil {
		b.report(row{fmt.Sprintf("`apply`, %d new jobs", b.jobs), ours.String(), nomadTakes(loop), times(loop, ours.wall), "5×", loop >= 5*ours.wall})
	}
	return err
}

// A planTarget is how many times as fast as the loop a plan has to be, and in how many requests.
type planTarget struct{ factor, requests int }

func (b *bench) plan(ctx context.Context, f fleet, what, says string, loop time.Duration, target planTarget) (cost, error) {
	c := b.command(f.dir, says, b.jobctl, "plan")
	ours, err := c.repeated(ctx, b.repeat)
	if err != nil {
		return ours, err
	}
	counted, err := b.metered(ctx, c)
	if err == nil {
		b.report(row{
			fmt.Sprintf("`plan`, %d applied jobs, %s", b.jobs, what), fmt.Sprintf("%s, %d requests", ours, counted.requests), nomadTakes(loop), times(loop, ours.wall),
			fmt.Sprintf("%d×, %d requests, 100 MiB", target.factor, target.requests),
			loop >= time.Duration(target.factor)*ours.wall && counted.requests <= target.requests && ours.mib < 100,
		})
	}
	return ours, err
}

func (b *bench) planWithoutLedger(ctx context.Context, f fleet, loop time.Duration) error {
	variables, _, err := b.cluster.API.Variables().PrefixList(ledger.Prefix, &api.QueryOptions{})
	if err != nil {
		return err
	}
	for _, v := range variables {
		if _, err := b.cluster.API.Variables().Delete(v.Path, nil); err != nil {
			return err
		}
	}
	ours, err := b.command(f.dir, fmt.Sprint(b.jobs, " unchanged"), b.jobctl, "plan").repeated(ctx, b.repeat)
	if err == nil {
		b.report(row{fmt.Sprintf("`plan`, %d jobs, no ledger yet", b.jobs), ours.String(), nomadTakes(loop), times(loop, ours.wall), "10×", loop >= 10*ours.wall})
	}
	return err
}

func (b *bench) largeFleet(ctx context.Context) error {
	if b.large == 0 {
		return nil
	}
	f, err := b.folder("shop", b.large)
	if err != nil {
		return err
	}
	applied, err := b.metered(ctx, b.command(f.dir, "succeeded", b.jobctl, "apply"))
	if err != nil {
		return err
	}
	c := b.command(f.dir, fmt.Sprint(b.large, " unchanged"), b.jobctl, "plan")
	ours, err := c.repeated(ctx, b.repeat)
	if err != nil {
		return err
	}
	planned, err := b.metered(ctx, c)
	slower, larger, limit := float64(ours.wall)/float64(b.small.wall), ours.mib/b.small.mib, 1.2*float64(b.large)/float64(b.jobs)
	if refused := applied.refused + planned.refused; err == nil {
		b.report(row{
			fmt.Sprintf("`plan`, %d applied jobs", b.large), fmt.Sprintf("%s, %d requests", ours, planned.requests), fmt.Sprintf("%d jobs", b.jobs),
			fmt.Sprintf("%.1f× the time, %.1f× the memory, %d of 429", slower, larger, refused), fmt.Sprintf("%.0f×, no 429", limit),
			slower <= limit && larger <= limit && refused == 0,
		})
	}
	return err
}
