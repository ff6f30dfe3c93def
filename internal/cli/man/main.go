// Command man writes jobctl's man pages into the folder that it is given.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra/doc"

	"github.com/jobctl/jobctl/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./internal/cli/man DIR")
		os.Exit(1)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return doc.GenManTree(cli.Root(), &doc.GenManHeader{Section: "1", Source: "jobctl", Manual: "jobctl manual"}, dir)
}
