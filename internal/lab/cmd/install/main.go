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
	// Few tests need Gitea, and it comes only through conda: let the others run.
	if _, err := lab.Gitea(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "warning:", err)
	}
}
