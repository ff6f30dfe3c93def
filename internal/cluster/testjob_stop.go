package cluster

import (
	"context"
	"strings"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/job/verify"
	"github.com/jobctl/jobctl/spec"
)

// StopTests stops the test jobs that still run for the verification that s shows. It needs no verify
// blocks, which an abort may lack. The run of the block that failed has ended, and is left to be read.
func (c *Cluster) StopTests(ctx context.Context, s *state.State, failed spec.Verification) error {
	note := s.Record.Notes.Verification
	stubs, _, err := c.Client.ListJobs(ctx, nomad.Selection{Scope: s.Key.Scope(), Dispatched: true}, 0)
	if err != nil {
		return err
	}
	ofTry, ofFailed := "/dispatch-"+verify.TryToken(s.Key.ID, note), verify.Token(s.Key.ID, note, failed)
	for _, run := range stubs {
		ended := run.Stop || run.Status == "dead" || strings.Contains(run.ID, ofFailed)
		if ended || !strings.HasPrefix(run.ID, run.ParentID+ofTry) {
			continue
		}
		if err := c.Client.Deregister(ctx, beside(s.Key, run.ID), false); err != nil {
			return err
		}
	}
	return nil
}
