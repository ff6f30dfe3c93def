package cluster

import (
	"context"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/state"
)

// listRuns fills in the runs of a periodic job.
func (c *Cluster) listRuns(ctx context.Context, s *state.State) error {
	listed, err := c.Client.WithRuns(ctx, s.Key)
	s.FindRuns(listed)
	return err
}

// FindRuns fills in the runs of a periodic job, with no request.
func (v *Survey) FindRuns(s *state.State) {
	if s.Kind() != state.Periodic {
		return
	}
	var listed []*api.JobListStub
	for k, stub := range v.Jobs {
		if k == s.Key || (stub.ParentID == s.Key.ID && k.Namespace == s.Key.Namespace) {
			listed = append(listed, stub)
		}
	}
	s.FindRuns(listed)
}

// ReadRuns looks at the allocations of the runs that the list leaves in doubt: the last one,
// and those before it that may be the last success.
func (r *HealthReader) ReadRuns(ctx context.Context, s *state.State) error {
	const mostRuns = 5
	stored, _ := r.runs.Load(s.Key)
	known, _ := stored.(map[string]state.Run)
	read, last := map[string]state.Run{}, true
	for i, run := range slices.Backward(s.Runs) {
		if run.Doubtful && (last || run.Health == state.Complete) {
			if earlier, ok := known[run.ID]; ok && earlier.ModifyIndex == run.ModifyIndex {
				s.Runs[i] = earlier
			} else if err := r.readRun(ctx, s.Key, &s.Runs[i]); err != nil {
				return err
			}
			read[run.ID] = s.Runs[i]
		}
		if s.Runs[i].Health == state.Complete || len(read) == mostRuns {
			break
		}
		last = last && !run.HasResult()
	}
	r.runs.Store(s.Key, read)
	if run := s.UnplacedRun(); run != nil {
		return r.readRun(ctx, s.Key, run)
	}
	return nil
}

func (r *HealthReader) readRun(ctx context.Context, parent job.Key, run *state.Run) error {
	s, err := r.cluster.Observe(ctx, job.Key{Region: parent.Region, Namespace: parent.Namespace, ID: run.ID})
	if err != nil {
		return err
	}
	switch result, cause, known := s.RunResult(); {
	case known:
		run.Health, run.Cause, run.Doubtful = result, cause, false
	case !run.Ended():
		run.Cause = cause
	}
	return nil
}
