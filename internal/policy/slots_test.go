package policy

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

func TestWhatNeedsASlot(t *testing.T) {
	service, stopped := &api.Job{}, &api.Job{Stop: new(true)}
	drift, retry := decide.Verdict{Sync: decide.Drift}, record.Record{Step: record.Step{Kind: record.Retry}}
	for name, c := range map[string]struct {
		command decide.Command
		live    *api.Job
		step    decide.Step
		want    bool
	}{
		"a new service":          {decide.Apply, nil, decide.Step{Do: decide.Submit, Job: service}, true},
		"undoing an edit":        {decide.Apply, service, decide.Step{Do: decide.Submit, Job: service, Verdict: drift}, true},
		"a replacement":          {decide.Replace, service, decide.Step{Do: decide.Submit, Job: service}, true},
		"a revert at the gate":   {decide.Apply, service, decide.Step{Do: decide.Revert}, true},
		"a person's rollback":    {decide.Rollback, service, decide.Step{Do: decide.Revert}, false},
		"starting a stopped job": {decide.Apply, stopped, decide.Step{Do: decide.Submit, Job: service, Verdict: drift}, false},
		"a heal":                 {decide.Apply, service, decide.Step{Do: decide.Submit, Job: service, Healing: true}, false},
		"a retry":                {decide.Force, service, decide.Step{Do: decide.Submit, Job: service, Record: retry}, false},
		"a batch job":            {decide.Apply, nil, decide.Step{Do: decide.Submit, Job: &api.Job{Type: new("batch")}}, false},
		"pruning":                {decide.Prune, service, decide.Step{Do: decide.Deregister}, false},
	} {
		if got := NeedsSlot(c.command, &state.State{Job: c.live}, c.step); got != c.want {
			t.Errorf("%s needs a slot: %t", name, got)
		}
	}
}
