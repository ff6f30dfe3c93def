package lab

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const watchInterval = 25 * time.Millisecond

// A Process is one run of a [Job]'s task.
type Process struct {
	PID     int
	Version string
	Job     string
	Group   string
	Task    string
	AllocID string
	// Node is the client's name.
	Node    string
	Started time.Time
	// LastSeen is the latest time at which it is known to have run.
	LastSeen time.Time
	// Ended is when the process was first found gone; zero while it runs.
	Ended time.Time
}

// Counts holds a number of processes for each version marker.
type Counts map[string]int

// A Watcher follows the processes of one [Job], and of its periodic or
// dispatched children. It asks the kernel and never Nomad. It lists and
// counts those of the main task, but the peak of versions is over all tasks.
type Watcher struct {
	t    testing.TB
	task string
	*census
}

// A census holds the processes of all the job's tasks.
type census struct {
	// Without a job, it holds those of the whole namespace.
	dir, job string

	mu        sync.Mutex
	read      map[string]bool
	processes []Process
	peak      []string
}

// Watch follows a job until the test ends. It learns of earlier processes too,
// but the peak counts from this call.
func (c *Cluster) Watch(t testing.TB, jobID string) *Watcher {
	w := c.WatchUntil(t.Context(), jobID)
	w.t = t
	return w
}

// WatchUntil is [Cluster.Watch] outside a test, where WaitFor cannot be used.
func (c *Cluster) WatchUntil(ctx context.Context, jobID string) *Watcher {
	w := &Watcher{task: MainTask, census: &census{dir: filepath.Join(c.tasksDir(), c.Namespace), job: jobID, read: map[string]bool{}}}
	go func() {
		for ctx.Err() == nil {
			w.sample()
			time.Sleep(watchInterval)
		}
	}()
	return w
}

// Processes returns a function that lists every process that ever started in a namespace,
// of any job and task. Only its calls look, so their rate decides how exact the ends are.
func (c *Cluster) Processes(namespace string) func() []Process {
	all := &census{dir: filepath.Join(c.tasksDir(), namespace), read: map[string]bool{}}
	return all.list
}

// Task returns a watcher of another task of the same job.
func (w *Watcher) Task(name string) *Watcher { return &Watcher{t: w.t, task: name, census: w.census} }

// All returns every process that ever started, oldest first.
func (w *Watcher) All() []Process {
	return slices.DeleteFunc(w.list(), func(p Process) bool { return p.Task != w.task })
}

func (w *census) list() []Process {
	w.sample()
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.processes)
}

// Live returns the processes that run now, oldest first.
func (w *Watcher) Live() []Process {
	return slices.DeleteFunc(w.All(), func(p Process) bool { return !p.Ended.IsZero() })
}

// Running counts the processes that run now.
func (w *Watcher) Running() Counts { return count(w.Live()) }

// Started counts the processes that ever started.
func (w *Watcher) Started() Counts { return count(w.All()) }

// PIDs returns the IDs of the processes that run now. Equal lists mean that nothing restarted.
func (w *Watcher) PIDs() []int {
	var pids []int
	for _, p := range w.Live() {
		pids = append(pids, p.PID)
	}
	return pids
}

// Peak returns the largest number of versions that ran at one moment.
func (w *Watcher) Peak() int { return len(w.PeakVersions()) }

// PeakVersions returns the versions that ran at the first such moment.
func (w *Watcher) PeakVersions() []string {
	w.sample()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.peak
}

// WaitFor waits until exactly these processes run.
func (w *Watcher) WaitFor(want Counts) {
	w.t.Helper()
	Until(w.t, func() error {
		if got := w.Running(); !maps.Equal(got, want) {
			return fmt.Errorf("task %q of job %q runs %v, want %v", w.task, w.job, got, want)
		}
		return nil
	})
}

// Want fails the test unless exactly these processes run now.
func (w *Watcher) Want(want Counts) {
	w.t.Helper()
	if got := w.Running(); !maps.Equal(got, want) {
		w.t.Fatalf("task %q of job %q runs %v, want %v", w.task, w.job, got, want)
	}
}

// sample reads announcements first and probes afterwards, so all the processes
// that it finds alive did run at one moment: the peak is never overstated.
func (w *census) sample() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readAnnouncements()
	now, versions := time.Now(), map[string]bool{}
	for i, p := range w.processes {
		switch {
		case !p.Ended.IsZero():
		case alive(p.PID):
			versions[p.Version] = true
			w.processes[i].LastSeen = now
		default:
			w.processes[i].Ended = time.Now()
		}
	}
	if len(versions) > len(w.peak) {
		w.peak = slices.Sorted(maps.Keys(versions))
	}
}

func (w *census) readAnnouncements() {
	entries, _ := os.ReadDir(w.dir) // missing until a task starts
	for _, entry := range entries {
		if w.read[entry.Name()] {
			continue
		}
		p, complete := readAnnouncement(filepath.Join(w.dir, entry.Name()))
		w.read[entry.Name()] = complete
		if complete && w.covers(p) {
			w.processes = append(w.processes, p)
		}
	}
	slices.SortStableFunc(w.processes, func(a, b Process) int { return a.Started.Compare(b.Started) })
}

func (w *census) covers(p Process) bool {
	return w.job == "" || p.Job == w.job || strings.HasPrefix(p.Job, w.job+"/")
}

func readAnnouncement(path string) (p Process, complete bool) {
	text, _ := os.ReadFile(path)
	lines := strings.Split(string(text), "\n")
	info, err := os.Stat(path)
	if err != nil || len(lines) != 8 {
		return p, false
	}
	p = Process{Version: lines[1], Job: lines[2], Group: lines[3], AllocID: lines[4], Node: lines[5], Task: lines[6], Started: info.ModTime()}
	p.LastSeen = p.Started
	p.PID, err = strconv.Atoi(lines[0])
	return p, err == nil
}

// alive is false for a zombie, which stays for good in a container whose first process reaps none.
func alive(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

// Kill makes the task crash.
func (p Process) Kill() error { return syscall.Kill(p.PID, syscall.SIGKILL) }

func count(processes []Process) Counts {
	counts := Counts{}
	for _, p := range processes {
		counts[p.Version]++
	}
	return counts
}
