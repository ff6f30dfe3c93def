// Command bench measures jobctl beside the nomad CLI on a real server that it starts
// on loopback. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/jobctl/jobctl/internal/lab"
)

func main() {
	b := &bench{}
	flag.IntVar(&b.jobs, "jobs", 1000, "number of jobs")
	flag.IntVar(&b.large, "large", 10000, "number of jobs in the large run; 0 leaves it out")
	flag.IntVar(&b.sample, "sample", 40, "calls of the nomad CLI from which its loop is extrapolated")
	flag.IntVar(&b.repeat, "repeat", 5, "runs of which the median counts")
	flag.IntVar(&b.variables, "variables", 1000, "number of encrypted Variables; 0 leaves them out")
	flag.BoolVar(&b.onlyObjects, "only-objects", false, "measure the Variables and other objects alone")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

type bench struct {
	jobs, large, sample, repeat, variables int
	onlyObjects                            bool

	cluster *lab.Cluster
	jobctl  string
	// small is the plan of the unchanged jobs, which the large run is compared with.
	small  cost
	missed int
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.cluster, err = lab.Start(ctx, lab.Options{Clients: 1}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cluster.Close()) }()
	if b.jobctl, err = lab.Build(ctx, b.cluster.Dir); err != nil {
		return err
	}
	fmt.Print("| Work | jobctl | Baseline | Result | Target | Met |\n|---|---|---|---|---|---|\n")
	scenarios := []func(context.Context) error{b.objects}
	if !b.onlyObjects {
		scenarios = append([]func(context.Context) error{b.version, b.firstFetch, b.rollout, b.fleet, b.largeFleet}, scenarios...)
	}
	for _, scenario := range scenarios {
		if err := scenario(ctx); err != nil {
			return err
		}
	}
	fmt.Printf("\nTargets missed: %d\n", b.missed)
	return nil
}

// A row is one line of the table.
type row struct {
	work, jobctl, baseline, result, target string
	met                                    bool
}

func (b *bench) report(r row) {
	met := "yes"
	if !r.met {
		met = "NO"
		b.missed++
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.work, r.jobctl, r.baseline, r.result, r.target, met)
}
