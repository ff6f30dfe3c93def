// Package feed keeps surveys of a cluster current, with blocking queries.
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

// Follow follows these subjects, one for each region, and no others, until ctx ends.
func (f *Feed) Follow(ctx context.Context, subjects []cluster.Subject) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, r := range f.regions {
		if !slices.ContainsFunc(subjects, r.subject.Equal) {
			r.stop()
			delete(f.regions, name)
		}
	}
	for _, s := range subjects {
		if f.regions[s.Region] == nil {
			ctx, stop := context.WithCancel(ctx)
			f.regions[s.Region] = &region{feed: f, subject: s, stop: stop, survey: cluster.Survey{Subject: s}}
			go f.regions[s.Region].run(ctx)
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
	reading, heard := f.reading()
	if !heard || len(reading.Surveys) == 0 {
		return Reading{}, false
	}
	f.ledgerMoved = false
	return reading, true
}

// reading leaves out the regions that have yet to be heard from, and reports whether there are none.
func (f *Feed) reading() (_ Reading, heard bool) {
	reading := Reading{Surveys: map[string]*cluster.Survey{}, Failures: map[string]error{}, LedgerMoved: f.ledgerMoved}
	for name, r := range f.regions {
		switch err := r.failure(); {
		case err != nil:
			reading.Failures[name] = err
		case r.complete():
			reading.Surveys[name] = new(r.survey)
		}
	}
	return reading, len(reading.Surveys)+len(reading.Failures) == len(f.regions)
}

func (f *Feed) announce() { signal(f.changed) }

// signal leaves a value in a channel that has room for one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
