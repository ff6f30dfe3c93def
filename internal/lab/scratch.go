package lab

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const sweeperVariable = "JOBCTL_LAB_SWEEP"

// Any program that imports lab can be its own sweeper, with no help from its main.
func init() {
	dir := os.Getenv(sweeperVariable)
	if dir == "" {
		return
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	if err := sweep(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// A scratch is a temporary folder that disappears with everything that runs
// or is mounted in it. The work is left to a second process, which starts on
// it when its stdin closes: that also happens when this one is killed.
type scratch struct {
	dir     string
	sweeper *exec.Cmd
	stdin   io.Closer
	stderr  strings.Builder
}

func newScratch() (*scratch, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The kernel reports a process's folder with links resolved.
	temp, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return nil, err
	}
	s := &scratch{sweeper: exec.Command(self)}
	if s.dir, err = os.MkdirTemp(temp, "jobctl-lab-"); err != nil {
		return nil, err
	}
	s.sweeper.Dir = "/"
	s.sweeper.Env = append(os.Environ(), sweeperVariable+"="+s.dir)
	s.sweeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.sweeper.Stderr = &s.stderr
	if s.stdin, err = s.sweeper.StdinPipe(); err != nil {
		return nil, err
	}
	return s, s.sweeper.Start()
}

func (s *scratch) remove() error {
	_ = s.stdin.Close()
	if err := s.sweeper.Wait(); err != nil {
		return fmt.Errorf("clean up %s: %w: %s", s.dir, err, s.stderr.String())
	}
	return nil
}

func sweep(dir string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return Poll(ctx, func() error {
		if n := killUnder(dir); n > 0 {
			return fmt.Errorf("%d processes still run in %s", n, dir)
		}
		for mounts := range slices.Chunk(mountsUnder(dir), 200) {
			_ = exec.Command("umount", append([]string{"-l"}, mounts...)...).Run()
		}
		return os.RemoveAll(dir)
	})
}

// killUnder kills what runs in or from a folder under dir, and returns how many
// it found. Task supervisors outlive their agent, but keep its working folder.
func killUnder(dir string) int {
	found := 0
	for pid, paths := range processPaths() {
		if slices.ContainsFunc(paths, func(p string) bool { return strings.HasPrefix(p+"/", dir+"/") }) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			found++
		}
	}
	return found
}

// processPaths returns each process's working folder and, on Linux, its program.
func processPaths() map[int][]string {
	paths := map[int][]string{}
	if !exists("/proc/self/cwd") {
		out, _ := exec.Command("lsof", "-d", "cwd", "-Fpn").Output()
		pid := 0
		for line := range strings.SplitSeq(string(out), "\n") {
			if number, ok := strings.CutPrefix(line, "p"); ok {
				pid, _ = strconv.Atoi(number)
			} else if path, ok := strings.CutPrefix(line, "n"); ok && pid > 0 {
				paths[pid] = []string{path}
			}
		}
		return paths
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			cwd, _ := os.Readlink("/proc/" + entry.Name() + "/cwd")
			exe, _ := os.Readlink("/proc/" + entry.Name() + "/exe")
			paths[pid] = []string{cwd, exe}
		}
	}
	return paths
}

// mountsUnder lists mount points, innermost first. Only a client run as root on Linux makes any.
func mountsUnder(dir string) []string {
	table, _ := os.ReadFile("/proc/mounts")
	var mounts []string
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 1 && strings.HasPrefix(fields[1], dir+"/") {
			mounts = append(mounts, fields[1])
		}
	}
	slices.Reverse(mounts)
	return mounts
}
