package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/spec"
)

// Compare sets a spec against the live job, and has the server confirm a difference,
// which also tells whether it would take the job.
func (c *Cluster) Compare(ctx context.Context, s *state.State, want *spec.Spec) (*state.Desired, error) {
	d := state.Compare(s, want)
	if s.Job == nil || d.Live {
		return d, nil
	}
	if was, is := state.KindOf(s.Job), state.KindOf(d.Job); was != is {
		return nil, fmt.Errorf("it is a %s job in Nomad and a %s job here, and Nomad cannot change that; give it a new name, or run `nomad job stop -purge` on it first", was, is)
	}
	run, err := c.Client.DryRun(nomad.WithTokensOf(ctx, want), s.Key, withOwnMeta(d.Job, s.Job))
	switch {
	case errors.Is(err, nomad.ErrForbidden):
		d.Live = compare.Equal(s.Job, compare.AsStored(s.Job, d.Job, nil))
	case err != nil:
		return nil, err
	default:
		d.DryRun = run
		d.Live = run.JobModifyIndex == s.Index() && !compare.Confirmed(s.Job, d.Job, run.Diff)
	}
	d.Matches[s.Version()] = d.Matches[s.Version()] || d.Live
	return d, nil
}

// withOwnMeta adds the meta that a submission carries forward. Without it, a dry run
// would have every allocation replaced.
func withOwnMeta(job, live *api.Job) *api.Job {
	carried := *job
	carried.Meta = maps.Clone(job.Meta)
	for key, value := range live.Meta {
		if strings.HasPrefix(key, compare.OwnMetaPrefix) {
			carried.SetMeta(key, value)
		}
	}
	return &carried
}
