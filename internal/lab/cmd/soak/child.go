package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// A child is a run of jobctl while it lasts. It has a proxy and a token file of its own.
type child struct {
	*run
	cmd       *exec.Cmd
	proxy     *lab.Proxy
	tokenFile string
	// started is closed once there is a process, and exited once its output has been read.
	started, exited chan struct{}

	mu sync.Mutex
	// onRefusal is called when Nomad next refuses the token.
	onRefusal func()
}

// prepare returns a run that has yet to start, so that faults can be laid in its way.
func (w *world) prepare(target string, args ...string) (c *child, err error) {
	c = &child{run: &run{target: target, args: args}, started: make(chan struct{}), exited: make(chan struct{})}
	w.with(func(h *history) {
		c.number, c.span = len(h.runs)+1, span{time.Now(), never}
		h.runs = append(h.runs, c.run)
	})
	if c.proxy, err = w.cluster.StartProxy(); err != nil {
		return nil, err
	}
	c.proxy.OnReply(func(r lab.Request, status int) { w.replied(c, r, status) })
	c.tokenFile = filepath.Join(w.cluster.Dir, fmt.Sprint("token", c.number))
	c.cmd = exec.Command(w.jobctl, slices.Concat(args, []string{"--token-file", c.tokenFile})...)
	c.cmd.Dir = w.project.dir
	c.cmd.Env = []string{"NOMAD_ADDR=" + c.proxy.Addr, "JOBCTL_TARGET=" + target, "HOME=" + w.cluster.Dir, "PATH=" + os.Getenv("PATH")}
	if !w.basic {
		c.cmd.Env = slices.Concat(c.cmd.Env, w.project.sops.Env(), w.prometheus.Env())
	}
	return c, c.useToken(w.cluster.Token)
}

func (w *world) start(c *child) error {
	evidence, err := os.Create(filepath.Join(w.evidence, "runs", fmt.Sprint(c.number, ".log")))
	if err != nil {
		return err
	}
	output, err := c.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	c.cmd.Stderr = c.cmd.Stdout
	if err := c.cmd.Start(); err != nil {
		return err
	}
	close(c.started)
	go func() {
		defer close(c.exited)
		defer evidence.Close()
		w.read(c, io.TeeReader(output, evidence))
		_ = c.cmd.Wait() // the exit code tells
		c.proxy.Close()
		w.with(func(*history) { c.to, c.code = time.Now(), c.cmd.ProcessState.ExitCode() })
	}()
	return nil
}

func (w *world) read(c *child, output io.Reader) {
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		w.searchForSecrets(fmt.Sprint("the output of run ", c.number), line)
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			w.find(breach{promise: 4, time: time.Now(), what: fmt.Sprintf("run %d crashed: %s", c.number, line)})
		}
		e := event{run: c.run}
		if json.Unmarshal([]byte(line), &e) == nil && e.Kind != "" {
			w.with(func(h *history) { h.events = append(h.events, e) })
		}
		if err != nil {
			return
		}
	}
}

func (w *world) replied(c *child, r lab.Request, status int) {
	switch {
	case status == http.StatusForbidden:
		c.refused()
	case !lab.Writes(r):
	case strings.HasPrefix(r.Path, "/v1/var/jobctl/"):
		w.searchForSecrets(fmt.Sprintf("what run %d wrote to %s", c.number, r.Path), string(r.Body))
	case status < http.StatusMultipleChoices:
		w.with(func(h *history) { h.writes = append(h.writes, writeOf(c.run, r)) })
	}
}

func writeOf(by *run, r lab.Request) write {
	w := write{time: r.Time, run: by, method: r.Method, path: r.Path}
	var registration api.JobRegisterRequest
	if rest, found := strings.CutPrefix(r.Path, "/v1/job/"); found {
		id, _, _ := strings.Cut(rest, "/")
		w.job = by.target + "/" + id
	} else if r.Path == "/v1/jobs" && json.Unmarshal(r.Body, &registration) == nil {
		w.job, w.tag = by.target+"/"+*registration.Job.ID, tagOf(registration.Job)
	}
	return w
}

func tagOf(job *api.Job) string { return job.TaskGroups[0].Tasks[0].Env["VERSION"] }

func (c *child) useToken(token string) error {
	if err := os.WriteFile(c.tokenFile+".new", []byte(token), 0o600); err != nil {
		return err
	}
	return os.Rename(c.tokenFile+".new", c.tokenFile)
}

func (c *child) whenRefused(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onRefusal = do
}

func (c *child) refused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.onRefusal != nil {
		c.onRefusal()
		c.onRefusal = nil
	}
}

// signal reports whether there was a process to get it.
func (c *child) signal(s syscall.Signal) bool {
	<-c.started
	return c.cmd.Process.Signal(s) == nil
}

func (c *child) kill() bool { return c.signal(syscall.SIGKILL) }

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// children returns the runs that have not exited: the pipelines, and then the daemons.
func (w *world) children() []*child {
	w.pipelines = slices.DeleteFunc(w.pipelines, (*child).hasExited)
	all := slices.Clone(w.pipelines)
	for _, d := range w.daemons {
		if !d.hasExited() {
			all = append(all, d.child)
		}
	}
	return all
}
