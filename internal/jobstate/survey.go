package jobstate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/ledger"
	"github.com/jobctl/jobctl/internal/nomad"
)

// A Survey is all of one region, from five lists. It is enough to tell that a job
// is well; any other verdict takes an Observer. Refresh replaces a field and never
// changes what it held, so a copy of a Survey stays as it is.
type Survey struct {
	Region      string
	Jobs        map[nomad.Key]*api.JobListStub
	Allocs      map[nomad.Key][]*api.AllocationListStub // alive ones
	Deployments map[nomad.Key][]*api.Deployment         // active and failed ones
	// Nodes is nil if the token may not read them.
	Nodes  map[string]*api.NodeListStub
	Leases ledger.LeaseSet
	// Blind says that the token may not list allocations or deployments.
	Blind bool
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
	all := nomad.Scope{Region: region, Namespace: nomad.AllNamespaces}
	key := func(namespace, id string) nomad.Key { return nomad.Key{Region: region, Namespace: namespace, ID: id} }
	switch part {
	case Variables:
		var list []*api.VariableMetadata
		if list, index, err = c.Client.ListVariables(ctx, all, ledger.Prefix, after); err == nil {
			err = c.Book.Sync(ctx, all, list, index)
		}
		update = func(v *Survey) { v.Leases = ledger.Leases(list) }
	case Jobs:
		var list []*api.JobListStub
		if list, index, err = c.Client.ListJobs(ctx, all, after); err != nil {
			return nil, 0, err
		}
		jobs := make(map[nomad.Key]*api.JobListStub, len(list))
		for _, j := range list {
			jobs[key(j.Namespace, j.ID)] = j
		}
		update = func(v *Survey) { v.Jobs = jobs }
	case Deployments:
		var list []*api.Deployment
		list, index, err = c.Client.ListDeployments(ctx, all, after)
		byJob, blind := groupBy(list, func(d *api.Deployment) nomad.Key { return key(d.Namespace, d.JobID) }), err != nil
		update = func(v *Survey) { v.Deployments, v.Blind = byJob, v.Blind || blind }
	case Allocations:
		var list []*api.AllocationListStub
		list, index, err = c.Client.ListAllocations(ctx, all, after)
		byJob, blind := groupBy(list, func(a *api.AllocationListStub) nomad.Key { return key(a.Namespace, a.JobID) }), err != nil
		update = func(v *Survey) { v.Allocs, v.Blind = byJob, v.Blind || blind }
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

func groupBy[T any](list []T, key func(T) nomad.Key) map[nomad.Key][]T {
	groups := map[nomad.Key][]T{}
	for _, item := range list {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}

// Sketch makes a State from a survey and the live job, with no request of its own
// for a job that is well. It lacks evaluations, ended allocations and earlier
// versions, which can only make the job look worse than it is. It is nil if the
// survey cannot speak for that job.
func (c *Cluster) Sketch(ctx context.Context, v *Survey, k nomad.Key, job *api.Job, record ledger.Record) (*State, error) {
	s := &State{
		Key: k, Record: record, Leased: v.Leases.Has(k), Job: job, Versions: versionsOf([]*api.Job{job}),
		Deployments: v.Deployments[k], Allocs: allocsOf(v.Allocs[k]), Nodes: v.Nodes,
	}
	elsewhere := func(a Alloc) bool {
		return s.Kind() == System && v.Nodes[a.NodeID] != nil && !Targets(job, v.Nodes[a.NodeID])
	}
	if stub := v.Jobs[k]; v.Blind || stub == nil || stub.JobModifyIndex != s.Index() || slices.ContainsFunc(s.Allocs, elsewhere) {
		return nil, nil
	}
	// Only the record can tell how a batch job ended.
	if (s.Kind() == System && s.Nodes == nil) || (s.Kind().Finishes() && (!s.Applied() || record.Applied.Outcome != ledger.Succeeded)) {
		return nil, nil
	}
	var err error
	if s.Servers, err = c.Client.Servers(ctx, k.Region); err != nil {
		return nil, err
	}
	new(stopwatch).time(s, time.Now())
	return s, c.expect(ctx, s)
}

// Assume returns what the live job must be, for Sketch, when the record proves that
// it equals a spec. It is nil without that proof.
func Assume(spec *api.Job, hash string, stub *api.JobListStub, applied ledger.Applied) *api.Job {
	if stub == nil || applied.Hash != hash || applied.Index != stub.JobModifyIndex || applied.Created != stub.CreateIndex {
		return nil
	}
	job := *spec
	job.Version, job.JobModifyIndex, job.CreateIndex = &applied.Version, &stub.JobModifyIndex, &stub.CreateIndex
	job.Type, job.Status, job.Stop, job.SubmitTime = &stub.Type, &stub.Status, &stub.Stop, &stub.SubmitTime
	job.TaskGroups = slices.Clone(job.TaskGroups)
	for i, g := range job.TaskGroups {
		if count, kept := applied.Counts[Value(g.Name)]; kept {
			scaled := *g
			scaled.Count = &count
			job.TaskGroups[i] = &scaled
		}
	}
	return &job
}
