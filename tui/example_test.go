package tui_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/tui"
)

// A wall display of every job in the cluster that NOMAD_ADDR names.
func ExampleRun() {
	client, err := api.NewClient(api.DefaultConfig())
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := tui.Run(ctx, client, tui.Options{ReadOnly: true}); err != nil {
		log.Print(err)
	}
}

func ExampleProgress() {
	terminal := io.Discard // os.Stderr in a program
	progress := tui.StartProgress(terminal, true)

	// An engine made with these options calls Events as it works.
	options := rollout.Options{Events: func(e rollout.Event) {
		progress.Event(e)
		if e.Kind == rollout.Finished {
			fmt.Fprintln(progress, e.Key, e.Outcome)
		}
	}}
	web := diff.Key{ID: "web"}
	options.Events(rollout.Event{Key: web, Kind: rollout.Progressed, Progress: diff.Progress{Desired: 3, Ready: 1}})
	options.Events(rollout.Event{Key: web, Kind: rollout.Finished, Outcome: rollout.Succeeded})

	progress.Stop()
	fmt.Println("the terminal is free again")
	// Output: the terminal is free again
}
