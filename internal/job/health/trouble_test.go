package health

import (
	"testing"

	"github.com/hashicorp/nomad/api"
)

func TestTroubleNamesTheCauseAndNotItsConsequences(t *testing.T) {
	started, killing := &api.TaskEvent{Type: api.TaskStarted}, &api.TaskEvent{Type: api.TaskKilling}
	exited := func(code int) *api.TaskEvent { return &api.TaskEvent{Type: api.TaskTerminated, ExitCode: code} }
	failed := func(events ...*api.TaskEvent) *api.TaskState { return &api.TaskState{Failed: true, Events: events} }
	for want, tasks := range map[string]map[string]*api.TaskState{
		"task web on n1 exited with code 3": {
			"agent": failed(started, &api.TaskEvent{Type: api.TaskSiblingFailed}, killing, exited(0)),
			"web":   failed(started, exited(3), &api.TaskEvent{Type: EventUnhealthy, DisplayMessage: "Unhealthy because of failed task"}),
		},
		"allocation a1 on n1 is pending: its client has reported no task": nil,
		"task web on n1 ran out of memory (exit code 137)": {
			"web": failed(started, &api.TaskEvent{Type: api.TaskTerminated, ExitCode: 137, Details: map[string]string{"oom_killed": "true"}}),
		},
		"task web on n1 could not start: Failed to pull nginx:nope": {
			"web": failed(&api.TaskEvent{Type: api.TaskDriverFailure, DisplayMessage: "Failed to pull\nnginx:nope"}),
		},
		"task web on n1 is not healthy: checks are failing": {
			"web": {Events: []*api.TaskEvent{started, {Type: EventUnhealthy, DisplayMessage: "checks are failing"}, killing, exited(130)}},
		},
	} {
		a := Alloc{AllocationListStub: &api.AllocationListStub{ID: "a1", NodeName: "n1", ClientStatus: api.AllocClientStatusPending, TaskStates: tasks}}
		if got := a.Trouble().Summary; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnAllocationThatIsStoppedAsItStartsIsNoTrouble(t *testing.T) {
	started, killing, killed := event(api.TaskStarted), event(api.TaskKilling), event(api.TaskKilled)
	for name, tc := range map[string]struct {
		events   []*api.TaskEvent
		troubled bool
	}{
		"before the start":           {[]*api.TaskEvent{killing}, false},
		"during the start":           {[]*api.TaskEvent{killing, started, exit(-1), killed}, false},
		"after the start":            {[]*api.TaskEvent{started, killing, exit(130), killed}, false},
		"after a crash":              {[]*api.TaskEvent{started, exit(1), restartIn(0), started, killing, exit(130), killed}, true},
		"after its healthy_deadline": {[]*api.TaskEvent{started, event(EventUnhealthy), killing, exit(130), killed}, true},
	} {
		a := allocation(api.AllocClientStatusComplete, tasks{"app": in("dead", tc.events...)})
		a.DesiredStatus, a.DeploymentStatus = api.AllocDesiredStatusStop, &api.AllocDeploymentStatus{Healthy: new(false)}
		if got := a.Troubled(); got != tc.troubled {
			t.Errorf("stopped %s: Troubled is %v", name, got)
		}
	}
}
