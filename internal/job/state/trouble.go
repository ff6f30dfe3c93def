package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// Trouble is why an allocation is not well.
type Trouble struct {
	// Task is the one to blame; it is empty if no task got to run.
	Task    string
	Summary string
	// Events are the task's last ones, oldest first.
	Events []string
}

// Troubled returns the allocations of the live spec that have failed and are not
// replaced, are unhealthy, or wait for a restart or a template, oldest first.
func (s *State) Troubled() []Alloc {
	return slices.DeleteFunc(s.TroubledIn(s.Version()), func(a Alloc) bool {
		return a.NextAllocation != "" || (!a.Wanted() && a.JobVersion != s.Version())
	})
}

// TroubledIn is Troubled for the spec of any version, with the replaced ones.
func (s *State) TroubledIn(version uint64) (allocs []Alloc) {
	for _, a := range s.Allocs {
		healthy, judged := a.Judged()
		ours := s.SpecOfAlloc(a) == s.SpecOf(version)
		if s.Kind().Finishes() {
			ours = a.JobVersion == version
		}
		restarting := a.ClientStatus == api.AllocClientStatusPending && (a.Restarts() > 0 || a.awaitsTemplate())
		if ours && (a.ClientStatus == api.AllocClientStatusFailed || (judged && !healthy) || restarting) {
			allocs = append(allocs, a)
		}
	}
	return allocs
}

func (a Alloc) awaitsTemplate() bool {
	for _, t := range a.TaskStates {
		if awaitsTemplate(t) {
			return true
		}
	}
	return false
}

func awaitsTemplate(t *api.TaskState) bool {
	return t.State == "pending" && len(t.Events) > 0 && t.Events[len(t.Events)-1].Type == "Template"
}

// Trouble reads the allocation's task events.
func (a Alloc) Trouble() Trouble {
	name := a.culprit()
	if name == "" {
		return Trouble{Summary: fmt.Sprintf("allocation %s on %s is %s: %s", a.Short(), a.NodeName, a.ClientStatus, a.ClientDescription)}
	}
	const shown = 6
	events := a.TaskStates[name].Events
	t := Trouble{Task: name, Summary: fmt.Sprintf("task %s on %s %s", name, a.NodeName, cause(events))}
	for _, e := range events[max(0, len(events)-shown):] {
		t.Events = append(t.Events, strings.TrimSuffix(e.Type+": "+oneLine(e.DisplayMessage), ": "))
	}
	return t
}

// culprit prefers a task that failed over one that was killed for its sibling.
func (a Alloc) culprit() string {
	blame := func(name string) int {
		t := a.TaskStates[name]
		switch {
		case t.Failed && !hasEvent(t, api.TaskSiblingFailed):
			return 3
		case t.Restarts > 0 || awaitsTemplate(t):
			return 2
		case hasEvent(t, allocUnhealthy):
			return 1
		}
		return 0
	}
	names := slices.Sorted(maps.Keys(a.TaskStates))
	if len(names) == 0 {
		return ""
	}
	return slices.MaxFunc(names, func(x, y string) int { return cmp.Compare(blame(x), blame(y)) })
}

const allocUnhealthy = "Alloc Unhealthy"

func hasEvent(t *api.TaskState, kind string) bool {
	return slices.ContainsFunc(t.Events, func(e *api.TaskEvent) bool { return e.Type == kind })
}

// cause finds the last event that is a reason rather than a consequence.
func cause(events []*api.TaskEvent) string {
	found, killed := "is not healthy", false
	for _, e := range events {
		switch e.Type {
		case api.TaskKilling:
			killed = true
		case api.TaskStarted:
			killed = false
		case api.TaskTerminated:
			if !killed {
				found = Exit(e)
			}
		case api.TaskDriverFailure, api.TaskSetupFailure, api.TaskFailedValidation, api.TaskArtifactDownloadFailed, "Task hook failed":
			found = "could not start: " + oneLine(e.DisplayMessage)
		case "Template":
			found = "waits for a template: " + oneLine(e.DisplayMessage)
		case allocUnhealthy:
			if found == "is not healthy" {
				found += ": " + oneLine(e.DisplayMessage)
			}
		}
	}
	return found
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

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
