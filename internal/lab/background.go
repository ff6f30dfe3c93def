package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Background is a program that a [Runner] started.
type Background struct {
	t                    testing.TB
	cmd                  *exec.Cmd
	exited               chan struct{}
	stdout, stderr, both buffer
}

// Output returns stdout and stderr so far, as a terminal would show them.
func (b *Background) Output() string { return b.both.String() }

// Stdout returns stdout so far.
func (b *Background) Stdout() string { return b.stdout.String() }

// PID returns the process's ID.
func (b *Background) PID() int { return b.cmd.Process.Pid }

// Running reports whether the program has yet to exit.
func (b *Background) Running() bool { return !closed(b.exited) }

// WaitFor waits until the output matches a regular expression, and returns
// the match and its groups. The test fails if the program exits first.
func (b *Background) WaitFor(pattern string) (match []string) {
	b.t.Helper()
	re := regexp.MustCompile("(?m)" + pattern)
	Eventually(b.t, b.commandLine()+" prints "+pattern, func() bool {
		running := b.Running()
		match = re.FindStringSubmatch(b.Output())
		if match == nil && !running {
			b.t.Fatalf("%s exited without printing %q", b.commandLine(), pattern)
		}
		return match != nil
	})
	return match
}

// Signal sends a signal, unless the program has exited. Any goroutine may call it.
func (b *Background) Signal(signal os.Signal) { _ = b.cmd.Process.Signal(signal) }

// Kill ends the program at once and waits until it is gone. Any goroutine may call it.
func (b *Background) Kill() {
	b.Signal(os.Kill)
	<-b.exited
}

// Wait waits for the exit, and fails the test after twice [Patience].
func (b *Background) Wait() Result {
	b.t.Helper()
	select {
	case <-b.exited:
	case <-time.After(2 * Patience):
		b.t.Fatalf("%s has not exited", b.commandLine())
	}
	return Result{
		Code: b.cmd.ProcessState.ExitCode(), Stdout: b.Stdout(), Stderr: b.stderr.String(), Output: b.Output(),
		t: b.t, command: b.commandLine(),
	}
}

func (b *Background) commandLine() string {
	return filepath.Base(b.cmd.Path) + " " + strings.Join(b.cmd.Args[1:], " ")
}

type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
