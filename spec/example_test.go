package spec_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/jobctl/jobctl/spec"
)

func ExampleLoad() {
	repo := fstest.MapFS{
		"jobctl.hcl": {Data: []byte(`target "prod" { namespace = "shop" }`)},
		"web.nomad.hcl": {Data: []byte(`
variable "replicas" { default = 1 }

job "web" {
  group "app" { count = var.replicas }
}`)},
		"web.prod.vars.hcl": {Data: []byte(`replicas = 6`)},
		"worker.nomad.hcl":  {Data: []byte(`job "worker" { priorty = 80 }`)},
	}
	project, err := spec.Load(repo, spec.Options{Target: "prod"})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range project.Specs {
		fmt.Println(s.Namespace, s.ID, *s.Job.TaskGroups[0].Count)
	}
	for _, e := range project.Errors {
		fmt.Println(e)
	}
	// Output:
	// shop web 6
	// worker.nomad.hcl:1: job has no argument "priorty"; did you mean "priority"?
}
