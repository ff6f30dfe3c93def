package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/jobctl/jobctl/internal/lab"
)

const exitFailedRollout = 3

func (s *stage) prepare(context.Context) error {
	if err := os.CopyFS(s.repo, os.DirFS(filepath.Join(lab.Root(), "examples", "jobs"))); err != nil {
		return err
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", "Add the jobs"}} {
		if _, err := lab.Git(s.repo, args...); err != nil {
			return err
		}
	}
	return os.Mkdir(s.queue, 0o755)
}

func (s *stage) firstApply(ctx context.Context) error {
	say("1. A Git repository holds the four jobs of examples/jobs. The cluster is empty.")
	if err := s.jobctl(ctx, "plan"); err != nil {
		return err
	}
	return s.jobctl(ctx, "apply")
}

func (s *stage) gate(ctx context.Context) error {
	say("2. Release v2 of web. Its canary runs beside v1 until someone promotes it.")
	if err := s.release("web", "v2"); err != nil {
		return err
	}
	if err := s.jobctl(ctx, "apply"); err != nil {
		return err
	}

	say("3. Meanwhile a colleague pushes v3. `nomad job run` would start it beside the other two;\n   jobctl waits at the gate.")
	if err := s.release("web", "v3"); err != nil {
		return err
	}
	peak := s.countVersions(ctx, "web")
	apply := s.startBeside(ctx, "apply", "--promote")
	select {
	case <-apply.waiting:
	case err := <-apply.exited:
		return errors.Join(errors.New("jobctl did not wait at the gate"), err)
	}
	say("4. Promote v2. Once v1 is gone, the waiting run goes on to v3.")
	if err := <-s.startBeside(ctx, "promote", "web").exited; err != nil {
		return err
	}
	if err := <-apply.exited; err != nil {
		return err
	}
	say(fmt.Sprintf("The most versions of web that ran at once: %d.", peak()))
	return nil
}

func (s *stage) force(ctx context.Context) error {
	say("5. Release v2 of worker while its queue is not mounted. The deployment fails.")
	fmt.Println("$ rmdir", s.queue)
	if err := errors.Join(os.Remove(s.queue), s.release("worker", "v2")); err != nil {
		return err
	}
	if err := wantExit(exitFailedRollout, s.jobctl(ctx, "apply")); err != nil {
		return err
	}

	say("6. The queue is back, but Nomad places nothing more for a failed deployment.\n   No change to the job is needed to get it going.")
	fmt.Println("$ mkdir", s.queue)
	if err := os.Mkdir(s.queue, 0o755); err != nil {
		return err
	}
	if err := s.jobctl(ctx, "force", "worker"); err != nil {
		return err
	}
	return s.jobctl(ctx, "status", "--detailed-exitcode")
}

func (s *stage) watch(ctx context.Context) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return nil
	}
	if !confirm(ctx, "Look around in `jobctl watch` (q quits)?") {
		return nil
	}
	cmd := s.command(ctx, "watch")
	cmd.Stdin = os.Stdin
	return cmd.Run()
}
