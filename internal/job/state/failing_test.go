package state

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
)

var testNoon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func minutesAgo(n int) int64 { return testNoon.Add(-time.Duration(n) * time.Minute).UnixNano() }

func stateOf(j *api.Job, allocs ...*api.AllocationListStub) *State {
	j.CreateIndex, j.SubmitTime = new(uint64(10)), new(minutesAgo(8*60))
	j.AddTaskGroup(api.NewTaskGroup("main", 1).AddTask(api.NewTask("app", "raw_exec")))
	s := &State{Key: job.Key{ID: *j.ID}, Job: j, Versions: VersionsOf([]*api.Job{j}), Allocs: AllocsOf(allocs)}
	new(Stopwatch).Time(s, testNoon)
	return s
}

func TestCrashesCountForTenMinutes(t *testing.T) {
	for name, tc := range map[string]struct {
		crashes, restarts, reschedules []int // minutes ago
		want                           string
	}{
		"two crashes":            {crashes: []int{2, 1}},
		"three":                  {crashes: []int{9, 2, 1}, want: "task app on n1 has crashed 3 times or more in 10m; the last time it exited with code 1"},
		"one has aged":           {crashes: []int{11, 2, 1}},
		"restarts on request":    {restarts: []int{3, 2, 1}},
		"across reschedules":     {crashes: []int{1}, reschedules: []int{5, 3}, want: "allocation web.main[0] has crashed 3 times or more in 10m, and was rescheduled to n1"},
		"reschedules, long past": {reschedules: []int{40, 30, 3}},
	} {
		task := &api.TaskState{State: "running", Events: []*api.TaskEvent{{Type: api.TaskStarted}}}
		for _, ago := range tc.crashes {
			task.Events = append(task.Events, &api.TaskEvent{Type: api.TaskTerminated, ExitCode: 1, Time: minutesAgo(ago)}, &api.TaskEvent{Type: api.TaskStarted})
		}
		for _, ago := range tc.restarts {
			task.Events = append(task.Events, &api.TaskEvent{Type: api.TaskRestartSignal},
				&api.TaskEvent{Type: api.TaskTerminated, ExitCode: 130, Time: minutesAgo(ago)}, &api.TaskEvent{Type: api.TaskStarted})
		}
		tracker := &api.RescheduleTracker{}
		for _, ago := range tc.reschedules {
			tracker.Events = append(tracker.Events, &api.RescheduleEvent{RescheduleTime: minutesAgo(ago)})
		}
		s := stateOf(api.NewServiceJob("web", "web", "", 50), &api.AllocationListStub{
			Name: "web.main[0]", TaskGroup: "main", NodeName: "n1", CreateIndex: 11, RescheduleTracker: tracker,
			DesiredStatus: api.AllocDesiredStatusRun, ClientStatus: api.AllocClientStatusRunning, TaskStates: map[string]*api.TaskState{"app": task},
		})
		if got := s.Failing(); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func periodicState(crons ...string) *State {
	return stateOf(api.NewBatchJob("backup", "backup", "", 50).AddPeriodicConfig(&api.PeriodicConfig{Specs: crons, SpecType: new(api.PeriodicSpecCron)}))
}

// listRuns lists a parent and one run for each word, launched at the seconds 1, 2 and so on.
func listRuns(s *State, runs string) {
	children := &api.JobChildrenSummary{}
	listed := []*api.JobListStub{{ID: "backup", JobSummary: &api.JobSummary{Children: children}}, {ID: "backup-other"}}
	summaries := map[string]api.TaskGroupSummary{"ok": {Complete: 1}, "failed": {Failed: 1}, "lost": {Lost: 1}, "rescheduled": {Failed: 2, Complete: 1}}
	for i, word := range strings.Fields(runs) {
		stub := &api.JobListStub{
			ID: fmt.Sprint("backup/periodic-", i+1), ParentID: "backup", Status: "running", CreateIndex: uint64(20 + i), Stop: word == "stopped",
			JobSummary: &api.JobSummary{Summary: map[string]api.TaskGroupSummary{"main": summaries[word]}},
		}
		if word != "running" {
			stub.Status = "dead"
			children.Dead++
		}
		if word != "collected" {
			listed = append(listed, stub)
		}
	}
	s.FindRuns(listed)
}

func TestTheLastRunWithAResultDecides(t *testing.T) {
	const failed = "its last run failed"
	noted := record.Runs{Ended: 2, Last: 2, Success: 1, Cause: "no space"}
	for _, tc := range []struct {
		runs    string
		note    record.Runs
		want    string
		success int64
	}{
		{runs: ""},
		{runs: "failed ok", success: 2},
		{runs: "ok failed", want: failed, success: 1},
		{runs: "ok lost running", want: failed, success: 1},
		{runs: "failed stopped", want: failed},
		{runs: "failed rescheduled", success: 2},
		{runs: "collected collected"},
		{runs: "collected collected", note: noted, want: failed + ": no space", success: 1},
		{runs: "collected collected stopped", note: noted, want: failed + ": no space", success: 1},
		{runs: "collected collected collected", note: noted, success: 1},
		{runs: "collected collected ok", note: noted, success: 3},
	} {
		s := periodicState("@daily")
		s.Record.Notes.Runs = tc.note
		listRuns(s, tc.runs)
		if got, success := s.Failing(), max(0, s.LastSuccess().Unix()); got != tc.want || success != tc.success {
			t.Errorf("%q with the note %v: got %q and a success at %d, want %q and %d", tc.runs, tc.note, got, success, tc.want, tc.success)
		}
	}
}

func TestARunThatMaxRunDurationKilledHasFailed(t *testing.T) {
	parent := periodicState("@daily")
	parent.Job.TaskGroups[0].MaxRunDuration = new(time.Hour)
	if listRuns(parent, "ok"); !parent.Runs[0].Doubtful {
		t.Error("the list is believed, though it calls such a run complete")
	}
	run := stateOf(api.NewBatchJob("backup/periodic-1", "", "", 50), &api.AllocationListStub{
		TaskGroup: "main", CreateIndex: 11, DesiredStatus: api.AllocDesiredStatusRun,
		ClientStatus: api.AllocClientStatusComplete, ClientDescription: "allocation exceeded max_run_duration",
	})
	run.Job.Status = new("dead")
	if result, cause, known := run.RunResult(); !known || result != Failed || !strings.Contains(cause, "max_run_duration") {
		t.Errorf("the run is %s (%q), known: %t", result, cause, known)
	}
}

func TestNextLaunchFollowsEveryExpressionAndTheTimeZone(t *testing.T) {
	s := periodicState("0 20 * * *", "0 14 * * *", "0 0 1 1 * 2020")
	s.Job.Periodic.TimeZone = new("Europe/Berlin")
	if got, want := s.NextLaunch(testNoon), testNoon.Add(time.Hour); !got.Equal(want) {
		t.Errorf("the next launch is at %s, want %s", got, want)
	}
	s.Job.Periodic.Enabled = new(false)
	if got := s.NextLaunch(testNoon); !got.IsZero() {
		t.Errorf("a schedule that is off launches at %s", got)
	}
}
