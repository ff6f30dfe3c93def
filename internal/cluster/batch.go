package cluster

import (
	"context"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/spec"
)

// A Batch is one look at many jobs of a region. Its lists are read in the order of
// Observer.Observe, and so are as good. It is safe for concurrent use.
type Batch struct {
	cluster *Cluster
	survey  Survey
	// records are as they were before the jobs were listed; the cache may move on.
	records map[job.Key]record.Record
	read    time.Time
}

// Batch looks at the jobs.
func (c *Cluster) Batch(ctx context.Context, keys []job.Key) (*Batch, error) {
	b := &Batch{cluster: c, survey: Survey{Subject: Closely(keys)}, records: map[job.Key]record.Record{}}
	for _, part := range b.survey.Subject.Parts() {
		if part == Jobs {
			for _, k := range keys {
				if r, err := c.Book.Cached(k); err == nil {
					b.records[k] = r
				}
			}
		}
		listing, err := c.List(ctx, b.survey.Subject, part, 0)
		if err != nil {
			return nil, err
		}
		listing.Into(&b.survey)
	}
	b.read = time.Now()
	return b, nil
}

// Observe is Cluster.Observe for one of the jobs, and its spec if it has one. It reads
// the job only if the record does not prove that to be the spec.
func (b *Batch) Observe(ctx context.Context, k job.Key, want *spec.Spec) (*state.State, error) {
	o, v := b.cluster.Observer(k), &b.survey
	r, recorded := b.records[k]
	if !recorded || !v.covers(k) {
		return o.Observe(ctx)
	}
	if s := b.proven(k, r, want); s != nil {
		return o.complete(ctx, s, b.read)
	}
	s := &state.State{Key: k, Record: r, Leased: v.Leases.Has(k)}
	if err := o.job(ctx, s); err != nil {
		return nil, err
	}
	if !v.lists(s) {
		return o.Observe(ctx)
	}
	v.fill(s)
	return o.complete(ctx, s, b.read)
}

// proven returns the state of a job for which the lists and the spec are enough, or nil.
func (b *Batch) proven(k job.Key, r record.Record, want *spec.Spec) *state.State {
	v := &b.survey
	// A list leaves out the namespaces that the token may not read, and says nothing of it.
	if want == nil || len(v.Evals[k]) == 0 {
		return nil
	}
	s := &state.State{Key: k, Record: r, Leased: v.Leases.Has(k), Job: state.ProvenJob(want.Job, want.Hash(), v.Jobs[k], r.Applied)}
	if kind := s.Kind(); kind != state.Service && kind != state.Batch {
		return nil
	}
	s.Versions = state.VersionsOf([]*api.Job{s.Job})
	if v.fill(s); s.NeedsVersions() {
		return nil
	}
	return s
}
