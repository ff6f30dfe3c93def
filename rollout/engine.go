package rollout

import (
	"os"
	"os/user"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/semaphore"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/cluster/feed"
	"github.com/jobctl/jobctl/internal/cluster/prometheus"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/text/redact"
)

// Options configure an Engine.
type Options struct {
	// Holder names this run in leases and suspensions; the default is user@host.
	Holder string
	// Parallel is how many rollouts replace allocations at a time, over all calls; 0 means
	// DefaultParallel. A heal, a batch job, and a job that waits for another rollout, for
	// room or for a person do not count.
	Parallel int
	// Promote promotes this run's canaries once they are healthy.
	Promote bool
	// WaitPromotion waits for a person to do so.
	WaitPromotion bool
	// NoWait ends a job as Blocked where it would wait for a person: for a
	// promotion at the gate, or for a paused deployment.
	NoWait bool
	// Reviewed says that a person has approved the plans given to Apply. A job that
	// someone changes after its plan was made then ends as Blocked, and is not overwritten.
	Reviewed bool
	// Last names a job that is applied after all others and never pruned: the caller's own.
	Last diff.Key
	// Prometheus answers the queries of verify blocks. Without it, a spec that has one is not submitted.
	Prometheus Prometheus
	// Events receives each event as it happens, one at a time. It may be nil.
	Events func(Event)
}

// DefaultParallel is how many jobs roll at a time unless told otherwise.
const DefaultParallel = 8

// An Engine changes one cluster. It is safe for concurrent use.
type Engine struct {
	cluster *cluster.Cluster
	goalsOf func(diff.Source, diff.Options) *source.Goals
	options Options
	slots   *slots
	// tracker brings the news of all jobs whose loops wait.
	tracker *feed.Tracker
	// prometheus is nil if the options name none.
	prometheus *prometheus.Client
	// looks bounds the jobs that are being observed.
	looks *semaphore.Weighted
	// writers bounds the leases that are held without a slot, each for a moment. A thousand
	// new batch jobs would otherwise queue their renewals behind each other's requests.
	writers *semaphore.Weighted
	// emitting lets one event out at a time.
	emitting sync.Mutex
}

// New returns an Engine for the cluster behind client.
func New(client *api.Client, options Options) *Engine {
	return For(diff.NewPlanner(client), options)
}

// For returns an Engine for a planner's cluster. The two share what they have read.
func For(planner *diff.Planner, options Options) *Engine {
	if options.Holder == "" {
		options.Holder = whoami()
	}
	if options.Parallel <= 0 {
		options.Parallel = DefaultParallel
	}
	shared := hidden.Of(planner)
	return &Engine{
		cluster: shared.Cluster, goalsOf: shared.Goals, options: options, prometheus: prometheus.New(prometheus.Config(options.Prometheus)),
		tracker: feed.NewTracker(shared.Cluster), slots: &slots{limit: options.Parallel}, looks: semaphore.NewWeighted(16), writers: semaphore.NewWeighted(16),
	}
}

func whoami() string {
	name := "someone"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host
}

func (e *Engine) emit(event Event) {
	if e.options.Events == nil {
		return
	}
	e.emitting.Lock()
	defer e.emitting.Unlock()
	event.Time = time.Now()
	e.options.Events(event)
}

// A run is what the loops of one call have in common.
type run struct {
	engine  *Engine
	options diff.Options
	goals   *source.Goals
	// secrets keeps them out of the cluster, and redactor out of events unless they are to be shown.
	secrets, redactor *redact.Redactor
}

func (e *Engine) newRun(from diff.Source, options diff.Options) *run {
	goals := e.goalsOf(from, options)
	goals.Promote, goals.WaitPromotion, goals.By = e.options.Promote, e.options.WaitPromotion, e.options.Holder
	r := &run{engine: e, options: options, goals: goals, secrets: goals.Secrets()}
	if !options.ShowSecrets {
		r.redactor = r.secrets
	}
	return r
}
