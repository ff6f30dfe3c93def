package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/text/words"
)

// Trouble is why an allocation is not well.
type Trouble struct {
	// Task is the one to blame; it is empty if no task is.
	Task    string
	Summary string
	// Events are the task's last ones, oldest first.
	Events []string
}

// Trouble reads the allocation's checks and task events.
func (a Alloc) Trouble() Trouble {
	switch {
	case a.Up() && a.CheckTrouble() != "":
		return Trouble{Summary: a.CheckTrouble()}
	case a.timedOut():
		return Trouble{Summary: fmt.Sprintf("allocation %s on %s was killed after its max_run_duration", a.Short(), a.NodeName)}
	case a.JobType == api.JobTypeSysbatch && a.Interrupted():
		return Trouble{Summary: fmt.Sprintf("allocation %s on %s was stopped before it had finished", a.Short(), a.NodeName)}
	case len(a.TaskStates) == 0:
		why := cmp.Or(a.ClientDescription, "its client has reported no task")
		return Trouble{Summary: fmt.Sprintf("allocation %s on %s is %s: %s", a.Short(), a.NodeName, a.ClientStatus, why)}
	}
	const shown = 6
	t := slices.MaxFunc(a.tasks(), func(x, y task) int { return cmp.Compare(x.blame(), y.blame()) })
	trouble := Trouble{Task: t.name, Summary: fmt.Sprintf("task %s on %s %s", t.name, a.NodeName, t.cause())}
	if t.part == prestart && a.Active() && t.down() {
		trouble.Summary += a.heldBack()
	}
	for _, e := range t.Events[max(0, len(t.Events)-shown):] {
		trouble.Events = append(trouble.Events, strings.TrimSuffix(e.Type+": "+Message(e), ": "))
	}
	return trouble
}

// heldBack names the main tasks that wait for a prestart task.
func (a Alloc) heldBack() string {
	var names []string
	for _, t := range a.tasks() {
		if t.part == main {
			names = append(names, t.name)
		}
	}
	return ", so " + words.List(names) + " cannot start"
}

// blame ranks a task that is the cause over one that waits for it, or was killed for it.
func (t task) blame() int {
	switch {
	case t.Failed && !t.has(api.TaskSiblingFailed):
		return 7
	case t.down() && (t.crashed() || t.awaitsTemplate()):
		return 6
	case t.unfinished():
		return 5
	case t.crashed():
		return 4
	case t.down() && t.pending():
		return 3
	case t.has(EventUnhealthy):
		return 2
	case t.part == main:
		return 1
	}
	return 0
}

// unfinished reports a prestart task that has yet to succeed, or was stopped before it did.
func (t task) unfinished() bool { return t.part == prestart && (t.down() || t.has(api.TaskKilling)) }

// cause finds the last event that is a reason rather than a consequence.
func (t task) cause() string {
	found, ends := "", t.ends()
	for _, e := range t.Events {
		switch {
		case FailsStart(e):
			found = "could not start: " + Message(e)
		case e.Type == api.TaskRestartSignal && byCheck(e):
			return "was restarted by check_restart: " + Message(e)
		case slices.Contains(ends, end{e, true}):
			found = Exit(e)
		case e.Type == eventTemplate:
			found = "waits for a template: " + Message(e)
		case e.Type == api.TaskStarted && strings.HasPrefix(found, "waits"):
			found = ""
		case e.Type == EventUnhealthy && found == "" && !t.unfinished():
			found = "is not healthy: " + Message(e)
		}
	}
	return cmp.Or(found, t.condition())
}

// condition describes a task whose events show no fault.
func (t task) condition() string {
	switch last := t.last(); {
	case t.unfinished() && !t.pending():
		return "has not finished"
	case t.pending() && last.Type == api.TaskDownloadingArtifacts:
		return "is still downloading its artifacts"
	case t.pending() && last.Type == api.TaskDriverMessage:
		return "has not started: " + Message(&last)
	case t.pending():
		return "has not started"
	}
	return "is not healthy"
}

// Exit says how a task ended.
func Exit(e *api.TaskEvent) string {
	switch {
	case e.Details["oom_killed"] == "true":
		return fmt.Sprintf("ran out of memory (exit code %d)", e.ExitCode)
	case e.Signal != 0:
		return fmt.Sprintf("was killed by signal %d (exit code %d)", e.Signal, e.ExitCode)
	}
	return fmt.Sprintf("exited with code %d", e.ExitCode)
}

// Message returns an event's text on one line.
func Message(e *api.TaskEvent) string { return strings.Join(strings.Fields(e.DisplayMessage), " ") }
