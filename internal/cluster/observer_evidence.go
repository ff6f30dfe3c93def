package cluster

import (
	"context"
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
	for i, check := range verify.Checks(note, o.evidence.blocks) {
		b := o.evidence.blocks[i]
		token := verify.Token(s.Key.ID, note, b)
		switch {
		case check.Passed:
		case verify.KindOf(b) == verify.Test:
			if err := o.observeTest(ctx, s, b, token); err != nil {
				return err
			}
		default:
			s.Evidence[b.Name] = o.evidence.look(ctx, s, b, check, token)
		}
	}
	// A query that was cut off says nothing about Prometheus.
	return context.Cause(ctx)
}

func (e *evidence) look(ctx context.Context, s *state.State, b spec.Verification, check record.Check, token string) verify.Evidence {
	if e.watches[token] == nil {
		e.watches[token] = new(verify.Watch)
	}
	return e.watches[token].Look(b, check, time.Now(), func() verify.Evidence {
		if verify.KindOf(b) == verify.Soak {
			return verify.Evidence{}
		}
		return e.ask(ctx, s, b.Query)
	})
}

func (e *evidence) ask(ctx context.Context, s *state.State, query string) verify.Evidence {
	if e.prometheus == nil {
		return verify.Evidence{Lacks: "there is no Prometheus to ask"}
	}
	query, err := promql.Expand(query, promql.Values{Job: s.Key.ID, Namespace: s.Key.Namespace, Allocs: newAllocIDs(s)})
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
