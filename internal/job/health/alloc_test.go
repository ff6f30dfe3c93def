package health

import (
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

var shop = &api.TaskGroup{Tasks: []*api.Task{
	{Name: "app"},
	{Name: "init", Lifecycle: &api.TaskLifecycle{Hook: "prestart"}},
	{Name: "logs", Lifecycle: &api.TaskLifecycle{Hook: "poststart", Sidecar: true}},
	{Name: "announce", Lifecycle: &api.TaskLifecycle{Hook: "poststart"}},
	{Name: "cleanup", Lifecycle: &api.TaskLifecycle{Hook: "poststop"}},
}}

type tasks = map[string]*api.TaskState

func event(kind string) *api.TaskEvent { return &api.TaskEvent{Type: kind, Time: now.UnixNano()} }

func exit(code int) *api.TaskEvent {
	return &api.TaskEvent{Type: api.TaskTerminated, ExitCode: code, Time: now.UnixNano()}
}

func restartIn(d time.Duration) *api.TaskEvent {
	return &api.TaskEvent{Type: api.TaskRestarting, StartDelay: int64(d), Time: now.UnixNano()}
}

func in(state string, events ...*api.TaskEvent) *api.TaskState {
	t := &api.TaskState{State: state, Events: events, LastRestart: now}
	for _, e := range events {
		if e.Type == api.TaskRestarting {
			t.Restarts++
		}
	}
	return t
}

// allocation returns a sound one of shop that has run for an hour, with some tasks changed.
func allocation(status string, changed tasks) Alloc {
	all := tasks{"app": in("running"), "init": in("dead"), "logs": in("running"), "announce": in("dead"), "cleanup": in("pending")}
	for name, t := range changed {
		all[name] = t
	}
	return Alloc{Group: shop, Rule: RuleOf(shop), Now: now, Age: time.Hour, UpFor: time.Hour, AllocationListStub: &api.AllocationListStub{
		NodeName: "n1", JobType: "service", DesiredStatus: "run", ClientStatus: status, TaskStates: all, ModifyTime: now.Add(-time.Hour).UnixNano(),
	}}
}

func TestAnAllocationIsJudgedByItsTasks(t *testing.T) {
	failed := &api.TaskState{State: "dead", Failed: true, Events: []*api.TaskEvent{exit(1)}}
	for name, tc := range map[string]struct {
		status    string
		changed   tasks
		alive, up bool
		trouble   string
	}{
		"finished hooks and a pending poststop task": {"running", nil, true, true, ""},
		"a poststart task that still runs":           {"running", tasks{"announce": in("running")}, true, true, ""},
		"a restart that someone asked for": {
			"running", tasks{"app": in("pending", event(api.TaskRestartSignal), exit(143), restartIn(0))}, true, false, "",
		},
		"a prestart task that never ends": {
			"running", tasks{"init": in("running"), "app": in("pending"), "logs": in("pending")}, true, false, "task init on n1 has not finished, so app cannot start",
		},
		"the main task in its restart delay": {"running", tasks{"app": in("pending", exit(1), restartIn(time.Hour))}, true, false, "task app on n1 exited with code 1"},
		"a service that ends with code 0":    {"running", tasks{"app": in("pending", exit(0), restartIn(time.Hour))}, true, false, "task app on n1 exited with code 0"},
		"a sidecar that crashed":             {"running", tasks{"logs": in("pending", exit(2), restartIn(time.Hour))}, true, false, "task logs on n1 exited with code 2"},
		"a proxy that the server added":      {"running", tasks{"connect-proxy-shop": in("pending")}, true, false, "task connect-proxy-shop on n1 has not started"},
		"a template that waits": {
			"running", tasks{"app": in("pending", &api.TaskEvent{Type: eventTemplate, DisplayMessage: "Missing: x"})}, true, false, "task app on n1 waits for a template: Missing: x",
		},
		"an artifact that never comes": {
			"running", tasks{"app": in("pending", event(api.TaskDownloadingArtifacts))}, true, false, "task app on n1 is still downloading its artifacts",
		},
		"a prestart task that was stopped": {
			"failed", tasks{"init": in("dead", event(api.TaskKilling), exit(143)), "app": in("dead", event(EventUnhealthy)), "logs": in("dead")}, false, false, "task init on n1 has not finished",
		},
		"failed while a sidecar shuts down":   {"failed", tasks{"app": failed}, true, false, "task app on n1 exited with code 1"},
		"failed while the poststop task runs": {"failed", tasks{"app": failed, "logs": in("dead"), "cleanup": in("running")}, true, false, "task app on n1 exited with code 1"},
		"a poststop task that never started":  {"failed", tasks{"app": failed, "logs": in("dead")}, false, false, "task app on n1 exited with code 1"},
		"lost with its node":                  {"lost", nil, true, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			a, trouble := allocation(tc.status, tc.changed), ""
			if a.Troubled() {
				trouble = a.Trouble().Summary
			}
			if a.Alive() != tc.alive || a.Up() != tc.up || a.Healthy() != tc.up || trouble != tc.trouble {
				t.Errorf("alive %t, up %t, healthy %t, trouble %q; want %+v", a.Alive(), a.Up(), a.Healthy(), trouble, tc)
			}
		})
	}
}

func TestHealthyNeedsTimeAndChecks(t *testing.T) {
	for name, tc := range map[string]struct {
		upFor  time.Duration
		checks Checks
		want   bool
	}{
		"passing":        {time.Minute, Checks{Asked: true}, true},
		"too young":      {time.Second, Checks{Asked: true}, false},
		"not asked":      {time.Minute, Checks{}, false},
		"with no result": {time.Minute, Checks{Asked: true, Pending: []string{"ready"}}, false},
		"failing":        {time.Minute, Checks{Asked: true, Failing: []Check{{Name: "ready"}}}, false},
	} {
		a := allocation("running", nil)
		a.UpFor, a.Checks, a.Rule.ByChecks = tc.upFor, tc.checks, true
		if a.Healthy() != tc.want {
			t.Errorf("%s: healthy is %t", name, a.Healthy())
		}
	}
}

func TestAPoststartTaskHasToSucceedOnceItHasCrashed(t *testing.T) {
	for name, tc := range map[string]struct {
		announce *api.TaskState
		healthy  bool
	}{
		"in its restart delay": {in("pending", exit(1), restartIn(time.Minute)), false},
		"on its second try":    {in("running", exit(1), restartIn(time.Second), event(api.TaskStarted)), false},
		"succeeded then":       {in("dead", exit(1), restartIn(time.Second), event(api.TaskStarted), exit(0)), true},
	} {
		if a := allocation("running", tasks{"announce": tc.announce}); !a.Up() || a.Healthy() != tc.healthy || a.Troubled() == tc.healthy {
			t.Errorf("%s: up %t, healthy %t, troubled %t", name, a.Up(), a.Healthy(), a.Troubled())
		}
	}
}

func TestCrashesAreTheEndsThatNobodyAskedFor(t *testing.T) {
	started, pulled, again := event(api.TaskStarted), event(api.TaskDriverMessage), restartIn(time.Second)
	byCheck := &api.TaskEvent{Type: api.TaskRestartSignal, RestartReason: `healthcheck: check "ready" unhealthy`}
	pulling := in("running", pulled, started, exit(1), again, pulled, started, exit(1), again, pulled, started)
	pulling.Restarts = 40
	for name, tc := range map[string]struct {
		app  *api.TaskState
		want int
	}{
		"a stop":                    {in("dead", started, event(api.TaskKilling), exit(143)), 0},
		"a restart on request":      {in("running", started, event(api.TaskRestartSignal), exit(143), restartIn(0), started), 0},
		"its request is cut off":    {in("running", exit(143), restartIn(0), started), 0},
		"a restart by a check":      {in("running", started, byCheck, exit(143), again, started), 1},
		"two exits":                 {in("running", started, exit(1), again, started, exit(0), again, started), 2},
		"a failure to start":        {in("pending", event(api.TaskDriverFailure), again), 1},
		"a series that pulls again": {pulling, 3},
	} {
		if got := len(allocation("running", tasks{"app": tc.app}).Crashes()); got != tc.want {
			t.Errorf("%s: %d crashes, want %d", name, got, tc.want)
		}
	}
}

func TestABatchAllocationSucceedsWithItsWork(t *testing.T) {
	killed := in("dead", event(api.TaskKilling), exit(143))
	for name, tc := range map[string]struct {
		changed     tasks
		description string
		want        bool
	}{
		"its sidecar was stopped": {tasks{"logs": killed}, "", true},
		"it was stopped":          {tasks{"app": killed}, "", false},
		"it ran out of time":      {nil, "allocation exceeded max_run_duration", false},
	} {
		a := allocation("complete", tc.changed)
		a.JobType, a.DesiredStatus, a.ClientDescription = "batch", "stop", tc.description
		if a.Succeeded() != tc.want {
			t.Errorf("%s: succeeded is %t", name, a.Succeeded())
		}
	}
}
