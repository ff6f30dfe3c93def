package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/jobctl/jobctl/internal/lab"
)

const columns = 104

// A stage is a repository, a cluster and a tmux server of its own.
type stage struct {
	repo, jobctl, socket string
	env                  []string
}

func newStage(ctx context.Context, c *lab.Cluster) (*stage, error) {
	s := &stage{repo: filepath.Join(c.Dir, "shop"), socket: filepath.Join(c.Dir, "tmux"), env: append(c.Env(),
		"PATH="+os.Getenv("PATH"), "HOME="+c.Dir, "LANG=C.UTF-8",
		"GIT_AUTHOR_NAME=lab", "GIT_AUTHOR_EMAIL=lab@example.com", "GIT_COMMITTER_NAME=lab", "GIT_COMMITTER_EMAIL=lab@example.com",
	)}
	var err error
	if s.jobctl, err = lab.Build(ctx, c.Dir); err != nil {
		return nil, err
	}
	if err := errors.Join(os.Mkdir(s.repo, 0o755), os.WriteFile(filepath.Join(s.repo, "jobctl.hcl"), []byte(`project = "shop"`), 0o644)); err != nil {
		return nil, err
	}
	_, err = s.run(ctx, "git", "init")
	return s, err
}

func (s *stage) run(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = s.repo, s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return string(out), err
}

func (s *stage) tmux(ctx context.Context, args ...string) (string, error) {
	return s.run(ctx, "tmux", append([]string{"-u", "-S", s.socket, "-f", os.DevNull}, args...)...)
}

func (s *stage) commit(ctx context.Context, jobs ...lab.Job) error {
	for _, job := range jobs {
		if err := os.WriteFile(filepath.Join(s.repo, job.ID+".nomad.hcl"), []byte(job.HCL()), 0o644); err != nil {
			return err
		}
	}
	_, added := s.run(ctx, "git", "add", ".")
	_, committed := s.run(ctx, "git", "commit", "-m", "Change jobs")
	return errors.Join(added, committed)
}

// rollOut leaves one job failed, one with canaries, one rolling and one with a newer spec in Git.
func (s *stage) rollOut(ctx context.Context) error {
	web := lab.Job{ID: "web", Count: 6, Update: lab.Update{Canary: 2, MaxParallel: 6}}
	billing := lab.Job{ID: "billing", Count: 3, NoReschedule: true}
	checkout := lab.Job{ID: "checkout", Count: 6, Update: lab.Update{MaxParallel: 2}}
	search := lab.Job{ID: "search", Count: 2}
	if err := s.commit(ctx, web, billing, checkout, search, lab.Job{ID: "log-agent", Type: "system"}, lab.Job{ID: "migrate", Type: "batch"}); err != nil {
		return err
	}
	if _, err := s.run(ctx, s.jobctl, "apply"); err != nil {
		return err
	}
	checkout.Update.MinHealthy = 20 * time.Second
	if err := s.commit(ctx, web.At("v2"), billing.At("v2").Crashing(), checkout.At("v2")); err != nil {
		return err
	}
	// This ends as failed and out of time, which the picture is to show.
	_, _ = s.run(ctx, s.jobctl, "apply", "--timeout", "10s")
	return s.commit(ctx, search.At("v2"))
}

func (s *stage) play(ctx context.Context) ([]string, error) {
	if err := s.rollOut(ctx); err != nil {
		return nil, err
	}
	if _, err := s.tmux(ctx, "new-session", "-d", "-x", strconv.Itoa(columns), "-y", "14", s.jobctl, "watch"); err != nil {
		return nil, err
	}
	defer s.tmux(context.WithoutCancel(ctx), "kill-server") //nolint:errcheck // closing the cluster ends it too
	overview, err := s.capture(ctx, `(?s)✗ failed.*◆ canaries.*checkout[^\n]*██+▒`)
	if err != nil {
		return nil, err
	}
	if _, err := s.tmux(ctx, "resize-window", "-y", "26", ";", "send-keys", "j", "Enter", "p"); err != nil {
		return nil, err
	}
	job, err := s.capture(ctx, `(?s)○ ○.*Promote web\?`)
	return []string{overview, job}, err
}

// capture waits until the screen matches, and returns it with its styles.
func (s *stage) capture(ctx context.Context, pattern string) (screen string, err error) {
	err = lab.Poll(ctx, func() error {
		if screen, err = s.tmux(ctx, "capture-pane", "-p", "-e"); err != nil {
			return err
		}
		if !regexp.MustCompile(pattern).MatchString(ansi.Strip(screen)) {
			return fmt.Errorf("the screen lacks %q:\n%s", pattern, ansi.Strip(screen))
		}
		return nil
	})
	return strings.TrimSuffix(screen, "\n"), err
}
