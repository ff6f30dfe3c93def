package syncer

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/policy"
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
	// NotifyOn adds alerts that are off by default.
	NotifyOn []policy.Alert
	Log      *slog.Logger
	// Target names the target in alerts, also before a commit has loaded.
	Target string
}

// farewell is how long queued notifications get at the end.
const farewell = 3 * time.Second

// Run keeps the cluster in sync until ctx ends, and returns once its leases are
// released. It outlasts any trouble with Git, Nomad or a file, and returns an error
// rather than go on without one of its parts.
func Run(ctx context.Context, o Options) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	notifier, stopNotifier, err := startNotifier(ctx, o, stop)
	if err != nil {
		return err
	}
	defer stopNotifier()

	background := &group{fail: stop}
	l := newLoop(o, notifier, background)
	background.Go(func() { l.git.run(running) })
	if o.Listener != nil {
		background.Go(func() { stop(serve(running, o.Listener, l.routes(), o.Log)) })
	}
	background.Go(func() {
		defer l.drain()
		background.run(func() { stop(l.run(running)) })
	})
	background.Wait()
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	o.Log.Info("stopped; rollouts under way are left to Nomad")
	return nil
}

// A group runs goroutines that the daemon cannot do without. A panic in one ends the
// daemon with an error, after the runs have released their leases.
type group struct {
	wg   sync.WaitGroup
	fail func(error)
}

func (g *group) Go(f func()) { g.wg.Go(func() { g.run(f) }) }
func (g *group) Wait()       { g.wg.Wait() }

func (g *group) run(f func()) {
	if err := contain.Call(func() error { f(); return nil }); err != nil {
		g.fail(err)
	}
}

func startNotifier(ctx context.Context, o Options, fail func(error)) (notifier *notify.Notifier, stop func(), err error) {
	if notifier, err = notify.New(o.NotifyURL, o.Log); err != nil {
		return nil, nil, err
	}
	ctx, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	sender := &group{fail: fail}
	sender.Go(func() { notifier.Run(ctx) })
	return notifier, func() {
		defer giveUp()
		defer time.AfterFunc(farewell, giveUp).Stop()
		notifier.Close()
		sender.Wait()
	}, nil
}
