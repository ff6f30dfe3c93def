package health

import (
	"cmp"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// A part is what a task is to its group. Only the job says so, and not the allocation.
type part int

const (
	main     part = iota
	sidecar       // runs beside the main tasks, and is stopped when they end
	prestart      // has to succeed before they start
	hook          // poststart or poststop: no other task waits for it
	unknown       // of a group that Nomad no longer has
)

type task struct {
	*api.TaskState
	name string
	part part
	// endless says that it is meant to keep running, so that exit code 0 is a crash too.
	endless bool
}

// tasks returns the tasks that the node has reported on, by name.
func (a Alloc) tasks() []task {
	batch := a.JobType == api.JobTypeBatch || a.JobType == api.JobTypeSysbatch
	tasks := make([]task, 0, len(a.TaskStates))
	for name, state := range a.TaskStates {
		part := a.partOf(name)
		tasks = append(tasks, task{state, name, part, part == sidecar || (part == main && !batch)})
	}
	slices.SortFunc(tasks, func(x, y task) int { return cmp.Compare(x.name, y.name) })
	return tasks
}

func (a Alloc) partOf(name string) part {
	if a.Group == nil {
		return unknown
	}
	i := slices.IndexFunc(a.Group.Tasks, func(t *api.Task) bool { return t.Name == name })
	if i < 0 {
		return sidecar // the server adds Connect's proxies to the job
	}
	switch lifecycle := ptr.Value(a.Group.Tasks[i].Lifecycle); {
	case lifecycle.Hook == "":
		return main
	case lifecycle.Sidecar && lifecycle.Hook != api.TaskLifecycleHookPoststop:
		return sidecar
	case lifecycle.Hook == api.TaskLifecycleHookPrestart:
		return prestart
	}
	return hook
}

// works reports whether a batch allocation's result is this task's. Nomad kills the others
// when the leader, or else the main tasks, have ended.
func (a Alloc) works(t task) bool {
	tasks := ptr.Value(a.Group).Tasks
	if i := slices.IndexFunc(tasks, func(t *api.Task) bool { return t.Leader }); i >= 0 {
		return tasks[i].Name == t.name
	}
	return t.part != sidecar
}

func (t task) running() bool { return t.State == "running" }
func (t task) pending() bool { return t.State == "pending" }

func (t task) succeeded() bool { return t.State == "dead" && !t.Failed }

// exited reports an end that the task's state does not show yet. A node reports nothing more
// while it stops the other tasks, which may take their whole kill_timeout.
func (t task) exited() bool {
	last := t.last()
	return last.Type == api.TaskTerminated || last.Type == api.TaskNotRestarting
}

// down reports whether the task keeps its allocation from being up.
func (t task) down() bool {
	switch t.part {
	case main, sidecar:
		return (!t.running() || t.exited()) && (t.endless || !t.succeeded())
	case prestart:
		return !t.succeeded()
	case unknown:
		return t.pending() && t.Restarts > 0
	default:
		return false
	}
}

func (t task) has(event string) bool {
	return slices.ContainsFunc(t.Events, func(e *api.TaskEvent) bool { return e.Type == event })
}

// last returns the latest event that is about the task itself, or an empty one.
func (t task) last() api.TaskEvent {
	for _, e := range slices.Backward(t.Events) {
		if e.Type != EventUnhealthy {
			return *e
		}
	}
	return api.TaskEvent{}
}

func (t task) awaitsTemplate() bool { return t.pending() && t.last().Type == eventTemplate }

// The task events that package api has no name for.
const (
	EventUnhealthy  = "Alloc Unhealthy"
	eventTemplate   = "Template"
	eventHookFailed = "Task hook failed"
)
