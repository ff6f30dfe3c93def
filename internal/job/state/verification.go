package state

import (
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/verify"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

// Verification returns the record's note if it is about the live spec.
func (s *State) Verification() (record.Verification, bool) {
	v, noted := s.Record.Verification()
	applied := s.Record.Applied
	if !noted || s.Job == nil || applied.Created != s.Created() || s.SpecOf(applied.Version) != s.Spec() {
		return record.Verification{}, false
	}
	return v, true
}

// Unverified reports whether the live spec has yet to get its verdict.
func (s *State) Unverified() bool {
	_, noted := s.Verification()
	return noted && s.Record.Unverified()
}

// Verdict returns how the verification of the live spec ended. It is Undecided if there is none.
func (s *State) Verdict() record.Verdict {
	v, _ := s.Verification()
	outcome := s.Record.Applied.Outcome
	if v.Verdict == record.Rejected && outcome != record.Failed && outcome != record.Aborted {
		return record.Skipped // a person has since returned to that spec
	}
	return v.Verdict
}

// Verifying reports whether the live spec lacks its verdict, and its allocations are ready
// to be judged: its canaries are healthy or, without any, its rollout has ended.
func (s *State) Verifying() bool {
	switch {
	case !s.Unverified() || s.Stopped() || Temporary(s.Job):
		return false
	case s.Active() != nil:
		c := s.Canaries()
		return c.Ready() && c.Unwell == "" && !s.Paused()
	}
	return s.Whole() && len(s.Unproven()) == 0 && len(s.With(Ready)) > 0
}

// NewAllocs returns the allocations that a verification is about: those that the live spec
// has placed or, if it was updated in place, all that run it.
func (s *State) NewAllocs() []health.Alloc {
	v, _ := s.Verification()
	placed := slices.DeleteFunc(s.With(Ready), func(a health.Alloc) bool { return !a.Canary() && a.CreateIndex <= v.After })
	if len(placed) == 0 {
		return s.With(Ready)
	}
	return placed
}

// Relapse returns an allocation of the live spec that has lost its health since the
// verification began. how is "" if none has, and quotes nothing that a task printed.
func (s *State) Relapse() (a health.Alloc, how string) {
	v, _ := s.Verification()
	began := time.UnixMilli(v.Began)
	for _, a := range s.Allocs {
		if s.SpecOfAlloc(a) != s.Spec() || a.OutOfReach() {
			continue
		}
		for _, crash := range a.Crashes() {
			if crash.At.After(began) {
				return a, "task " + crash.Task + " of allocation " + a.Short() + " crashed"
			}
		}
		// One that has started since then may not have passed its checks yet.
		if s.Role(a) == Ready && len(a.Checks.Failing) > 0 && a.LastStart().UnixMilli() <= v.Began {
			return a, "a check of allocation " + a.Short() + " fails"
		}
	}
	return health.Alloc{}, ""
}

func (s *State) diagnoseVerification() Diagnosis {
	v, _ := s.Verification()
	cause := s.Progress() + ", and not verified yet"
	if left := verify.Left(v.Checks...); left > 0 {
		cause += " (" + words.Duration(left) + " left)"
	}
	return Diagnosis{Rolling, cause}
}

// promotesForSpec reports whether jobctl stands in for an auto_promote that it left out.
// That goes for the canaries of Nomad's own revert too.
func (s *State) promotesForSpec() bool {
	_, noted := s.Verification()
	reverted := s.Version() > 0 && AutoReverted(s.DeploymentOf(s.Version()-1))
	return s.Record.Notes.Verification.Auto && (noted || reverted)
}

// WithholdsAutoPromote reports whether a job is submitted so that Nomad cannot promote it.
func WithholdsAutoPromote(settings spec.Settings) bool {
	return settings.Canary == spec.CanaryManual || len(settings.Verify) > 0
}

// autoPromotes reports whether a group of the job has canaries and auto_promote.
func autoPromotes(job *api.Job) bool {
	return job != nil && slices.ContainsFunc(job.TaskGroups, func(g *api.TaskGroup) bool {
		update := UpdateOf(job, g)
		return ptr.Value(update.Canary) > 0 && ptr.Value(update.AutoPromote)
	})
}

// UpdateOf returns a group's update block, with what it inherits from the job's.
func UpdateOf(job *api.Job, g *api.TaskGroup) *api.UpdateStrategy {
	update := &api.UpdateStrategy{}
	update.Merge(job.Update)
	update.Merge(g.Update)
	return update
}
