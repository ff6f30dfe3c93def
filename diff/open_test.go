package diff_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "jobs")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	for name, text := range map[string]string{
		"jobctl.hcl":    `target "prod" { address = "https://prod.example:4646" }`,
		"web.nomad.hcl": `job "web" {}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			log.Panic(err)
		}
	}

	for _, address := range []string{"https://prod.example:4646", "https://staging.example:4646"} {
		client, err := api.NewClient(&api.Config{Address: address})
		if err != nil {
			log.Panic(err)
		}
		source, err := diff.Open(context.Background(), client, diff.OpenOptions{Dir: dir, Target: "prod"})
		if err != nil {
			fmt.Println(err)
			continue
		}
		// The source is ready for diff.NewPlanner(client).Plan.
		fmt.Println("opened", source.Project.Specs[0].ID)
		source.Close()
	}
	// Output:
	// opened web
	// target "prod" is for the cluster at https://prod.example:4646, but jobctl would connect to https://staging.example:4646; set NOMAD_ADDR or --address to it, or choose another --target
}
