package state

import (
	"slices"
	"strconv"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A SpecID is equal for versions whose tasks are alike: a scale or a revert keeps it.
type SpecID string

// A Version is one stored state of a job.
type Version struct {
	Number uint64
	Spec   SpecID
	Job    *api.Job
}

// Restorable reports whether the version is a spec to go back to, and not a stop or a
// stage of a strictly paced rollout.
func (v Version) Restorable() bool { return !ptr.Value(v.Job.Stop) && !v.Stage() }

// Stage reports whether the version is only a stage of a strictly paced rollout.
func (v Version) Stage() bool { return Temporary(v.Job) }

// liveOnly names the spec of a job whose other versions were not read.
const liveOnly SpecID = "live"

// VersionsOf tells which of a job's stored versions have the same spec.
func VersionsOf(jobs []*api.Job) []Version {
	if len(jobs) == 1 {
		return []Version{{ptr.Value(jobs[0].Version), liveOnly, jobs[0]}}
	}
	versions := make([]Version, len(jobs))
	for i, job := range jobs {
		// A retry changes the reschedule policy for a moment, and no task notices.
		plain := compare.Copy(job)
		plain.Reschedule = nil
		for _, g := range plain.TaskGroups {
			g.ReschedulePolicy = nil
		}
		versions[i] = Version{ptr.Value(job.Version), SpecID(compare.Fingerprint(plain)), job}
	}
	return versions
}

// Stored returns a version that Nomad still keeps, or nil.
func (s *State) Stored(number uint64) *Version {
	for i := range s.Versions {
		if s.Versions[i].Number == number {
			return &s.Versions[i]
		}
	}
	return nil
}

// SpecOf returns the spec of a version. One that Nomad has dropped is like no other.
func (s *State) SpecOf(number uint64) SpecID {
	if v := s.Stored(number); v != nil {
		return v.Spec
	}
	return SpecID("dropped " + strconv.FormatUint(number, 10))
}

// Spec returns the live spec.
func (s *State) Spec() SpecID { return s.SpecOf(s.Version()) }

// SpecOfAlloc returns the spec that an allocation runs.
func (s *State) SpecOfAlloc(a health.Alloc) SpecID {
	// Version numbers start again after a purge.
	if a.CreateIndex < s.Created() && !a.Wanted() {
		return SpecID("purged " + strconv.FormatUint(a.JobVersion, 10))
	}
	return s.SpecOf(a.JobVersion)
}

// Running returns the specs that have processes, stranded ones aside.
func (s *State) Running() map[SpecID]bool {
	specs := map[SpecID]bool{}
	for _, a := range s.Allocs {
		if a.Alive() && s.Role(a) != Stranded {
			specs[s.SpecOfAlloc(a)] = true
		}
	}
	return specs
}

// Returned reports whether the live spec was live before the given version too.
func (s *State) Returned(since uint64) bool {
	for _, v := range s.Versions {
		if v.Number < since && v.Spec == s.Spec() {
			return true
		}
	}
	return false
}

// Proven reports whether a spec is one to go back to: it has been stable, or the job
// never gets to be, and its last rollout did not fail.
func (s *State) Proven(spec SpecID) bool {
	recorded := s.LastOutcome(spec)
	if recorded == record.Failed || recorded == record.Aborted {
		return false
	}
	newest := true
	for _, v := range s.Versions {
		if v.Spec != spec {
			continue
		}
		if newest && Is(s.DeploymentOf(v.Number), api.DeploymentStatusFailed) {
			return false
		}
		if (ptr.Value(v.Job.Stable) && !s.superseded(v.Number)) || (!deploys(v.Job) && recorded != record.Superseded) {
			return true
		}
		newest = false
	}
	return false
}

// superseded reports whether a version was replaced before its rollout had ended. If Nomad
// calls it stable all the same, it lacked only its verification.
func (s *State) superseded(version uint64) bool {
	return slices.ContainsFunc(s.Record.Outcomes(s.Created()), func(p record.Past) bool {
		return p.Version == version && p.Outcome == record.Superseded
	})
}

// LastOutcome returns how a spec's last rollout ended, where the record knows. Nomad does
// not without a deployment, and calls one successful that is short of its count.
func (s *State) LastOutcome(spec SpecID) record.Outcome {
	for _, ended := range slices.Backward(s.Record.Outcomes(s.Created())) {
		if s.SpecOf(ended.Version) == spec {
			return ended.Outcome
		}
	}
	return ""
}

// deploys reports whether every rollout of the job ends by marking it stable or failing.
func deploys(job *api.Job) bool {
	for _, g := range job.TaskGroups {
		if KindOf(job) == Service && g.Update != nil && ptr.Value(g.Update.MaxParallel) > 0 {
			return true
		}
	}
	return false
}

// NeedsVersions reports whether the job's earlier versions bear on how it is judged.
func (s *State) NeedsVersions() bool {
	r := s.Record
	underWay := r.Intent != (record.Intent{}) || r.Step.Kind != "" || r.Unverified()
	setBack := r.Hold.Outcome != "" || s.Failure() != ""
	ofAnother := func(a health.Alloc) bool {
		return a.JobVersion != s.Version() && (a.Alive() || a.Failed() || a.Wanted())
	}
	return s.Version() > 0 && (underWay || setBack || slices.ContainsFunc(s.Allocs, ofAnother))
}
