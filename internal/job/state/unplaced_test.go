package state

import (
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

func TestAPeriodicJobFailsWhileItsRunFindsNoNode(t *testing.T) {
	launched := time.Unix(1_800_000_000, 0)
	for name, tc := range map[string]struct {
		status  string
		waited  time.Duration
		failing bool
	}{
		"just launched": {"pending", time.Second, false},
		"still waiting": {"pending", time.Hour, true},
		"a long run":    {"running", time.Hour, false},
	} {
		s := &State{Key: job.Key{ID: "backup"}, Job: &api.Job{Periodic: &api.PeriodicConfig{}}, Now: launched.Add(tc.waited)}
		s.FindRuns([]*api.JobListStub{{ID: "backup/periodic-1800000000", ParentID: "backup", Status: tc.status, CreateIndex: 1}})
		if got := s.Diagnose(""); (got.Health == Failing) != tc.failing {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
