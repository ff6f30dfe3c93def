package rollout_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

// A tripwire panics in the goroutine that asks Nomad about the job "odd".
type tripwire struct{}

func (tripwire) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/v1/job/odd" {
		panic("on purpose")
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestAPanicCostsOnlyTheJobThatMetIt(t *testing.T) {
	c := lab.New(t, lab.Options{})
	config := c.Config()
	config.HttpClient = &http.Client{Transport: tripwire{}}
	tripping, err := api.NewClient(config)
	lab.Must(t, err)
	files := fstest.MapFS{}
	for _, id := range []string{"odd", "sound"} {
		files[id+".nomad.hcl"] = &fstest.MapFile{Data: []byte(lab.Job{ID: id, Count: lab.Zero}.HCL())}
	}
	project, err := spec.Load(files, spec.Options{})
	lab.Must(t, err)
	source := diff.Source{Project: project, Name: "shop"}
	const fault = "a fault in jobctl: on purpose"

	plan, err := diff.NewPlanner(tripping).Plan(t.Context(), source, diff.Options{})
	lab.Must(t, err)
	if len(plan.Jobs) != 1 || len(plan.Errors) != 1 || !strings.Contains(plan.Errors[0].Message, fault) {
		t.Errorf("the plan has %d jobs, and the errors %v", len(plan.Jobs), plan.Errors)
	}

	plan, err = diff.NewPlanner(c.API).Plan(t.Context(), source, diff.Options{})
	lab.Must(t, err)
	results, err := rollout.New(tripping, rollout.Options{}).Apply(t.Context(), plan)
	lab.Must(t, err)
	if odd, sound := results[0], results[1]; odd.Outcome != rollout.Errored || !strings.Contains(odd.Reason, fault) || sound.Outcome != rollout.Succeeded {
		t.Errorf("the results are %+v", results)
	}
	leases, _, err := c.API.Variables().PrefixList("jobctl/leases/", nil)
	if err != nil || len(leases) > 0 {
		t.Errorf("%d leases are left: %v", len(leases), err)
	}
}
