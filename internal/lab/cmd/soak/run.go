package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/rollout"
)

// never is the last write of a run that is not to be killed.
const never = 0

// A run is one process of jobctl.
type run struct {
	args []string
	// specs holds each job as it is in the run's commit.
	specs          map[string]lab.Job
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	exited         chan struct{}
}

// start runs a command on the newest commit, and kills it after its nth write.
func (w *world) start(lastWrite int, args ...string) (*run, error) {
	r := &run{args: args, specs: map[string]lab.Job{}, exited: make(chan struct{})}
	for _, j := range w.jobs {
		r.specs[j.ID] = j.Job
	}
	proxy, err := w.cluster.StartProxy()
	if err != nil {
		return nil, err
	}
	var starting sync.Mutex
	starting.Lock()
	defer starting.Unlock()
	if lastWrite != never {
		proxy.AfterWrite(lastWrite, func() {
			starting.Lock()
			defer starting.Unlock()
			r.kill()
		})
	}
	r.cmd = exec.Command(w.binary, slices.Concat(args, []string{"--ref", w.head, "--output", "json"})...)
	r.cmd.Dir, r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = w.repo, proxy.Env(), &r.stdout, &r.stderr
	if err := r.cmd.Start(); err != nil {
		proxy.Close()
		return nil, err
	}
	go func() {
		_ = r.cmd.Wait() // the exit code tells
		close(r.exited)
		proxy.Close()
	}()
	w.runs = append(w.runs, r)
	return r, nil
}

func (r *run) kill() {
	_ = r.cmd.Process.Kill() // it may have exited
	<-r.exited
}

func (r *run) exitCode() int { return r.cmd.ProcessState.ExitCode() }

func (w *world) killAll() {
	for _, r := range w.runs {
		r.kill()
	}
	w.reap()
}

// reap judges the runs that have ended.
func (w *world) reap() {
	w.runs = slices.DeleteFunc(w.runs, func(r *run) bool {
		select {
		case <-r.exited:
			w.judge(r)
			return true
		default:
			return false
		}
	})
}

func (w *world) judge(r *run) {
	end := fmt.Sprint("exit ", r.exitCode())
	if r.exitCode() < 0 {
		end = "killed"
	}
	w.counts["runs: "+end]++
	log.Printf("  %s: %s", strings.Join(r.args, " "), end)
	if output := r.stdout.String() + r.stderr.String(); strings.Contains(output, secret) {
		w.breaks(7, "the secret is in %s", output)
	}
	for lines := json.NewDecoder(&r.stdout); ; {
		var e rollout.Event
		if lines.Decode(&e) != nil {
			return
		}
		if i := slices.IndexFunc(w.jobs, func(j *job) bool { return j.ID == e.ID }); i >= 0 {
			w.checkEvent(r, w.jobs[i], e)
		}
	}
}
