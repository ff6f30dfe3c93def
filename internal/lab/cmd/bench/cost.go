package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A cost is what one command took, from start to exit.
type cost struct {
	wall time.Duration
	mib  float64 // peak resident memory
}

func (c cost) String() string { return fmt.Sprintf("%s, %.0f MiB", seconds(c.wall), c.mib) }

func seconds(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", 1000*d.Seconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// A command is a program, and what it has to do for its time to count.
type command struct {
	dir  string
	env  []string
	args []string
	exit int
	says string
	// check, if set, judges the output further.
	check func(output []byte) error
}

func (c command) prepare(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Env = c.dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir}, c.env...)
	return cmd
}

func (c command) run(ctx context.Context) (cost, error) {
	cmd := c.prepare(ctx)
	began := time.Now()
	output, err := cmd.CombinedOutput()
	wall := time.Since(began)
	if cmd.ProcessState == nil {
		return cost{}, err
	}
	if code := cmd.ProcessState.ExitCode(); code != c.exit || !strings.Contains(string(output), c.says) {
		return cost{}, fmt.Errorf("%v exits %d, want %d and %q; its output ends:\n%s", c.args, code, c.exit, c.says, end(string(output)))
	}
	if c.check != nil {
		if err := c.check(output); err != nil {
			return cost{}, fmt.Errorf("%v: %w", c.args, err)
		}
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024 // bytes there, KiB elsewhere
	}
	return cost{wall, peak}, nil
}

// median runs next(0), next(1) and so on, and returns the run of the middle time.
func median(ctx context.Context, n int, next func(i int) (command, error)) (cost, error) {
	costs := make([]cost, n)
	for i := range costs {
		c, err := next(i)
		if err == nil {
			costs[i], err = c.run(ctx)
		}
		if err != nil {
			return cost{}, err
		}
	}
	return middle(costs), nil
}

func middle(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[len(costs)/2]
}

func (c command) repeated(ctx context.Context, n int) (cost, error) {
	return median(ctx, n, func(int) (command, error) { return c, nil })
}
