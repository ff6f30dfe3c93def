package cluster

import (
	"context"
	"time"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
)

// A checked is the last result of an allocation's checks.
type checked struct {
	health.Checks
	read time.Time
}

// Each read is a request to a node, and a rollout looks many times a second.
const (
	failingChecksLife = time.Second
	passingChecksLife = 10 * time.Second
)

// WithChecks makes the observer read the service checks that a rollout rests on: those of
// canaries that may be promoted, and of allocations that no deployment judges.
func (o *Observer) WithChecks() *Observer {
	o.checks = map[string]checked{}
	return o
}

// WithAllChecks adds those that make a job failing once its rollout is over.
func (o *Observer) WithAllChecks() {
	o.WithChecks().allChecks = true
}

func (o *Observer) readChecks(ctx context.Context, s *state.State) {
	if o.checks == nil {
		return
	}
	o.cluster.ReadChecks(ctx, s, func(a health.Alloc) bool {
		if s.JudgedCanary(a) && o.glancing == nil {
			return true // a promotion may follow
		}
		return o.needsChecks(s, a) && !o.checks[a.ID].fresh(s, a)
	})
	for i, a := range s.Allocs {
		switch {
		case a.Checks.Asked:
			o.checks[a.ID] = checked{a.Checks, time.Now()}
		case o.needsChecks(s, a):
			s.Allocs[i].Checks = o.checks[a.ID].Checks
		}
	}
}

func (o *Observer) needsChecks(s *state.State, a health.Alloc) bool {
	if s.JudgedCanary(a) {
		return true
	}
	_, judged := a.Judged()
	// A temporary job's allocations may count as old, and they are the rollout all the same.
	current := s.Role(a) == state.Ready || (s.Role(a) == state.Old && state.Temporary(s.Job))
	return (a.Rule.ByChecks && (!judged || s.Unverified()) && current && a.Steady()) || (o.allChecks && s.Active() == nil && s.ChecksCount(a))
}

func (c checked) fresh(s *state.State, a health.Alloc) bool {
	life := failingChecksLife
	if onTrial := s.JudgedCanary(a) && s.Unverified(); c.Pass() && !onTrial {
		life = passingChecksLife
	}
	age := time.Since(c.read)
	return age < life && age < a.UpFor
}
