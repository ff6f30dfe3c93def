package cluster

import (
	"context"
	"errors"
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

// A Survey is all of one region, from five lists. It is enough to tell that a job
// is well; any other verdict takes an Observer. Refresh replaces a field and never
// changes what it held, so a copy of a Survey stays as it is.
type Survey struct {
	Region string
	Jobs   map[job.Key]*api.JobListStub
	// Allocs, Deployments and Nodes are nil if the token may not list them.
	Allocs      map[job.Key][]*api.AllocationListStub // alive ones
	Deployments map[job.Key][]*api.Deployment         // active and failed ones
	Nodes       map[string]*api.NodeListStub
	Leases      ledger.LeaseSet
}

// A Part is one list of a Survey.
type Part int

// The parts. Reading Variables also brings the ledger's cache up to date.
const (
	Variables Part = iota
	Jobs
	Deployments
	Allocations
	Nodes
)

// Survey lists a region.
func (c *Cluster) Survey(ctx context.Context, region string) (*Survey, error) {
	updates := make([]func(*Survey), Nodes+1)
	g, ctx := errgroup.WithContext(ctx)
	for part := range updates {
		g.Go(func() (err error) {
			defer contain.Panic(&err)
			updates[part], _, err = c.Refresh(ctx, region, Part(part), 0)
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	v := &Survey{Region: region}
	for _, update := range updates {
		update(v)
	}
	return v, nil
}

// Refresh reads one list, and returns the function that puts it into a Survey and
// the index to pass as after next time, when it blocks until the list changes. The
// index is 0 for a list that the token may not read.
func (c *Cluster) Refresh(ctx context.Context, region string, part Part, after uint64) (update func(*Survey), index uint64, err error) {
	all := job.Scope{Region: region, Namespace: nomad.AllNamespaces}
	key := func(namespace, id string) job.Key { return job.Key{Region: region, Namespace: namespace, ID: id} }
	switch part {
	case Variables:
		var leases ledger.LeaseSet
		leases, index, err = c.Book.Load(ctx, all, after)
		update = func(v *Survey) { v.Leases = leases }
	case Jobs:
		var list []*api.JobListStub
		if list, index, err = c.Client.ListJobs(ctx, all, after); err != nil {
			return nil, 0, err
		}
		jobs := make(map[job.Key]*api.JobListStub, len(list))
		for _, j := range list {
			jobs[key(j.Namespace, j.ID)] = j
		}
		update = func(v *Survey) { v.Jobs = jobs }
	case Deployments:
		var list []*api.Deployment
		list, index, err = c.Client.ListDeployments(ctx, all, after)
		byJob := groupBy(list, err, func(d *api.Deployment) job.Key { return key(d.Namespace, d.JobID) })
		update = func(v *Survey) { v.Deployments = byJob }
	case Allocations:
		var list []*api.AllocationListStub
		list, index, err = c.Client.ListAllocations(ctx, all, after)
		byJob := groupBy(list, err, func(a *api.AllocationListStub) job.Key { return key(a.Namespace, a.JobID) })
		update = func(v *Survey) { v.Allocs = byJob }
	case Nodes:
		var list []*api.NodeListStub
		var nodes map[string]*api.NodeListStub
		if list, index, err = c.Client.ListNodes(ctx, region, after); err == nil {
			nodes = NodesByID(list)
		}
		update = func(v *Survey) { v.Nodes = nodes }
	}
	if errors.Is(err, nomad.ErrForbidden) {
		return update, 0, nil
	}
	return update, max(index, 1), err
}

// groupBy returns nil only for a list that could not be read.
func groupBy[T any](list []T, err error, key func(T) job.Key) map[job.Key][]T {
	if err != nil {
		return nil
	}
	groups := map[job.Key][]T{}
	for _, item := range list {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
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
