package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// A Subject says what a Survey is of.
type Subject struct {
	Region string
	// Jobs are the ones to survey closely, in the order of their keys. Without any, the whole region is surveyed.
	Jobs []job.Key
	// Dispatched adds the children of parameterized jobs to the whole region.
	Dispatched bool
}

// Closely returns the Subject of some jobs of one region.
func Closely(keys []job.Key) Subject {
	keys = slices.SortedFunc(slices.Values(keys), func(a, b job.Key) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ID, b.ID))
	})
	return Subject{Region: keys[0].Region, Jobs: slices.Compact(keys)}
}

// Equal reports whether two subjects are the same.
func (s Subject) Equal(other Subject) bool {
	return s.Region == other.Region && s.Dispatched == other.Dispatched && slices.Equal(s.Jobs, other.Jobs)
}

// Parts returns the lists that make up a Survey, each cause before its effects.
func (s Subject) Parts() []Part {
	if len(s.Jobs) > 0 {
		return []Part{Variables, Jobs, Evaluations, Deployments, Allocations}
	}
	return []Part{Variables, Jobs, Deployments, Allocations, Nodes}
}

func (s Subject) selection() nomad.Selection {
	of := nomad.Selection{Scope: job.Scope{Region: s.Region, Namespace: nomad.AllNamespaces}, Dispatched: s.Dispatched}
	for _, k := range s.Jobs {
		of.IDs = append(of.IDs, k.ID)
	}
	if len(s.Jobs) > 0 && s.Jobs[0].Namespace == s.Jobs[len(s.Jobs)-1].Namespace {
		of.Namespace = s.Jobs[0].Namespace
	}
	return of
}

// A Survey is what five lists say of a Subject. That of a whole region has only the
// allocations that are alive and the deployments that are active or failed. It is enough
// to tell that a job is well; any other verdict takes an Observer. A Listing replaces a
// field and never changes what it held, so a copy of a Survey stays as it is.
type Survey struct {
	Subject Subject
	Jobs    map[job.Key]*api.JobListStub
	// The rest are nil if the token may not list them.
	Evals       map[job.Key][]*api.Evaluation
	Allocs      map[job.Key][]*api.AllocationListStub
	Deployments map[job.Key][]*api.Deployment
	Nodes       map[string]*api.NodeListStub
	Leases      ledger.LeaseSet
}

// ListsJobsIn reports whether the survey has a job of a namespace, which proves that the token may list it.
func (v *Survey) ListsJobsIn(namespace string) bool {
	for k := range v.Jobs {
		if k.Namespace == namespace {
			return true
		}
	}
	return false
}

// A Part is one list of a Survey.
type Part int

// The parts. Reading Variables also brings the ledger's cache up to date.
const (
	Variables Part = iota
	Jobs
	Evaluations
	Deployments
	Allocations
	Nodes
)

// Survey lists a whole region.
func (c *Cluster) Survey(ctx context.Context, region string) (*Survey, error) {
	v := &Survey{Subject: Subject{Region: region}}
	g, ctx := errgroup.WithContext(ctx)
	for _, part := range v.Subject.Parts() {
		g.Go(func() (err error) {
			defer contain.Panic(&err)
			listing, err := c.List(ctx, v.Subject, part, 0)
			if err == nil {
				listing.Into(v) // each part has a field of its own
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return v, nil
}

// FromSurvey makes a State from a survey and the live job, with no request of its own
// for a job that is well. It lacks evaluations, ended allocations and earlier
// versions, which can only make the job look worse than it is. It is nil if the
// survey cannot speak for that job.
func (c *Cluster) FromSurvey(ctx context.Context, v *Survey, k job.Key, live *api.Job, r record.Record) (*state.State, error) {
	s := &state.State{
		Key: k, Record: r, Leased: v.Leases.Has(k), Job: live, Versions: state.VersionsOf([]*api.Job{live}),
		Deployments: v.Deployments[k], Allocs: state.AllocsOf(v.Allocs[k]), Nodes: v.Nodes,
	}
	elsewhere := func(a health.Alloc) bool {
		return s.Kind() == state.System && v.Nodes[a.NodeID] != nil && !state.Targets(live, v.Nodes[a.NodeID])
	}
	listed := v.Jobs[k] != nil && v.Jobs[k].JobModifyIndex == s.Index()
	if !listed || v.Allocs == nil || v.Deployments == nil || slices.ContainsFunc(s.Allocs, elsewhere) {
		return nil, nil
	}
	// Only the record can tell how a batch job ended.
	if (s.Kind() == state.System && s.Nodes == nil) || (s.Kind().Finishes() && (!s.Applied() || r.Applied.Outcome != record.Succeeded)) {
		return nil, nil
	}
	var err error
	if s.Servers, err = c.Client.Servers(ctx, k.Region); err != nil {
		return nil, err
	}
	new(state.Stopwatch).Time(s, time.Now())
	return s, c.expect(ctx, s)
}
