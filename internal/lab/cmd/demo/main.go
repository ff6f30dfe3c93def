// Command demo shows jobctl at work on a Nomad cluster that it starts on
// loopback and removes again.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/jobctl/jobctl/internal/lab"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case interrupted:
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	say("Starting Nomad on 127.0.0.1 and building jobctl.")
	cluster, err := lab.Start(ctx, lab.Options{Version: lab.InstalledVersion(ctx), Clients: 2})
	if err != nil {
		return err
	}
	defer func() {
		say("Removing the cluster.")
		err = errors.Join(err, cluster.Close())
	}()
	fmt.Printf("Nomad %s is at %s, with its files in %s\n", cluster.Version, cluster.Addr, cluster.Dir)

	s := &stage{cluster: cluster, repo: filepath.Join(cluster.Dir, "jobs"), queue: filepath.Join(cluster.Dir, "queue")}
	if s.program, err = lab.Build(ctx, cluster.Dir); err != nil {
		return err
	}
	for _, scene := range []func(context.Context) error{s.prepare, s.firstApply, s.gate, s.force, s.verify, s.watch} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}
