// Command soak checks jobctl's promises on a real cluster, under random pushes,
// promotions, aborts, kills of jobctl and crashes of tasks.
//
//	go run ./internal/lab/cmd/soak -duration 20m -seed 1
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

func main() {
	duration := flag.Duration("duration", 5*time.Minute, "how long to go on starting rounds")
	seed := flag.Uint64("seed", rand.Uint64N(1e6), "fixes the choice of events, but not their timing")
	version := flag.String("nomad", lab.Latest, "the version of Nomad")
	flag.Parse()
	log.SetFlags(log.Ltime)
	log.Printf("seed %d, Nomad %s, %s", *seed, *version, *duration)
	if err := soak(*duration, *seed, *version); err != nil {
		log.Fatal(err)
	}
}

func soak(duration time.Duration, seed uint64, version string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := lab.Start(ctx, lab.Options{Version: version, Clients: 2})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Survived(), cluster.Close()) }()
	w, err := newWorld(ctx, cluster, seed)
	if err != nil {
		return err
	}
	defer func() {
		w.killAll()
		for _, name := range slices.Sorted(maps.Keys(w.counts)) {
			fmt.Printf("%6d  %s\n", w.counts[name], name)
		}
	}()
	err = w.settle(ctx)
	for end := time.Now().Add(duration); err == nil && time.Now().Before(end); {
		err = w.round(ctx)
	}
	if err == nil && w.counts[broken] > 0 {
		err = errors.New("a promise was broken; the log above says which")
	}
	return err
}
