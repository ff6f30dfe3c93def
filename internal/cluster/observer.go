package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

// An Observer looks at one job again and again, and times what it sees.
type Observer struct {
	cluster *Cluster
	key     job.Key
	last    *state.State
	index   uint64 // of the allocations
	watch   state.Stopwatch
	launch  *Observer
	// glancing is the survey that the look under way goes by, or nil.
	glancing *Survey
	evidence evidence
	// checks is nil unless the observer reads service checks.
	checks    map[string]checked
	allChecks bool
}

// Observer returns an Observer that has yet to look.
func (c *Cluster) Observer(k job.Key) *Observer { return &Observer{cluster: c, key: k} }

// Observe takes one look at a job.
func (c *Cluster) Observe(ctx context.Context, k job.Key) (*state.State, error) {
	return c.Observer(k).Observe(ctx)
}

// Observe looks at the job. The order of the reads matters: each cause is read
// before its effects, so that a finished evaluation never lacks its allocations,
// and a record is never newer than the job that it is compared with.
func (o *Observer) Observe(ctx context.Context) (*state.State, error) {
	s := &state.State{Key: o.key}
	for _, read := range []func(context.Context, *state.State) error{o.record, o.job, o.scheduling, o.allocations} {
		if err := read(ctx, s); err != nil {
			return nil, err
		}
	}
	return o.complete(ctx, s, time.Now())
}

// complete adds what lies outside the job to a state that was read at a time.
func (o *Observer) complete(ctx context.Context, s *state.State, read time.Time) (*state.State, error) {
	if err := o.nodes(ctx, s); err != nil {
		return nil, err
	}
	if err := o.launched(ctx, s); err != nil {
		return nil, err
	}
	o.watch.Time(s, read)
	o.readChecks(ctx, s)
	if err := o.gatherEvidence(ctx, s); err != nil {
		return nil, err
	}
	o.last = s
	return s, nil
}

// Await returns when the job's allocations change, and after wait at the latest.
func (o *Observer) Await(ctx context.Context, wait time.Duration) error {
	if o.last.Kind().Parent() {
		const parentEvery = 2 * time.Second // it has no allocations to wait for
		return nomad.Sleep(ctx, min(wait, parentEvery))
	}
	// With every allocation healthy, only the deployment has news to come.
	if d := o.last.Active(); d != nil && o.last.Whole() {
		return o.cluster.Client.AwaitDeployment(ctx, o.key, d, wait)
	}
	return o.cluster.Client.AwaitAllocations(ctx, o.key, o.index, wait)
}

func (o *Observer) record(ctx context.Context, s *state.State) (err error) {
	s.Record, s.Leased, err = o.cluster.Book.Fetch(ctx, o.key)
	return err
}

func (o *Observer) job(ctx context.Context, s *state.State) (err error) {
	if s.Job, err = o.cluster.Client.Job(ctx, o.key); err != nil || s.Job == nil {
		return err
	}
	jobs := []*api.Job{s.Job}
	switch {
	case s.Version() == 0:
	case o.last != nil && o.last.Job != nil && ptr.Value(o.last.Job.ModifyIndex) == ptr.Value(s.Job.ModifyIndex):
		s.Versions = o.last.Versions
		return nil
	default:
		if jobs, err = o.cluster.Client.Versions(ctx, o.key); err != nil {
			return err
		}
		// The job may have moved on meanwhile; only the job itself has its current status.
		jobs = slices.DeleteFunc(jobs, func(j *api.Job) bool { return ptr.Value(j.Version) >= s.Version() })
		jobs = slices.Insert(jobs, 0, s.Job)
	}
	s.Versions = state.VersionsOf(jobs)
	return nil
}

func (o *Observer) scheduling(ctx context.Context, s *state.State) (err error) {
	if s.Job == nil || s.Kind().Parent() {
		return nil
	}
	if s.Evals, err = o.cluster.Client.Evaluations(ctx, o.key); err != nil || s.Kind().Finishes() || o.idle(s) {
		return err
	}
	deployments, err := o.cluster.Client.Deployments(ctx, o.key)
	s.Deployments = deploymentsOf(s, deployments)
	return err
}

// deploymentsOf returns the deployments since the job was created, newest first.
func deploymentsOf(s *state.State, listed []*api.Deployment) []*api.Deployment {
	own := slices.DeleteFunc(slices.Clone(listed), func(d *api.Deployment) bool { return d.JobCreateIndex != s.Created() })
	slices.SortFunc(own, func(a, b *api.Deployment) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
	return own
}

// idle reports whether the job is new and of count 0, and so has nothing to read.
func (o *Observer) idle(s *state.State) bool {
	return s.Version() == 0 && o.last != nil && len(o.last.Allocs) == 0 &&
		!slices.ContainsFunc(s.Job.TaskGroups, func(g *api.TaskGroup) bool { return state.CountOf(g) > 0 })
}

func (o *Observer) allocations(ctx context.Context, s *state.State) error {
	if s.Job != nil && (s.Kind().Parent() || o.idle(s)) {
		return nil
	}
	stubs, index, err := o.cluster.Client.Allocations(ctx, o.key)
	s.Allocs, o.index = state.AllocsOf(stubs), index
	return err
}

func (o *Observer) nodes(ctx context.Context, s *state.State) (err error) {
	if s.Servers, err = o.cluster.Client.Servers(ctx, o.key.Region); err != nil {
		return err
	}
	if !s.NeedsNodes() {
		return nil
	}
	life := nodesLife
	if o.glancing != nil {
		life = nodesLifeInGlance
	}
	if s.Nodes, err = o.cluster.nodes(ctx, o.key.Region, life); err != nil {
		return err
	}
	if err := o.cluster.expect(ctx, s); err != nil {
		return err
	}
	if s.Displaced, err = o.cluster.displaced(ctx, s); err != nil {
		return err
	}
	if s.KeptFailures, err = o.cluster.keptFailures(ctx, s); err != nil {
		return err
	}
	return o.cluster.confirmMissing(ctx, s)
}

// launched follows the first child that came after the record's launch step.
func (o *Observer) launched(ctx context.Context, s *state.State) (err error) {
	if s.Record.Step.Kind != record.Launch {
		o.launch = nil
	}
	if s.Kind() == state.Periodic && o.launch == nil {
		if err := o.cluster.listRuns(ctx, s); err != nil {
			return err
		}
		for _, run := range s.Runs {
			s.Launched = max(s.Launched, run.JobModifyIndex)
			if step := s.Record.Step; o.launch == nil && step.Kind == record.Launch && run.JobModifyIndex > step.After {
				o.launch = o.cluster.Observer(job.Key{Region: o.key.Region, Namespace: o.key.Namespace, ID: run.ID})
			}
		}
	}
	if o.launch != nil {
		s.Launch, err = o.lookAt(ctx, o.launch)
	}
	return err
}
