package cluster

import (
	"context"
	"errors"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
)

// A Listing is one reading of one part of a Survey.
type Listing struct {
	// Into puts it into a Survey.
	Into func(*Survey)
	// Index is what to pass as after next time, to block until the list changes. It is 0
	// for a list that the token may not read.
	Index uint64
	// Entries is its length, and Sum a number that changes with any of them.
	Entries int
	Sum     uint64
}

// List reads one part of a Survey.
func (c *Cluster) List(ctx context.Context, of Subject, part Part, after uint64) (l Listing, err error) {
	selection := of.selection()
	key := func(namespace, id string) job.Key { return job.Key{Region: of.Region, Namespace: namespace, ID: id} }
	switch part {
	case Variables:
		l, err = c.listLedger(ctx, of, after)
	case Jobs:
		// Nothing can be said without this list, so a refusal is an error.
		if l, err = c.listJobs(ctx, selection, after); err != nil {
			return l, err
		}
	case Evaluations:
		var list []*api.Evaluation
		list, l.Index, err = c.Client.ListEvaluations(ctx, selection, after)
		byJob := group(&l, list, err, func(e *api.Evaluation) (job.Key, uint64) { return key(e.Namespace, e.JobID), e.ModifyIndex })
		l.Into = func(v *Survey) { v.Evals = byJob }
	case Deployments:
		var list []*api.Deployment
		list, l.Index, err = c.Client.ListDeployments(ctx, selection, after)
		byJob := group(&l, list, err, func(d *api.Deployment) (job.Key, uint64) { return key(d.Namespace, d.JobID), d.ModifyIndex })
		l.Into = func(v *Survey) { v.Deployments = byJob }
	case Allocations:
		var list []*api.AllocationListStub
		list, l.Index, err = c.Client.ListAllocations(ctx, selection, after)
		byJob := group(&l, list, err, func(a *api.AllocationListStub) (job.Key, uint64) { return key(a.Namespace, a.JobID), a.ModifyIndex })
		l.Into = func(v *Survey) { v.Allocs = byJob }
	case Nodes:
		l, err = c.listNodes(ctx, of.Region, after)
	}
	if errors.Is(err, nomad.ErrForbidden) {
		return Listing{Into: l.Into}, nil
	}
	l.Index = max(l.Index, 1)
	return l, err
}

func (c *Cluster) listLedger(ctx context.Context, of Subject, after uint64) (l Listing, err error) {
	var leases ledger.LeaseSet
	if scope := of.selection().Scope; len(of.Jobs) > 0 {
		leases, l.Index, err = c.Book.LoadFor(ctx, scope, of.Jobs, after)
	} else {
		leases, l.Index, err = c.Book.Load(ctx, scope, after)
	}
	l.Into, l.Sum = func(v *Survey) { v.Leases = leases }, l.Index
	return l, err
}

func (c *Cluster) listJobs(ctx context.Context, of nomad.Selection, after uint64) (Listing, error) {
	list, index, err := c.Client.ListJobs(ctx, of, after)
	jobs := make(map[job.Key]*api.JobListStub, len(list))
	l := Listing{Into: func(v *Survey) { v.Jobs = jobs }, Index: index, Entries: len(list)}
	for _, j := range list {
		jobs[job.Key{Region: of.Region, Namespace: j.Namespace, ID: j.ID}] = j
		l.Sum += j.ModifyIndex + SummaryIndex(j)
	}
	return l, err
}

// SummaryIndex returns the index of a job's summary, where that bears on its health. A parent's
// summary counts its children, and those that were dispatched do not.
func SummaryIndex(j *api.JobListStub) uint64 {
	if j.JobSummary == nil || j.ParameterizedJob {
		return 0
	}
	return j.JobSummary.ModifyIndex
}

func (c *Cluster) listNodes(ctx context.Context, region string, after uint64) (Listing, error) {
	list, index, err := c.Client.ListNodes(ctx, region, after)
	var nodes map[string]*api.NodeListStub
	if err == nil {
		nodes = NodesByID(list)
	}
	return Listing{Into: func(v *Survey) { v.Nodes = nodes }, Index: index, Entries: len(list), Sum: index}, err
}

// group sorts a list by job, and counts it into l. It returns nil only for a list that could not be read.
func group[T any](l *Listing, list []T, err error, identify func(T) (of job.Key, modifyIndex uint64)) map[job.Key][]T {
	if err != nil {
		return nil
	}
	groups := map[job.Key][]T{}
	for _, entry := range list {
		k, index := identify(entry)
		groups[k] = append(groups[k], entry)
		l.Entries, l.Sum = l.Entries+1, l.Sum+index
	}
	return groups
}
