package rollout_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

// settledPlan applies idle jobs named job0, job1 and so on, and plans them again.
func settledPlan(t *testing.T, c *lab.Cluster, jobs int) *diff.Plan {
	t.Helper()
	files := fstest.MapFS{}
	for i := range jobs {
		job := lab.Job{ID: fmt.Sprint("job", i), Count: lab.Zero}
		files[job.ID+".nomad.hcl"] = &fstest.MapFile{Data: []byte(job.HCL())}
	}
	project, err := spec.Load(files, spec.Options{Namespace: c.Namespace})
	lab.Must(t, err)
	source := diff.Source{Project: project, Name: "shop-" + c.Namespace}
	plan, err := diff.NewPlanner(c.API).Plan(t.Context(), source, diff.Options{})
	lab.Must(t, err)
	_, err = rollout.New(c.API, rollout.Options{}).Apply(t.Context(), plan)
	lab.Must(t, err)
	plan, err = diff.NewPlanner(c.API).Plan(t.Context(), source, diff.Options{})
	lab.Must(t, err)
	return plan
}

func TestAJobThatWasStoppedSinceThePlanIsNotUnchanged(t *testing.T) {
	c := lab.New(t, lab.Options{})
	for _, jobs := range []int{1, 6} {
		c := c.NewNamespace(t)
		plan, proxy := settledPlan(t, c, jobs), c.Proxy(t)
		_, _, err := c.API.Jobs().Deregister("job0", false, nil)
		lab.Must(t, err)

		results, err := rollout.New(proxy.API, rollout.Options{}).Apply(t.Context(), plan)
		lab.Must(t, err)
		if results[0].Outcome != rollout.Succeeded || *c.Job(t, "job0").Stop {
			t.Errorf("of %d jobs, the stopped one ends as %s", jobs, results[0].Outcome)
		}
		if requests := proxy.Matching(lab.Route(`/v1/job/job[1-9]`)); len(requests) > 0 {
			t.Errorf("unchanged jobs cost requests: %v", requests)
		}
	}
}

func TestAPlanThatWentThroughJSONIsRefused(t *testing.T) {
	c := lab.New(t, lab.Options{})
	plan := settledPlan(t, c, 1)
	plan.Jobs[0].Action = diff.Update
	data, err := json.Marshal(plan)
	lab.Must(t, err)
	for _, source := range []diff.Source{{}, plan.Source} {
		decoded := &diff.Plan{Source: source, Options: diff.Options{Prune: true}}
		lab.Must(t, json.Unmarshal(data, decoded))
		results, err := rollout.New(c.API, rollout.Options{}).Apply(t.Context(), decoded)
		if err == nil || *c.Job(t, "job0").Stop {
			t.Errorf("it was applied: %+v", results)
		}
	}
}
