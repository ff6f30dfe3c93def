package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/nomad/api"
)

// An Agent is one Nomad server or client. It keeps its ports and data across restarts.
type Agent struct {
	Name string
	// Addr is the URL of its HTTP API.
	Addr string
	// NodeID is set on clients.
	NodeID string

	cluster *Cluster
	program string
	config  agentConfig

	mu     sync.Mutex
	cmd    *exec.Cmd // nil while the agent is meant to be down
	exited chan struct{}
}

// Start starts a stopped agent. It waits until a server answers, or a client's node is ready.
func (a *Agent) Start() error {
	if err := a.launch(); err != nil {
		return err
	}
	return a.waitReady(context.Background())
}

// shutdownLimit is when an agent is killed after all: a busy client can hang in its shutdown for good.
const shutdownLimit = 30 * time.Second

// Stop shuts the agent down in good order. A client's tasks keep running.
func (a *Agent) Stop() { a.end(syscall.SIGINT, shutdownLimit) }

// Kill ends the agent at once. A client's tasks keep running.
func (a *Agent) Kill() { a.end(syscall.SIGKILL, shutdownLimit) }

// PowerOff kills the agent together with its tasks, as when a machine dies.
func (a *Agent) PowerOff() {
	a.Kill()
	killUnder(a.config.Dir)
}

// Running reports whether the agent's process is alive.
func (a *Agent) Running() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cmd != nil && !closed(a.exited)
}

// Log returns all that the agent has printed.
func (a *Agent) Log() string {
	text, _ := os.ReadFile(a.path("log"))
	return string(text)
}

func (a *Agent) path(name string) string { return filepath.Join(a.config.Dir, name) }

func (a *Agent) configure(extraHCL string) error {
	text, err := a.config.hcl()
	return errors.Join(err,
		os.MkdirAll(a.config.Dir, 0o755),
		os.WriteFile(a.path("agent.hcl"), []byte(text), 0o644),
		os.WriteFile(a.path("extra.hcl"), []byte(extraHCL+"\n"), 0o644))
}

func (a *Agent) launch() error {
	if a.Running() {
		return fmt.Errorf("%s is already running", a.Name)
	}
	log, err := os.OpenFile(a.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(a.program, "agent", "-config", a.path("agent.hcl"), "-config", a.path("extra.hcl"))
	cmd.Dir = a.config.Dir
	// Tasks inherit this environment, which is how they find the place to announce themselves.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + a.config.Dir, "TMPDIR=" + a.cluster.Dir,
		"LAB_TASKS=" + a.cluster.tasksDir(), "LAB_NODE=" + a.Name,
	}
	cmd.Stdout, cmd.Stderr = log, log
	// A group of its own spares it a terminal's Ctrl-C. A session would do that too, but Linux
	// shares the processor out by session, and twenty agents would starve the tests and jobctl.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cmd, a.exited = cmd, exited
	return nil
}

func (a *Agent) end(signal os.Signal, limit time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cmd != nil {
		process := a.cmd.Process
		_ = process.Signal(signal)
		overdue := time.AfterFunc(limit, func() { _ = process.Kill() })
		<-a.exited
		overdue.Stop()
		a.cmd = nil
	}
}

// crashed returns an error if the agent ended without being told to.
func (a *Agent) crashed() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cmd == nil || !closed(a.exited) {
		return nil
	}
	return fmt.Errorf("%s died (%s):\n%s", a.Name, a.cmd.ProcessState, a.logExcerpt())
}

// logExcerpt returns the start of a panic, or else the end of the log.
func (a *Agent) logExcerpt() string {
	const size = 4000
	log := a.Log()
	if at := strings.Index(log, "panic: "); at >= 0 {
		return log[at:min(len(log), at+size)]
	}
	return log[max(0, len(log)-size):]
}

func (a *Agent) waitReady(ctx context.Context) error {
	config := a.cluster.Config()
	config.Address = a.Addr
	client, err := api.NewClient(config)
	if err != nil {
		return err
	}
	defer client.Close()
	err = patiently(ctx, func() error {
		if !a.Running() {
			return nil
		}
		if a.config.IsServer {
			_, err := client.Regions().List()
			return err
		}
		return a.nodeReady(client)
	})
	if err != nil {
		return fmt.Errorf("%s is not ready: %w\n%s", a.Name, err, a.logExcerpt())
	}
	return a.crashed()
}

func (a *Agent) nodeReady(client *api.Client) error {
	nodes, _, err := client.Nodes().List(nil)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		driver := node.Drivers["raw_exec"]
		if node.Name == a.Name && node.Status == api.NodeStatusReady && driver != nil && driver.Healthy {
			a.NodeID = node.ID
			return nil
		}
	}
	return errors.New("its node cannot run tasks yet")
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
