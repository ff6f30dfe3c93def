package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/release"
	"github.com/jobctl/jobctl/internal/job/verify"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A State is one look at a job. Nothing changes it afterwards.
type State struct {
	Key    job.Key
	Record record.Record
	// Leased says that another run holds the job's lease.
	Leased bool
	// Job is nil if Nomad has none.
	Job *api.Job
	// Versions and Deployments are newest first; the first version is the live one.
	Versions    []Version
	Deployments []*api.Deployment
	// Allocs is oldest first.
	Allocs []health.Alloc
	Evals  []*api.Evaluation
	// Nodes is nil where they do not matter, or the token may not read them.
	Nodes map[string]*api.NodeListStub
	// Expected holds the nodes on which each group of a system job should run.
	// It is nil if the nodes are unknown.
	Expected map[string][]string
	// Displaced says that a sysbatch job no longer fits any node that it has run on.
	Displaced bool
	// KeptFailures are the IDs of the [State.EarlierFailures] on nodes that the job still fits.
	KeptFailures []string
	Servers      release.Servers
	// Launch is the run of a periodic job that the record's step has started.
	Launch *State
	// Runs are those of a periodic job that Nomad still has, oldest first.
	Runs []Run
	// RunsEnded counts the runs that have ended. Garbage collection does not lower it.
	RunsEnded int
	// Launched is the index that any later launch of a periodic job comes after.
	Launched uint64
	// Now is the time of the look.
	Now time.Time
	// Evidence is what the run has seen for each verify block, and Tests the runs of their
	// test jobs. Both are by the block's name, and nil unless the job is being verified.
	Evidence map[string]verify.Evidence
	Tests    map[string]*State
	// SinceActivity is how long nothing about the job has changed.
	SinceActivity time.Duration
	// SinceChange is the same for all but its evaluations. On a busy cluster, one that is
	// blocked is tried again whenever any job's allocation ends.
	SinceChange time.Duration
	// SinceSubmission is how long the live version has been the live one.
	SinceSubmission time.Duration
}

// A Kind is a job's type, with parents told apart.
type Kind string

// The kinds of job.
const (
	Service       Kind = "service"
	System        Kind = "system"
	Batch         Kind = "batch"
	Sysbatch      Kind = "sysbatch"
	Periodic      Kind = "periodic"
	Parameterized Kind = "parameterized"
)

// KindOf returns the kind of a job, or "" for nil.
func KindOf(job *api.Job) Kind {
	switch {
	case job == nil:
		return ""
	case job.ParameterizedJob != nil && !job.Dispatched:
		return Parameterized
	case job.Periodic != nil:
		return Periodic
	case ptr.Value(job.Type) == "":
		return Service
	}
	return Kind(*job.Type)
}

// Rolls reports whether a new version of such a job is rolled out. A batch job only runs,
// and a periodic or parameterized one is only stored.
func (k Kind) Rolls() bool { return k == Service || k == System }

// Finishes reports whether jobs of this kind run to completion.
func (k Kind) Finishes() bool { return k == Batch || k == Sysbatch }

// Parent reports whether jobs of this kind only start others.
func (k Kind) Parent() bool { return k == Periodic || k == Parameterized }

// Kind returns the kind of the live job.
func (s *State) Kind() Kind { return KindOf(s.Job) }

// Version returns the number of the live version.
func (s *State) Version() uint64 { return s.number(func(j *api.Job) *uint64 { return j.Version }) }

// Index returns the job's JobModifyIndex, or 0 without a job.
func (s *State) Index() uint64 { return s.number(func(j *api.Job) *uint64 { return j.JobModifyIndex }) }

// Created returns the job's CreateIndex, or 0 without a job.
func (s *State) Created() uint64 { return s.number(func(j *api.Job) *uint64 { return j.CreateIndex }) }

func (s *State) number(field func(*api.Job) *uint64) uint64 {
	if s.Job == nil {
		return 0
	}
	return ptr.Value(field(s.Job))
}

// Stopped reports whether the job exists and is stopped.
func (s *State) Stopped() bool { return s.Job != nil && ptr.Value(s.Job.Stop) }

// Group returns a group of the live job, or nil.
func (s *State) Group(name string) *api.TaskGroup {
	if s.Job == nil {
		return nil
	}
	return s.Job.LookupTaskGroup(name)
}

// DeploymentOf returns the latest deployment of a version, or nil.
func (s *State) DeploymentOf(version uint64) *api.Deployment {
	for _, d := range s.Deployments {
		if d.JobVersion == version && d.JobCreateIndex == s.Created() {
			return d
		}
	}
	return nil
}

// Deployment returns the deployment of the live version, or nil.
func (s *State) Deployment() *api.Deployment { return s.DeploymentOf(s.Version()) }

// Active returns the deployment of the live version if it has not ended.
func (s *State) Active() *api.Deployment {
	d := s.Deployment()
	if d == nil || slices.Contains([]string{api.DeploymentStatusSuccessful, api.DeploymentStatusFailed, api.DeploymentStatusCancelled}, d.Status) {
		return nil
	}
	return d
}

// DeploymentID returns the ID of the live version's deployment while that is active or failed.
func (s *State) DeploymentID() string {
	if d := s.Deployment(); s.Active() != nil || Is(d, api.DeploymentStatusFailed) {
		return d.ID
	}
	return ""
}

// Is reports whether there is a deployment and it has that status.
func Is(d *api.Deployment, status string) bool { return d != nil && d.Status == status }

// AutoReverted reports whether Nomad registered an earlier spec when d failed.
func AutoReverted(d *api.Deployment) bool {
	return Is(d, api.DeploymentStatusFailed) && strings.Contains(d.StatusDescription, "- rolling back")
}

// Busy reports whether the scheduler is about to act on the job, or has acted
// since the job was read.
func (s *State) Busy() bool {
	return AutoReverted(s.Deployment()) || slices.ContainsFunc(s.Evals, func(e *api.Evaluation) bool {
		return e.Status == api.EvalStatusPending && !delayed(e)
	}) || slices.ContainsFunc(s.Allocs, func(a health.Alloc) bool {
		return s.Job != nil && a.JobVersion > s.Version() && a.CreateIndex > s.Created()
	})
}

func delayed(e *api.Evaluation) bool { return e.Wait > 0 || !e.WaitUntil.IsZero() }

// NextBatch reports whether Nomad has scheduled more of a system job's rolling update.
func (s *State) NextBatch() bool {
	return slices.ContainsFunc(s.Evals, func(e *api.Evaluation) bool {
		return e.Status == api.EvalStatusPending && e.TriggeredBy == "rolling-update" && e.CreateIndex > s.Index()
	})
}

// Applied reports whether the record's applied spec is about the live version.
func (s *State) Applied() bool {
	return s.Job != nil && s.Record.Applied.Created == s.Created() && s.Record.Applied.Version == s.Version()
}

// Open reports whether the live version is a rollout of jobctl's that has yet to prove itself.
func (s *State) Open() bool { return s.Applied() && s.Record.Applied.Outcome == record.Open }

// FailureStands reports whether jobctl's rollout of the live version has failed, although
// its allocations are up: its verification failed, or Nomad has replaced what failed and
// nothing judges those replacements.
func (s *State) FailureStands() bool {
	if s.Verdict() == record.Rejected {
		return true
	}
	ours := s.Open() || (s.Applied() && s.Record.Applied.Outcome == record.Failed)
	unjudged := func(a health.Alloc) bool {
		_, judged := a.Judged()
		return !judged
	}
	return ours && Is(s.Deployment(), api.DeploymentStatusFailed) && slices.ContainsFunc(s.With(Ready), unjudged)
}

// Failure says why the rollout of the live version failed, or returns "". A
// failure is forgotten once the version has been seen healthy.
func (s *State) Failure() string {
	outcome := s.Record.Applied.Outcome
	switch d := s.Deployment(); {
	case s.Applied() && outcome == record.Succeeded:
		return ""
	case s.Applied() && outcome == record.Aborted:
		return "its rollout was aborted"
	case s.Verdict() == record.Rejected && s.Active() == nil:
		return cmp.Or(s.Record.Hold.Reason, "its verification failed")
	case s.ExpiredInPause(d):
		return "its progress deadline passed while its deployment was paused"
	case Is(d, api.DeploymentStatusFailed):
		return DeploymentFailure(d)
	case s.Applied() && outcome == record.Failed && s.Active() == nil:
		return "its rollout failed"
	}
	return ""
}

// DeploymentFailure says in plain words why a deployment failed.
func DeploymentFailure(d *api.Deployment) string {
	switch text := d.StatusDescription; {
	case strings.Contains(text, "unhealthy allocations"):
		return "its deployment failed on unhealthy allocations"
	case strings.Contains(text, "progress deadline"):
		return "its deployment did not get healthy within the progress deadline"
	case strings.Contains(text, "marked as failed"):
		return "its deployment was failed on request"
	default:
		return "its deployment failed: " + text
	}
}
