package syncer

import (
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
)

// status is the body of /status. It has the frame of `jobctl status --output json`,
// and never changes once it is published.
type status struct {
	Format  int       `json:"format"`
	Project string    `json:"project"`
	Target  string    `json:"target,omitempty"`
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	Ready   bool      `json:"ready"`
	DryRun  bool      `json:"dry_run"`
	// LastFetch is when Git last answered. LastSync is the last fetch whose commit
	// loaded without an error and was compared with the cluster.
	LastFetch  time.Time      `json:"last_fetch,omitzero"`
	LastSync   time.Time      `json:"last_sync,omitzero"`
	GitError   string         `json:"git_error,omitempty"`
	NomadError string         `json:"nomad_error,omitempty"`
	Errors     []diff.Problem `json:"errors"`
	Jobs       []jobStatus    `json:"jobs"`
	Objects    []*diff.Object `json:"objects,omitempty"`
	Freezes    []diff.Freeze  `json:"freezes,omitempty"`
}

type jobStatus struct {
	*diff.Job
	Running    bool            `json:"running"`
	Outcome    rollout.Outcome `json:"last_outcome,omitempty"`
	LastReason string          `json:"last_reason,omitempty"`
	Heals      int             `json:"recent_heals,omitempty"`
	NextRun    time.Time       `json:"next_run,omitzero"`

	failing, exhausted bool
}

// shownOutcome keeps a deliberate rollback or abort from reading as a failure.
func shownOutcome(result rollout.Result) rollout.Outcome {
	if result.Held {
		return "held"
	}
	return result.Outcome
}

// errors lists what keeps files or jobs from being applied.
func (l *loop) errors() []diff.Problem {
	problems := []diff.Problem{}
	if l.poll.loadErr != nil {
		problems = append(problems, diff.Problem{Message: l.poll.loadErr.Error()})
	}
	if l.lag != "" {
		problems = append(problems, diff.Problem{Message: l.lag})
	}
	if l.snapshot.Status != nil {
		problems = append(problems, l.snapshot.Status.Errors...)
		problems = append(problems, l.objectErrors()...)
	}
	return problems
}

func (l *loop) publish(now time.Time) {
	s := &status{
		Format: 1, Time: now, DryRun: l.o.DryRun, LastFetch: l.fetched, Errors: l.errors(), Jobs: []jobStatus{},
		GitError: errorText(l.poll.fetchErr), NomadError: errorText(l.snapshot.Stale),
	}
	if l.current() && len(s.Errors) == 0 && l.poll.fetchErr == nil {
		l.synced = l.fetched
	}
	s.LastSync = l.synced
	if plan := l.snapshot.Status; plan != nil {
		s.Project, s.Target, s.Commit, s.Ready = plan.Project, plan.Target, plan.Commit, l.snapshot.Stale == nil
		s.Objects, s.Freezes = plan.Objects, plan.Freezes
		s.Jobs = make([]jobStatus, len(plan.Jobs))
		for i, entry := range plan.Jobs {
			j := l.jobs[entry.Key]
			s.Jobs[i] = jobStatus{
				Job: j.status, Running: j.pass != nil, Outcome: shownOutcome(j.last.result), LastReason: j.last.result.Reason,
				Heals: j.heals.Count, failing: j.failing, exhausted: j.exhausted || policy.Flapping(j.heals),
			}
			if at, ok := j.due(plan.Commit, l.arrived); ok && !l.o.DryRun {
				s.Jobs[i].NextRun = at
			}
		}
	}
	l.status.Store(s)
}
