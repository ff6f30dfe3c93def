package health

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
)

// A Crash is a task's end, or failure to start, that nobody asked for.
type Crash struct {
	Task string
	// At is by the node's clock.
	At time.Time
}

// Crashes returns those that the task events show. Nomad keeps ten events of each task.
func (a Alloc) Crashes() (crashes []Crash) {
	for _, t := range a.tasks() {
		for _, at := range t.crashes() {
			crashes = append(crashes, Crash{t.name, at})
		}
	}
	return crashes
}

// CrashWindow is how long a crash counts against a task.
const CrashWindow = 10 * time.Minute

// RecentCrashes returns the crashes within CrashWindow.
func (a Alloc) RecentCrashes() []Crash {
	return slices.DeleteFunc(a.Crashes(), func(c Crash) bool { return a.Now.Sub(c.At) >= CrashWindow })
}

// Restarts returns how often its tasks have been restarted, for any reason.
func (a Alloc) Restarts() (n uint64) {
	for _, t := range a.TaskStates {
		n += t.Restarts
	}
	return n
}

// RestartDelay returns how long a crashed task that it needs still has to wait for its restart, or 0.
func (a Alloc) RestartDelay() (delay time.Duration) {
	for _, t := range a.tasks() {
		if e := t.last(); a.Active() && t.down() && t.pending() && e.Type == api.TaskRestarting {
			delay = max(delay, time.Unix(0, e.Time+e.StartDelay).Sub(a.Now))
		}
	}
	return delay
}

// An end is a task event by which a run of the task ended.
type end struct {
	*api.TaskEvent
	crash bool
}

func (t task) ends() (ends []end) {
	asked := false
	for i, e := range t.Events {
		switch {
		case e.Type == api.TaskKilling:
			asked = true
		case e.Type == api.TaskRestartSignal:
			asked = !byCheck(e)
		case e.Type == api.TaskStarted:
			// A kill can overtake the start.
			asked = i > 0 && t.Events[i-1].Type == api.TaskKilling
		case e.Type == api.TaskTerminated:
			ends = append(ends, end{e, !asked && (t.endless || e.ExitCode != 0 || e.Signal != 0)})
		case FailsStart(e):
			ends = append(ends, end{e, true})
		}
	}
	// An end that begins the list may have lost the request for it.
	if len(ends) > 0 && ends[0].TaskEvent == t.Events[0] && len(t.Events) > 1 && t.Events[1].Type == api.TaskRestarting {
		ends[0].crash = ends[0].crash && t.Events[1].StartDelay > 0
	}
	return ends
}

// byCheck reports whether a restart is the work of check_restart.
func byCheck(e *api.TaskEvent) bool { return strings.HasPrefix(e.RestartReason, "healthcheck:") }

// FailsStart reports whether an event says that the task could not start.
func FailsStart(e *api.TaskEvent) bool {
	failures := []string{api.TaskDriverFailure, api.TaskSetupFailure, api.TaskFailedValidation, api.TaskArtifactDownloadFailed, eventHookFailed}
	return slices.Contains(failures, e.Type)
}

// crashed reports whether the task's last run ended in a crash.
func (t task) crashed() bool {
	ends := t.ends()
	return len(ends) > 0 && ends[len(ends)-1].crash
}

func (t task) crashes() (times []time.Time) {
	ends := t.ends()
	for _, e := range ends {
		if e.crash {
			times = append(times, time.Unix(0, e.Time))
		}
	}
	// Where each start also pulls an image, ten events hold only two crashes of an endless series.
	cutOff := len(ends) > 1 && t.Restarts > uint64(len(ends)) && ends[0].TaskEvent != t.Events[0]
	if cutOff && len(times) == len(ends) {
		times = slices.Insert(times, 0, time.Unix(0, t.Events[0].Time))
	}
	return times
}
