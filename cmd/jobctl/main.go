// Command jobctl keeps a Nomad cluster running the jobs in a Git repository.
package main

import (
	"os"

	"github.com/jobctl/jobctl/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
