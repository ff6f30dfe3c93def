package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/lab"
)

// nodeMemoryMB is what a client of the lab offers.
const nodeMemoryMB = 100_000

func (b *bench) waiting(ctx context.Context) error {
	const jobs = 50
	return b.compare(ctx, comparison{
		work: fmt.Sprintf("`sync`, a minute with %d jobs that wait for room", jobs), format: "%.0f requests", target: 100, together: true,
		measure: func(ctx context.Context, t *trial) (float64, error) {
			err := t.waitForRoom(ctx, jobs)
			return float64(t.counted.requests), err
		},
	})
}

// waitForRoom counts a minute in which another job fills the node. Then it makes room for one.
func (t *trial) waitForRoom(ctx context.Context, n int) error {
	job := service("queued", time.Second)
	job.MemoryMB = nodeMemoryMB * 2 / 3
	filler := lab.Job{ID: "filler", MemoryMB: job.MemoryMB}
	if _, _, err := t.API.Jobs().Register(filler.API(), nil); err != nil {
		return err
	}
	if err := errors.Join(t.write(job, n), await(ctx, func() error { return t.allocations(1, api.AllocClientStatusRunning) })); err != nil {
		return err
	}
	return t.sync(ctx, []string{allAtOnce(n)}, func(d *daemon) error {
		allWait := func() error { return errors.Join(t.blocked(n), d.has(ctx, n, "waiting", jobReport.waitsForRoom)) }
		if err := await(ctx, allWait); err != nil {
			return err
		}
		if err := t.countDuring(ctx, func() error { return pause(ctx, time.Minute) }); err != nil {
			return err
		}
		if err := allWait(); err != nil {
			return err
		}
		if _, _, err := t.API.Jobs().Deregister(filler.ID, false, nil); err != nil {
			return err
		}
		return notices(ctx, func() error { return d.has(ctx, 1, "rolled out", jobReport.rolledOut) })
	})
}

// countDuring takes the traffic during work as the trial's. It first lets the reads
// that belong to what came before end.
func (t *trial) countDuring(ctx context.Context, work func() error) error {
	if err := pause(ctx, 3*time.Second); err != nil {
		return err
	}
	t.meter.reset()
	err := work()
	t.counted = t.meter.reset()
	return err
}

const (
	oldChildren      = 3000
	dispatchPeriod   = 20 * time.Second
	dispatchInterval = time.Second / 2
	newChildren      = int(dispatchPeriod / dispatchInterval)
)

func (b *bench) dispatch(ctx context.Context) error {
	return b.compare(ctx, comparison{
		work:   fmt.Sprintf("`sync`, %.0f s beside %d dispatched jobs and two more a second", dispatchPeriod.Seconds(), oldChildren),
		format: "%.1f MB read", target: 10, together: true,
		measure: func(ctx context.Context, t *trial) (float64, error) {
			err := t.besideDispatches(ctx)
			return t.counted.megabytes(), err
		},
	})
}

func (t *trial) besideDispatches(ctx context.Context) error {
	const services = 5
	parent := lab.Job{ID: "report", Type: api.JobTypeBatch, Parameterized: true}
	if err := errors.Join(t.write(parent, 1), t.write(service("web", time.Second), services)); err != nil {
		return err
	}
	parent.ID += "-0"
	if err := t.dispatchOld(ctx, parent); err != nil {
		return err
	}
	return t.sync(ctx, nil, func(d *daemon) error {
		if err := await(ctx, func() error { return d.has(ctx, services+1, "at rest", jobReport.atRest) }); err != nil {
			return err
		}
		if err := t.countDuring(ctx, func() error { return t.dispatchNew(ctx, parent.ID) }); err != nil {
			return err
		}
		if err := await(ctx, func() error { return t.allocations(newChildren, api.AllocClientStatusComplete) }); err != nil {
			return err
		}
		return t.undoesStop(ctx, "web-0")
	})
}

// dispatchOld makes the finished children. Their count is 0, since thousands of tasks would take many minutes.
func (t *trial) dispatchOld(ctx context.Context, parent lab.Job) error {
	parent.Count = lab.Zero
	if _, _, err := t.API.Jobs().Register(parent.API(), nil); err != nil {
		return err
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for range oldChildren {
		group.Go(func() error { return t.dispatchOne(running, parent.ID) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return await(ctx, func() error {
		summary, _, err := t.API.Jobs().Summary(parent.ID, nil)
		if err != nil {
			return err
		}
		return want(oldChildren, int(summary.Children.Dead), "finished children")
	})
}

func (t *trial) dispatchNew(ctx context.Context, parent string) error {
	tick := time.NewTicker(dispatchInterval)
	defer tick.Stop()
	for range newChildren {
		if err := t.dispatchOne(ctx, parent); err != nil {
			return err
		}
		<-tick.C
	}
	return nil
}

func (t *trial) dispatchOne(ctx context.Context, parent string) error {
	_, _, err := t.API.Jobs().Dispatch(parent, nil, nil, "", new(api.WriteOptions).WithContext(ctx))
	return err
}

func (b *bench) idle(ctx context.Context) error {
	running := max(1, b.jobs/40)
	return b.compare(ctx, comparison{
		work: fmt.Sprintf("`sync`, idle with %d jobs", b.jobs), format: "%.0f MiB", target: 45, together: true,
		measure: func(ctx context.Context, t *trial) (mib float64, err error) {
			if err := errors.Join(fleet{t.project, "shop"}.grow(b.jobs-running), t.write(service("web", time.Second), running)); err != nil {
				return 0, err
			}
			err = t.sync(ctx, nil, func(d *daemon) (err error) {
				if err := await(ctx, func() error { return d.has(ctx, b.jobs, "at rest", jobReport.atRest) }); err != nil {
					return err
				}
				if err := t.countDuring(ctx, func() error { return pause(ctx, 20*time.Second) }); err != nil {
					return err
				}
				if mib, err = d.residentMiB(ctx); err != nil {
					return err
				}
				return errors.Join(t.allocations(running, api.AllocClientStatusRunning), t.undoesStop(ctx, "web-0"))
			})
			return mib, err
		},
	})
}

// undoesStop stops a job by hand, and waits for the daemon to start it again.
func (t *trial) undoesStop(ctx context.Context, id string) error {
	if _, _, err := t.API.Jobs().Deregister(id, false, nil); err != nil {
		return err
	}
	return notices(ctx, func() error {
		job, _, err := t.API.Jobs().Info(id, nil)
		if err == nil && *job.Stop {
			err = fmt.Errorf("%s is still stopped", id)
		}
		return err
	})
}

// notices allows a daemon less time than its poll of Git takes, so that it has to be watching the cluster.
func notices(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if err := await(ctx, check); err != nil {
		return fmt.Errorf("sync did not notice a change: %w", err)
	}
	return nil
}
