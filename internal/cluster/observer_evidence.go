package cluster

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/jobctl/jobctl/internal/cluster/prometheus"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/job/verify"
	"github.com/jobctl/jobctl/internal/text/promql"
	"github.com/jobctl/jobctl/spec"
)

// evidence is what an observer keeps between looks for a verification.
type evidence struct {
	blocks []spec.Verification
	// prometheus is nil if the run has none.
	prometheus *prometheus.Client
	// watches and tests are by the token of the block and the try.
	watches map[string]*verify.Watch
	tests   map[string]*Observer
}

// WithEvidence makes the observer gather what these verify blocks go by, while the job is being verified.
func (o *Observer) WithEvidence(blocks []spec.Verification, server *prometheus.Client) *Observer {
	o.evidence = evidence{blocks: blocks, prometheus: server, watches: map[string]*verify.Watch{}, tests: map[string]*Observer{}}
	return o
}

func (o *Observer) gatherEvidence(ctx context.Context, s *state.State) error {
	note, _ := s.Verification()
	if len(o.evidence.blocks) == 0 || !s.Verifying() || note.Checks == nil {
		// The time until the allocations are ready again does not count.
		clear(o.evidence.watches)
		return nil
	}
	s.Evidence, s.Tests = map[string]verify.Evidence{}, map[string]*state.State{}
	checks := verify.Checks(note, o.evidence.blocks)
	for i, b := range o.evidence.blocks {
		if verify.KindOf(b) == verify.Test && !checks[i].Passed {
			if err := o.observeTest(ctx, s, b, verify.Token(s.Key.ID, note, b)); err != nil {
				return err
			}
		}
	}
	o.evidence.watch(ctx, s, note, checks)
	// A query that was cut off says nothing about Prometheus.
	return context.Cause(ctx)
}

// watch looks at the queries and soaks side by side, so that a silent server costs one timeout.
func (e *evidence) watch(ctx context.Context, s *state.State, note record.Verification, checks []record.Check) {
	values := promql.Values{Job: s.Key.ID, Namespace: s.Key.Namespace, Allocs: newAllocIDs(s)}
	var looks sync.WaitGroup
	var storing sync.Mutex
	for i, b := range e.blocks {
		if verify.KindOf(b) == verify.Test || checks[i].Passed {
			continue
		}
		token := verify.Token(s.Key.ID, note, b)
		w := cmp.Or(e.watches[token], new(verify.Watch))
		e.watches[token] = w
		looks.Go(func() {
			seen := w.Look(b, checks[i], time.Now(), func() verify.Evidence { return e.ask(ctx, b, values) })
			storing.Lock()
			defer storing.Unlock()
			s.Evidence[b.Name] = seen
		})
	}
	looks.Wait()
}

func (e *evidence) ask(ctx context.Context, b spec.Verification, values promql.Values) verify.Evidence {
	if verify.KindOf(b) == verify.Soak {
		return verify.Evidence{} // the look at the allocations is all that it needs
	}
	if e.prometheus == nil {
		return verify.Evidence{Lacks: "there is no Prometheus to ask"}
	}
	query, err := promql.Expand(b.Query, values)
	if err != nil {
		return verify.Evidence{Lacks: err.Error()}
	}
	value, err := e.prometheus.Value(ctx, query)
	if err != nil {
		return verify.Evidence{Lacks: err.Error()}
	}
	return verify.Evidence{Value: &value}
}

func newAllocIDs(s *state.State) (ids []string) {
	for _, a := range s.NewAllocs() {
		ids = append(ids, a.ID)
	}
	return ids
}
