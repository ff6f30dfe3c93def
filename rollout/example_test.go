package rollout_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/spec"
)

func ExampleEngine_Apply() {
	ctx := context.Background()
	client, err := api.NewClient(api.DefaultConfig()) // reads NOMAD_ADDR and NOMAD_TOKEN
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()

	project, err := spec.Load(fstest.MapFS{"report.nomad.hcl": {Data: []byte(`
job "report" {
  type = "batch"
  periodic { crons = ["@yearly"] }
  group "main" {
    task "send" {
      driver = "exec"
      config { command = "send-report" }
    }
  }
}`)}}, spec.Options{})
	if err != nil {
		log.Panic(err)
	}
	planner := diff.NewPlanner(client)
	engine := rollout.New(client, rollout.Options{Events: func(e rollout.Event) { fmt.Println(e.Key, e.Kind) }})
	for range 2 {
		plan, err := planner.Plan(ctx, diff.Source{Project: project, Name: "example"}, diff.Options{})
		if err != nil {
			log.Panic(err)
		}
		results, err := engine.Apply(ctx, plan)
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(results[0].Outcome)
	}
	// Output:
	// report submitted
	// report finished
	// succeeded
	// unchanged
}
