package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A process is a command that runs in the background, with its output in a file.
type process struct {
	cmd    *exec.Cmd
	cancel func()
	log    string
}

func (c command) start(ctx context.Context) (*process, error) {
	log, err := os.CreateTemp("", "jobctl-bench-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ctx, cancel := context.WithCancel(ctx)
	p := &process{c.prepare(ctx), cancel, log.Name()}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	// It gets the time to release its leases.
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }
	p.cmd.WaitDelay = 30 * time.Second
	if err := p.cmd.Start(); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *process) stop() {
	p.cancel()
	_ = p.cmd.Wait()
	_ = os.Remove(p.log)
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// explain adds the end of the output to an error.
func (p *process) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nthe output of %v ends:\n%s", err, p.cmd.Args, end(p.output()))
}

func end(output string) string { return output[max(0, len(output)-2000):] }
