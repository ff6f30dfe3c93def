package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

// Glance is Observe from a survey that Shows the job. The job itself is read only for a
// new version. A feed's lists arrive in any order, so a glance can tell that a wait goes on, but
// nothing may be written or concluded from it.
func (o *Observer) Glance(ctx context.Context, v *Survey) (_ *state.State, err error) {
	o.glancing = v
	defer func() { o.glancing = nil }()
	s := &state.State{Key: o.key, Leased: v.Leases.Has(o.key), Job: o.last.Job, Versions: o.last.Versions}
	if s.Record, err = o.cluster.Book.Cached(o.key); err != nil {
		return nil, err
	}
	switch listed := v.Jobs[o.key]; {
	case ptr.Value(listed).JobModifyIndex != s.Index():
		s.Versions = nil
		if err := o.job(ctx, s); err != nil {
			return nil, err
		}
	case listed != nil:
		// Its ModifyIndex stays, so that the next look reads the versions again.
		s.Job = new(*s.Job)
		s.Job.Status = &listed.Status
	}
	v.fill(s)
	return o.complete(ctx, s, time.Now())
}

// lookAt looks at a run that the job has started, in the way of the look under way.
func (o *Observer) lookAt(ctx context.Context, run *Observer) (*state.State, error) {
	if o.glancing != nil && run.last != nil {
		return run.Glance(ctx, o.glancing)
	}
	return run.Observe(ctx)
}

// Keys returns the jobs that the last look was of: the job, and the runs that it has started.
func (o *Observer) Keys() (keys []job.Key) {
	for _, s := range o.states() {
		keys = append(keys, s.Key)
	}
	return keys
}

func (o *Observer) states() []*state.State {
	states := slices.AppendSeq([]*state.State{o.last}, maps.Values(o.last.Tests))
	if o.last.Launch != nil {
		states = append(states, o.last.Launch)
	}
	return states
}

// Shows reports whether the survey has all that the observer's last look saw, or later news.
// It may be nil.
func (v *Survey) Shows(o *Observer) bool {
	return v != nil && !slices.ContainsFunc(o.states(), func(s *state.State) bool { return !v.covers(s.Key) || v.lags(s) })
}

// covers reports whether the survey is a close one of the job, with no list refused.
func (v *Survey) covers(k job.Key) bool {
	refused := v.Leases == nil || v.Evals == nil || v.Deployments == nil || v.Allocs == nil
	return !refused && slices.Contains(v.Subject.Jobs, k)
}

func (v *Survey) lags(s *state.State) bool {
	listed := &state.State{Key: s.Key, Job: s.Job}
	v.fill(listed)
	return ptr.Value(v.Jobs[s.Key]).ModifyIndex < modifyIndex(s.Job) ||
		older(listed.Evals, s.Evals, func(e *api.Evaluation) uint64 { return e.ModifyIndex }) ||
		older(listed.Deployments, s.Deployments, func(d *api.Deployment) uint64 { return d.ModifyIndex }) ||
		older(listed.Allocs, s.Allocs, func(a health.Alloc) uint64 { return a.ModifyIndex })
}

// older reports whether the last change in one list came before that in another.
func older[T any](list, than []T, index func(T) uint64) bool {
	newest := func(entries []T) (newest uint64) {
		for _, entry := range entries {
			newest = max(newest, index(entry))
		}
		return newest
	}
	return newest(list) < newest(than)
}

func modifyIndex(j *api.Job) uint64 { return ptr.Value(ptr.Value(j).ModifyIndex) }

// lists reports whether the survey has the job as the state has it, or both lack it.
func (v *Survey) lists(s *state.State) bool {
	return ptr.Value(v.Jobs[s.Key]).ModifyIndex == modifyIndex(s.Job)
}

// fill gives a state what Observe would read for its job.
func (v *Survey) fill(s *state.State) {
	if s.Kind().Parent() {
		return
	}
	s.Allocs = state.AllocsOf(v.Allocs[s.Key])
	if s.Job != nil {
		s.Evals, s.Deployments = v.Evals[s.Key], deploymentsOf(s, v.Deployments[s.Key])
	}
}
