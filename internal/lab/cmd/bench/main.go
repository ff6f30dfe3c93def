// Command bench measures jobctl beside the nomad CLI and beside its own first release, on
// real agents that it starts on loopback. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/jobctl/jobctl/internal/lab"
)

func main() {
	b := &bench{}
	rows := flag.String("rows", "", "run only these, with commas between them: "+strings.Join(b.names(), ", "))
	flag.StringVar(&b.jobctl, "jobctl", "", "a ready program to measure, instead of building this source")
	flag.StringVar(&b.released, "released", "", "a ready program as the baseline, instead of building the first release")
	flag.BoolVar(&b.routes, "routes", false, "print the counted requests by route, to stderr")
	flag.IntVar(&b.jobs, "jobs", 1000, "number of jobs")
	flag.IntVar(&b.large, "large", 10000, "number of jobs in the large run; 0 leaves it out")
	flag.IntVar(&b.sample, "sample", 40, "calls of the nomad CLI from which its loop is extrapolated")
	flag.IntVar(&b.repeat, "repeat", 5, "runs of which the median counts")
	flag.IntVar(&b.variables, "variables", 1000, "number of encrypted Variables")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *rows)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

type bench struct {
	jobs, large, sample, repeat, variables int
	jobctl, released                       string
	routes                                 bool

	// cluster belongs to the scenario that is running.
	cluster *lab.Cluster
	// small is the plan of the unchanged jobs, which the large run is compared with.
	small  cost
	missed int
}

// A scenario gives one row of the table, or several that share their jobs.
type scenario struct {
	name string
	run  func(context.Context) error
}

// scenarios has those that take a peak of memory first, while this process is small.
func (b *bench) scenarios() []scenario {
	return []scenario{
		{"version", b.on(lab.Options{}, b.version)},
		{"fetch", b.on(lab.Options{}, b.firstFetch)},
		{"fleet", b.on(lab.Options{Clients: 1}, b.fleet)},
		{"objects", b.on(lab.Options{ACL: true}, b.objects)},
		{"rollout", b.on(lab.Options{Clients: 1}, b.rollout)},
		{"services", b.newServices},
		{"connections", b.connections},
		{"unplaced", b.unplaced},
		{"waiting", b.waiting},
		{"dispatch", b.dispatch},
		{"idle", b.idle},
	}
}

func (b *bench) names() (names []string) {
	for _, s := range b.scenarios() {
		names = append(names, s.name)
	}
	return names
}

// on gives a scenario a cluster of its own.
func (b *bench) on(options lab.Options, run func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		if b.cluster, err = lab.Start(ctx, options); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, b.cluster.Close()) }()
		return run(ctx)
	}
}

func (b *bench) run(ctx context.Context, rows string) error {
	chosen := b.names()
	if rows != "" {
		chosen = strings.Split(rows, ",")
	}
	for _, name := range chosen {
		if !slices.Contains(b.names(), name) {
			return fmt.Errorf("-rows has no %q; choose from %s", name, strings.Join(b.names(), ", "))
		}
	}
	dir, err := os.MkdirTemp("", "jobctl-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// Both are built as releases are.
	if err := os.Setenv("CGO_ENABLED", "0"); err != nil {
		return err
	}
	if b.jobctl, err = program(ctx, b.jobctl, filepath.Join(dir, "this"), lab.Build); err != nil {
		return err
	}
	if b.released, err = program(ctx, b.released, filepath.Join(dir, "released"), lab.BuildFirstRelease); err != nil {
		return err
	}
	fmt.Print("| Work | jobctl | Baseline | Result | Target |\n|---|---|---|---|---|\n")
	for _, s := range b.scenarios() {
		if !slices.Contains(chosen, s.name) {
			continue
		}
		if err := s.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	fmt.Printf("\nTargets missed: %d\n", b.missed)
	return nil
}

// program returns the full path of the ready program, or else builds one in dir.
func program(ctx context.Context, ready, dir string, build func(context.Context, string) (string, error)) (string, error) {
	if ready != "" {
		return filepath.Abs(ready)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	return build(ctx, dir)
}

// A row is one line of the table in docs/performance.md.
type row struct {
	work, jobctl, baseline, result, target string
	met                                    bool
}

func (b *bench) report(r row) {
	if !r.met {
		r.target += ": **missed**"
		b.missed++
	}
	line := strings.Join([]string{r.work, r.jobctl, r.baseline, r.result, r.target}, " | ")
	fmt.Println("|", thousands.ReplaceAllString(line, "$1,$2"), "|")
}

var thousands = regexp.MustCompile(`(\d)(\d{3})\b`)
