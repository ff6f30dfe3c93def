package cluster

import (
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/consul"
	"github.com/jobctl/jobctl/internal/job/health"
)

func TestConsulsAnswerIsNeverTakenForMoreThanItSays(t *testing.T) {
	const critical, young, old = "critical", time.Second, time.Hour
	for name, tc := range map[string]struct {
		status           consul.Status
		output, onUpdate string
		upFor            time.Duration
		want             string
	}{
		"passing":            {status: consul.Passing, upFor: young, want: "passing"},
		"not registered yet": {upFor: young, want: "pending"},
		"never listed":       {upFor: old, want: "unseen"},
		"not run yet":        {status: critical, upFor: young, want: "pending"},
		"a silent script":    {status: critical, upFor: old, want: "failing"},
		"refused":            {status: critical, output: "connection refused", upFor: young, want: "failing"},
		"ignored":            {status: critical, output: "connection refused", onUpdate: "ignore", upFor: old, want: "passing"},
		"a warning":          {status: consul.Warning, upFor: old, want: "pending"},
		"an ignored warning": {status: consul.Warning, onUpdate: "ignore_warnings", upFor: old, want: "passing"},
	} {
		service := &api.Service{Name: "web", OnUpdate: tc.onUpdate, Checks: []api.ServiceCheck{{}}}
		// A finished hook's check is not missed.
		hook := &api.Task{Lifecycle: &api.TaskLifecycle{Hook: api.TaskLifecycleHookPrestart}, Services: []*api.Service{service}}
		a := health.Alloc{
			AllocationListStub: &api.AllocationListStub{ID: "a1"}, UpFor: tc.upFor,
			Group: &api.TaskGroup{Services: []*api.Service{service}, Tasks: []*api.Task{hook}},
		}
		var answer consulAnswer
		if tc.status != "" {
			answer.ByAlloc = map[string][]consul.Check{"a1": {{Name: `service: "web" check`, Status: tc.status, Output: tc.output}}}
		}
		got := "passing"
		switch checks := judgeConsul(a, answer); {
		case len(checks.Failing) > 0:
			got = "failing"
		case len(checks.Pending) > 0:
			got = "pending"
		case checks.Unseen != "":
			got = "unseen"
		}
		if got != tc.want {
			t.Errorf("%s: %s, want %s", name, got, tc.want)
		}
	}
}
