package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

const (
	// A task keeps crashing if it did so crashLimit times within health.CrashWindow.
	crashLimit = 3
	// longestStart is the most time that a task gets to pass its checks after a restart.
	longestStart = time.Minute
)

// Failing says what is wrong with a job that lacks no allocation, or returns "".
func (s *State) Failing() string {
	if s.Kind() == Periodic {
		return s.failedRun()
	}
	for _, a := range s.With(Ready) {
		if cause := s.keepsCrashing(a); cause != "" {
			return cause
		}
	}
	cause, _ := s.failingCheck()
	return cause
}

// WithCheckOutput adds to a cause the output of the check that it names, if it names one.
// The output is whole, so that secrets in it can be told and masked.
func (s *State) WithCheckOutput(cause string) string {
	if named, output := s.failingCheck(); named == cause && output != "" {
		return cause + ": " + output
	}
	return cause
}

func (s *State) failedRun() string {
	if run := s.UnplacedRun(); run != nil {
		return strings.TrimSuffix("its run of "+run.Launched().Format(time.DateTime)+" UTC has not been placed: "+run.Cause, ": ")
	}
	last := s.LastRun()
	if last == nil || last.Health != Failed {
		return ""
	}
	return strings.TrimSuffix("its last run failed: "+last.Cause, ": ")
}

func (s *State) keepsCrashing(a health.Alloc) string {
	often := fmt.Sprintf("%d times or more in %s", crashLimit, words.Duration(health.CrashWindow))
	since := a.Now.Add(-health.CrashWindow)
	counts, worst := map[string]int{}, ""
	for _, crash := range a.RecentCrashes() {
		counts[crash.Task]++
		if counts[crash.Task] > counts[worst] {
			worst = crash.Task
		}
	}
	switch {
	case counts[worst] >= crashLimit:
		return fmt.Sprintf("task %s on %s has crashed %s%s", worst, a.NodeName, often, lastCrash(a, worst))
	case counts[worst]+s.reschedules(a, since) >= crashLimit:
		return fmt.Sprintf("allocation %s has crashed %s, and was rescheduled to %s", a.Name, often, a.NodeName)
	}
	return ""
}

// lastCrash says how a task last ended, if that is the allocation's trouble.
func lastCrash(a health.Alloc, task string) string {
	a.Checks = health.Checks{}
	if how, ok := strings.CutPrefix(a.Trouble().Summary, fmt.Sprintf("task %s on %s ", task, a.NodeName)); ok {
		return "; the last time it " + how
	}
	return ""
}

// reschedules counts the allocations of the live version that failed in this one's place.
func (s *State) reschedules(a health.Alloc, since time.Time) (n int) {
	after := max(since.UnixNano(), ptr.Value(s.Job.SubmitTime))
	for _, e := range ptr.Value(a.RescheduleTracker).Events {
		if e.RescheduleTime > after {
			n++
		}
	}
	return n
}

// ChecksCount reports whether an allocation has had the time to pass its checks.
func (s *State) ChecksCount(a health.Alloc) bool {
	return s.Role(a) == Ready && a.UpFor >= min(a.Rule.MinHealthy, longestStart)
}

// failingCheck names the first check that fails, or returns "".
func (s *State) failingCheck() (cause, output string) {
	ready := s.With(Ready)
	at := slices.IndexFunc(ready, func(a health.Alloc) bool { return len(a.Checks.Failing) > 0 })
	if at < 0 {
		return "", ""
	}
	first, check := ready[at], ready[at].Checks.Failing[0]
	cause, others := first.CheckTrouble(), 0
	for _, a := range ready[at+1:] {
		if slices.ContainsFunc(a.Checks.Failing, func(c health.Check) bool { return c.Name == check.Name && c.Service == check.Service }) {
			others++
		}
	}
	if others > 0 {
		cause += " and in " + words.Count(others, "more allocation", "more allocations")
	}
	if check.StatusCode != 0 {
		cause += fmt.Sprintf(": HTTP %d", check.StatusCode)
	}
	return cause, strings.TrimSpace(check.Output)
}

// UnseenChecks says why some checks that were asked for could not be seen, or returns "".
func (s *State) UnseenChecks() string {
	for _, a := range s.Allocs {
		if a.Checks.Unseen != "" {
			return a.Checks.Unseen
		}
	}
	return ""
}
