package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/lab"
)

// firstRelease names the baseline in the table.
const firstRelease = "first release"

// A comparison measures one figure, of which less is better, for this build and for the first release.
type comparison struct {
	work string
	// format prints a figure with its unit.
	format string
	target float64
	// together runs both builds at once. That suits work that mostly waits.
	together bool
	// measure returns an error unless the work was really done.
	measure func(context.Context, *trial) (float64, error)
}

// A trial is one build's part of a comparison. It has a cluster and a project to itself.
type trial struct {
	*lab.Cluster
	jobctl, project string
	meter           *meter
	// counted is the traffic that the figure comes from.
	counted traffic
}

func (b *bench) compare(ctx context.Context, c comparison) error {
	var ours, theirs float64
	group, ctx := errgroup.WithContext(ctx)
	if !c.together {
		group.SetLimit(1)
	}
	group.Go(func() (err error) {
		ours, err = b.try(ctx, c, "jobctl", b.jobctl)
		return err
	})
	group.Go(func() (err error) {
		theirs, err = b.try(ctx, c, firstRelease, b.released)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	b.report(row{
		c.work, fmt.Sprintf(c.format, ours), firstRelease + ": " + fmt.Sprintf(c.format, theirs),
		fmt.Sprintf("%.2f× as much", ours/theirs), fmt.Sprintf(c.format, c.target), ours <= c.target,
	})
	return nil
}

func (b *bench) try(ctx context.Context, c comparison, name, jobctl string) (figure float64, err error) {
	t := &trial{jobctl: jobctl}
	if t.Cluster, err = lab.Start(ctx, lab.Options{Clients: 1}); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	if t.meter, err = startMeter(t.Addr); err != nil {
		return 0, err
	}
	defer t.meter.close()
	t.project = filepath.Join(t.Dir, "project")
	if figure, err = c.measure(ctx, t); err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	b.printRoutes(name, t.counted)
	return figure, nil
}

// command runs the trial's build in its project, through the meter.
func (t *trial) command(says string, args ...string) command {
	return command{dir: t.project, env: append(t.Env(), t.meter.env()), args: append([]string{t.jobctl}, args...), says: says}
}

// count runs a command, and takes its traffic as the trial's.
func (t *trial) count(ctx context.Context, c command) error {
	t.meter.reset()
	_, err := c.run(ctx)
	t.counted = t.meter.reset()
	return err
}

// write adds n copies of a job to the project, with the IDs ID-0, ID-1 and so on.
func (t *trial) write(job lab.Job, n int) error {
	if err := os.MkdirAll(t.project, 0o755); err != nil {
		return err
	}
	prefix := job.ID
	for i := range n {
		job.ID = fmt.Sprint(prefix, "-", i)
		if err := os.WriteFile(filepath.Join(t.project, job.ID+".nomad.hcl"), []byte(job.HCL()), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// allocations returns an error unless Nomad has n allocations of that status.
func (t *trial) allocations(n int, status string) error {
	found, _, err := t.API.Allocations().List(&api.QueryOptions{Filter: fmt.Sprintf("ClientStatus == %q", status)})
	return errors.Join(err, want(n, len(found), status+" allocations"))
}

// blocked returns an error unless n jobs wait for room in Nomad.
func (t *trial) blocked(n int) error {
	found, _, err := t.API.Evaluations().List(&api.QueryOptions{Filter: `Status == "blocked"`})
	return errors.Join(err, want(n, len(found), "blocked evaluations"))
}

func want(n, got int, what string) error {
	if got != n {
		return fmt.Errorf("%d %s, want %d", got, what, n)
	}
	return nil
}

// await waits until check passes, and returns its last error if that takes too long.
func await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*lab.Patience)
	defer cancel()
	return lab.Poll(ctx, func() error {
		err := check()
		if err != nil {
			_ = pause(ctx, 400*time.Millisecond) // the checks read whole lists
		}
		return err
	})
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
