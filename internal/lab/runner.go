package lab

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// A Runner runs a program with an environment that takes only PATH from the test's.
type Runner struct {
	Program string
	Dir     string
	// Env holds NAME=value; the last of a name counts.
	Env []string
	// Stdin is what the program reads. It is never a terminal.
	Stdin string

	t testing.TB
}

// Jobctl returns a runner of the real binary in dir. For env, pass [Cluster.Env] or [Proxy.Env].
func Jobctl(t testing.TB, dir string, env ...string) Runner {
	t.Helper()
	return NewRunner(t, Binary(t), dir, env...)
}

// NewRunner returns a runner of any program. Unless env names an address,
// NOMAD_ADDR is a closed port, so that nothing reaches a cluster of the user's.
func NewRunner(t testing.TB, program, dir string, env ...string) Runner {
	t.Helper()
	base := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "NOMAD_ADDR=http://" + loopback(FreePort(t))}
	return Runner{Program: program, Dir: dir, Env: append(base, env...), t: t}
}

// In returns the runner with another working folder.
func (r Runner) In(dir string) Runner {
	r.Dir = dir
	return r
}

// With returns the runner with more variables, as NAME=value.
func (r Runner) With(env ...string) Runner {
	r.Env = slices.Concat(r.Env, env)
	return r
}

// Command returns the command unstarted, for a test that gives it a terminal.
func (r Runner) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(r.Program, args...)
	cmd.Dir, cmd.Env = r.Dir, r.Env
	return cmd
}

// Run runs the program to its end.
func (r Runner) Run(args ...string) Result {
	r.t.Helper()
	return r.Start(args...).Wait()
}

// Start runs the program in the background. When the test ends it is killed,
// and a test that failed logs what it printed.
func (r Runner) Start(args ...string) *Background {
	r.t.Helper()
	b := &Background{t: r.t, cmd: r.Command(args...), exited: make(chan struct{})}
	b.cmd.Stdout, b.cmd.Stderr = io.MultiWriter(&b.stdout, &b.both), io.MultiWriter(&b.stderr, &b.both)
	b.cmd.WaitDelay = time.Second
	if r.Stdin != "" {
		b.cmd.Stdin = strings.NewReader(r.Stdin)
	}
	Must(r.t, b.cmd.Start())
	go func() {
		_ = b.cmd.Wait()
		close(b.exited)
	}()
	r.t.Cleanup(func() {
		b.Kill()
		if r.t.Failed() {
			r.t.Logf("$ %s (%s)\n%s", b.commandLine(), b.cmd.ProcessState, b.Output())
		}
	})
	return b
}
