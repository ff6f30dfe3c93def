package syncer

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/internal/syncer/notify"
	"github.com/jobctl/jobctl/rollout"
)

// Options configure Run and Once.
type Options struct {
	Git git.Options
	// Load reads the project of a commit.
	Load  func(*git.Snapshot) (diff.Source, error)
	Nomad *api.Client

	Plan diff.Options
	// Engine.Last is the daemon's own job. Events and NoWait are overwritten.
	Engine rollout.Options
	DryRun bool
	// Interval is the time between polls.
	Interval time.Duration
	// Timeout bounds one run of the engine over these jobs; 0 is no bound.
	Timeout func(...*diff.Job) time.Duration

	// Listener, if set, is served until Run returns.
	Listener net.Listener
	// WebhookSecret is nil if there is to be no webhook route.
	WebhookSecret func() (string, error)
	NotifyURL     string
	Log           *slog.Logger
}

// farewell is how long queued notifications get at the end.
const farewell = 3 * time.Second

// Run keeps the cluster in sync until ctx ends, and returns once its leases are
// released. It outlasts any trouble with Git, Nomad or a file.
func Run(ctx context.Context, o Options) error {
	notifier, stopNotifier, err := startNotifier(ctx, o)
	if err != nil {
		return err
	}
	defer stopNotifier()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	l := newLoop(o, notifier)
	var background sync.WaitGroup
	background.Go(func() { l.git.run(ctx) })
	if o.Listener != nil {
		background.Go(func() {
			defer stop()
			err = serve(ctx, o.Listener, l.routes(), o.Log)
		})
	}
	l.run(ctx)
	background.Wait()
	o.Log.Info("stopped; rollouts under way are left to Nomad")
	return err
}

func startNotifier(ctx context.Context, o Options) (notifier *notify.Notifier, stop func(), err error) {
	if notifier, err = notify.New(o.NotifyURL, o.Log); err != nil {
		return nil, nil, err
	}
	ctx, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	var sender sync.WaitGroup
	sender.Go(func() { notifier.Run(ctx) })
	return notifier, func() {
		defer giveUp()
		defer time.AfterFunc(farewell, giveUp).Stop()
		notifier.Close()
		sender.Wait()
	}, nil
}
