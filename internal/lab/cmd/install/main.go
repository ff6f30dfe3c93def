// Command install gets the programs that the tests run, so that no download
// counts against a test's time.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/jobctl/jobctl/internal/lab"
)

func main() {
	ctx := context.Background()
	for _, version := range lab.Versions() {
		if _, err := lab.Nomad(ctx, version); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	// Few tests need these, and they come only through conda: let the others run.
	for _, install := range []func(context.Context) (string, error){lab.Gitea, lab.ConsulProgram, lab.PrometheusProgram, lab.SopsProgram, lab.AgeKeygen} {
		if _, err := install(ctx); err != nil {
			fmt.Fprintln(os.Stderr, "warning:", err)
		}
	}
}
