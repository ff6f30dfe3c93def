package lab

import (
	"syscall"
	"testing"
	"time"
)

func TestAnAgentThatHangsInItsShutdownIsKilled(t *testing.T) {
	t.Parallel()
	server := New(t, Options{}).Servers[0]
	process := server.cmd
	Must(t, process.Process.Signal(syscall.SIGSTOP))
	server.end(syscall.SIGINT, 100*time.Millisecond)
	if got := process.ProcessState.String(); got != "signal: killed" {
		t.Errorf("the agent ended with %q", got)
	}
}
