package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// A stage is the cluster and the repository that the scenes play on.
type stage struct {
	cluster              *lab.Cluster
	program, repo, queue string
}

// command prints a jobctl command and returns it unstarted. The user's own
// Nomad and jobctl settings stay out, so it reaches no cluster but the demo's.
func (s *stage) command(ctx context.Context, args ...string) *exec.Cmd {
	fmt.Println("$ jobctl", strings.Join(args, " "))
	cmd := exec.CommandContext(ctx, s.program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.repo, os.Stdout, os.Stderr
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "NOMAD_") || strings.HasPrefix(v, "JOBCTL_")
	})
	cmd.Env = slices.Concat(inherited, s.cluster.Env(), []string{"NOMAD_VAR_queue_dir=" + s.queue})
	// An interrupt lets it put the terminal back as it was.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

func (s *stage) jobctl(ctx context.Context, args ...string) error {
	return s.command(ctx, args...).Run()
}

// A sideRun is a command that runs beside another.
type sideRun struct {
	waiting chan struct{} // closed once it says that it waits
	exited  chan error
}

// startBeside starts a command whose lines are marked as its own. They come
// through a pipe, so that two commands do not draw on one terminal.
func (s *stage) startBeside(ctx context.Context, args ...string) sideRun {
	run := sideRun{waiting: make(chan struct{}), exited: make(chan error, 1)}
	cmd := s.command(ctx, args...)
	output, pipe := io.Pipe()
	cmd.Stdout, cmd.Stderr = pipe, pipe
	go func() { pipe.CloseWithError(cmd.Run()) }()
	go func() {
		notify := sync.OnceFunc(func() { close(run.waiting) })
		lines := bufio.NewScanner(output)
		for lines.Scan() {
			fmt.Printf("%-7s | %s\n", args[0], lines.Text())
			if strings.Contains(lines.Text(), " waiting ") {
				notify()
			}
		}
		run.exited <- lines.Err()
	}()
	return run
}

// release commits a new value of a job's release variable.
func (s *stage) release(job, release string) error {
	file, text := job+".vars.hcl", fmt.Sprintf("release = %q", release)
	message := "Release " + job + " " + release
	fmt.Printf("$ echo '%s' > %s && git commit -am '%s'\n", text, file, message)
	if err := os.WriteFile(filepath.Join(s.repo, file), []byte(text+"\n"), 0o644); err != nil {
		return err
	}
	_, err := lab.Git(s.repo, "commit", "-am", message)
	return err
}

// countVersions follows a job's allocations until peak is called, which
// returns the most versions that were running together.
func (s *stage) countVersions(ctx context.Context, job string) (peak func() int) {
	ctx, stop := context.WithCancel(ctx)
	result := make(chan int, 1)
	go func() {
		most := 0
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			allocs, _, _ := s.cluster.API.Jobs().Allocations(job, false, nil)
			versions := map[uint64]bool{}
			for _, a := range allocs {
				if a.ClientStatus == api.AllocClientStatusRunning {
					versions[a.JobVersion] = true
				}
			}
			most = max(most, len(versions))
		}
		result <- most
	}()
	return func() int {
		stop()
		return <-result
	}
}

func wantExit(code int, err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == code {
		fmt.Printf("(exit %d)\n", code)
		return nil
	}
	return errors.Join(fmt.Errorf("jobctl did not exit %d", code), err)
}
