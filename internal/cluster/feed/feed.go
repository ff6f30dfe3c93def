// Package feed keeps the surveys of a cluster's regions current, with blocking queries.
package feed

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/jobctl/jobctl/internal/cluster"
)

// A Feed follows some regions. It is safe for concurrent use, and no method waits for Nomad.
type Feed struct {
	cluster *cluster.Cluster
	changed chan struct{}

	mu          sync.Mutex
	regions     map[string]*region
	ledgerMoved bool
}

// New returns a Feed that follows no region yet.
func New(c *cluster.Cluster) *Feed {
	return &Feed{cluster: c, changed: make(chan struct{}, 1), regions: map[string]*region{}}
}

// Follow follows these regions, and no others, until ctx ends.
func (f *Feed) Follow(ctx context.Context, names []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, r := range f.regions {
		if !slices.Contains(names, name) {
			r.stop()
			delete(f.regions, name)
		}
	}
	for _, name := range names {
		if f.regions[name] == nil {
			ctx, stop := context.WithCancel(ctx)
			f.regions[name] = &region{feed: f, name: name, stop: stop, survey: cluster.Survey{Region: name}}
			go f.regions[name].run(ctx)
		}
	}
}

// Changed has a value when a list was read, or a region began or ceased to fail.
func (f *Feed) Changed() <-chan struct{} { return f.changed }

// Failure is nil while any region answers. One that does not fails only its own jobs.
func (f *Feed) Failure() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(f.regions)) {
		if err = f.regions[name].failure(); err == nil {
			break
		}
	}
	return err
}

// A Reading is what a Feed knows at one moment. Each region has a survey or a failure.
type Reading struct {
	Surveys  map[string]*cluster.Survey
	Failures map[string]error
	// LedgerMoved says that the ledger was listed again since the last Reading.
	LedgerMoved bool
}

// Read has a Reading once every region has been heard from, and while one answers.
func (f *Feed) Read() (_ Reading, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	reading := Reading{Surveys: map[string]*cluster.Survey{}, Failures: map[string]error{}, LedgerMoved: f.ledgerMoved}
	for name, r := range f.regions {
		switch err := r.failure(); {
		case err != nil:
			reading.Failures[name] = err
		case r.complete():
			reading.Surveys[name] = new(r.survey)
		default:
			return Reading{}, false
		}
	}
	if len(reading.Surveys) == 0 {
		return Reading{}, false
	}
	f.ledgerMoved = false
	return reading, true
}

func (f *Feed) announce() {
	select {
	case f.changed <- struct{}{}:
	default:
	}
}
