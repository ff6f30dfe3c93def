package diff_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/spec"
)

func ExamplePlanner_Plan() {
	ctx := context.Background()
	client, err := api.NewClient(api.DefaultConfig()) // reads NOMAD_ADDR and NOMAD_TOKEN
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()

	project, err := spec.Load(fstest.MapFS{"web.nomad.hcl": {Data: []byte(`
job "web" {
  group "app" {
    count = 2
    task "server" {
      driver = "docker"
      config { image = "nginx:1.29" }
    }
  }
}`)}}, spec.Options{})
	if err != nil {
		log.Panic(err)
	}
	plan, err := diff.NewPlanner(client).Plan(ctx, diff.Source{Project: project}, diff.Options{})
	if err != nil {
		log.Panic(err)
	}
	for _, job := range plan.Jobs {
		fmt.Println(job.Key, job.Action, job.Reason)
		fmt.Println(job.Placement[0])
	}
	// Output:
	// web create new job
	// group app cannot be placed: no node is ready and eligible in its datacenters and node pool
}
