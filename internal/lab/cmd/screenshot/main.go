// Command screenshot makes the README's picture. It starts a cluster, rolls out a
// few jobs, runs the real jobctl watch in tmux and writes what is on screen as SVG.
//
//	go run ./internal/lab/cmd/screenshot
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/jobctl/jobctl/internal/lab"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 3*lab.Patience)
	defer cancel()
	cluster, err := lab.Start(ctx, lab.Options{Clients: 3})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	s, err := newStage(ctx, cluster)
	if err != nil {
		return err
	}
	screens, err := s.play(ctx)
	if err != nil {
		return err
	}
	picture := filepath.Join(lab.Root(), "docs", "watch.svg")
	log.Println("writing", picture)
	return os.WriteFile(picture, svg(screens), 0o644)
}
