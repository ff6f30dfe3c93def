package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// service is a job of one allocation with Nomad's usual deadline.
func service(id string, minHealthy time.Duration) lab.Job {
	return lab.Job{ID: id, Update: lab.Update{MinHealthy: minHealthy, ProgressDeadline: 10 * time.Minute}}
}

// allAtOnce is also for jobs that wait for room: the first release would submit only eight.
func allAtOnce(jobs int) string { return fmt.Sprint("--parallel=", jobs) }

func (b *bench) newServices(ctx context.Context) error {
	const jobs = 20
	return b.compare(ctx, comparison{
		work: fmt.Sprintf("`apply`, for each of %d new services", jobs), format: "%.0f requests", target: 40,
		measure: func(ctx context.Context, t *trial) (float64, error) {
			_, err := t.deploy(ctx, service("web", 5*time.Second), jobs)
			return float64(t.counted.requests) / jobs, err
		},
	})
}

func (b *bench) connections(ctx context.Context) error {
	const jobs = 60
	return b.compare(ctx, comparison{
		work: fmt.Sprintf("`apply`, following %d rollouts at once", jobs), format: "%.0f connections", target: 16,
		measure: func(ctx context.Context, t *trial) (float64, error) {
			deployments, err := t.deploy(ctx, service("web", 10*time.Second), jobs, allAtOnce(jobs))
			if err == nil && !overlap(deployments) {
				err = errors.New("one deployment ended before the last began")
			}
			return float64(t.counted.connections), err
		},
	})
}

// overlap reports whether all of these ended deployments ran at one time.
func overlap(deployments []*api.Deployment) bool {
	lastStart, firstEnd := uint64(0), uint64(math.MaxUint64)
	for _, d := range deployments {
		lastStart, firstEnd = max(lastStart, d.CreateIndex), min(firstEnd, d.ModifyIndex)
	}
	return lastStart < firstEnd
}

// deploy counts an apply of n copies of a job, and returns their successful deployments.
func (t *trial) deploy(ctx context.Context, job lab.Job, n int, flags ...string) ([]*api.Deployment, error) {
	if err := t.write(job, n); err != nil {
		return nil, err
	}
	if err := t.count(ctx, t.command(fmt.Sprint(n, " succeeded"), append([]string{"apply"}, flags...)...)); err != nil {
		return nil, err
	}
	found, _, err := t.API.Deployments().List(&api.QueryOptions{Filter: `Status == "successful"`})
	return found, errors.Join(err, want(n, len(found), "successful deployments"), t.allocations(n, api.AllocClientStatusRunning))
}

func (b *bench) unplaced(ctx context.Context) error {
	const jobs = 200
	return b.compare(ctx, comparison{
		work: fmt.Sprintf("`plan`, %d applied jobs that cannot be placed", jobs), format: "%.0f requests", target: 50, together: true,
		measure: func(ctx context.Context, t *trial) (float64, error) {
			// This build applies for both: the first release is slow to submit while so many wait.
			if err := t.applyTooLarge(ctx, b.jobctl, jobs); err != nil {
				return 0, err
			}
			plan := t.command("", "plan", "--output", "json")
			plan.check = func(output []byte) error { return reports(output, jobs, "that lack memory", jobReport.lacksMemory) }
			err := t.count(ctx, plan)
			return float64(t.counted.requests), err
		},
	})
}

// applyTooLarge applies n jobs that no node has the memory for, and interrupts the wait.
func (t *trial) applyTooLarge(ctx context.Context, jobctl string, n int) error {
	job := service("large", time.Second)
	job.MemoryMB = 2 * nodeMemoryMB
	if err := t.write(job, n); err != nil {
		return err
	}
	apply, err := command{dir: t.project, env: t.Env(), args: []string{jobctl, "apply", allAtOnce(n)}}.start(ctx)
	if err != nil {
		return err
	}
	defer apply.stop()
	return apply.explain(await(ctx, func() error { return t.blocked(n) }))
}
