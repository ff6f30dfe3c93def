package state

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/spec"
)

// Desired is a spec in Git, made ready for one live job.
type Desired struct {
	Hash, File string
	Settings   spec.Settings
	// Job is what to submit. It is shared: copy it before changing it.
	Job *api.Job
	// AutoPromotes says that the spec has auto_promote, which Job may lack.
	AutoPromotes bool
	// Live says that the live job equals it.
	Live bool
	// Matches holds the versions that equal it but for their counts or being stopped.
	Matches map[uint64]bool
	// Counts holds the live counts that are kept, where they are not the spec's.
	Counts map[string]int
	// Uncounted names the groups whose spec has no count.
	Uncounted []string
	// Unsupported names the fields that the servers are too old for. Job lacks them.
	Unsupported []string
	// DryRun is the scheduler's view of the change, if it was asked.
	DryRun *api.JobPlanResponse
}

// Proved returns the Desired of a spec that the record proves to be live, else nil.
func Proved(s *State, want *spec.Spec) *Desired {
	applied := s.Record.Applied
	if !s.Applied() || applied.Index != s.Index() || applied.Hash != want.Hash() {
		return nil
	}
	return &Desired{
		Hash: applied.Hash, File: want.File, Settings: want.Settings, Job: s.Job,
		Live: true, Matches: map[uint64]bool{s.Version(): true}, Counts: applied.Counts, Uncounted: uncounted(want.Job),
		AutoPromotes: autoPromotes(want.Job),
	}
}

func uncounted(job *api.Job) (groups []string) {
	for _, g := range job.TaskGroups {
		if g.Count == nil {
			groups = append(groups, ptr.Value(g.Name))
		}
	}
	return groups
}

// Compare sets a spec against the live job, without asking Nomad.
func Compare(s *State, want *spec.Spec) *Desired {
	if d := Proved(s, want); d != nil {
		return d
	}
	d := &Desired{Hash: want.Hash(), File: want.File, Settings: want.Settings, Matches: map[uint64]bool{}}
	d.Unsupported, d.Uncounted = compare.Unsupported(want.Job, s.Release()), uncounted(want.Job)
	// A value from uuidv4() is kept only while all else is unchanged.
	d.Job = prepare(s, want, want.Job)
	for _, v := range s.Versions {
		job := d.Job
		if want.Volatile() {
			job = prepare(s, want, want.KeepLive(v.Job))
		}
		if v.Number == s.Version() && equal(v.Job, job, want.Settings) {
			d.Live = true
		} else if !equal(v.Job, aligned(job, v.Job), want.Settings) {
			continue
		}
		if d.Matches[v.Number] = true; v.Number == s.Version() {
			d.Job = job
		}
	}
	d.AutoPromotes = autoPromotes(want.Job)
	if WithholdsAutoPromote(want.Settings) && s.Job != nil && compare.Equal(s.Job, WithoutAutoPromote(s.Job)) {
		// What jobctl has left out is no change.
		d.Job = WithoutAutoPromote(d.Job)
	}
	for _, g := range want.Job.TaskGroups {
		if live := s.Group(ptr.Value(g.Name)); live != nil && CountOf(live) != CountOf(g) {
			if d.Counts == nil {
				d.Counts = map[string]int{}
			}
			d.Counts[ptr.Value(g.Name)] = CountOf(live)
		}
	}
	return d
}

func prepare(s *State, want *spec.Spec, job *api.Job) *api.Job {
	job = compare.WithoutUnsupported(job, s.Release())
	// From 2.0 Nomad takes the Version of exported JSON for the new version's number.
	job.Namespace, job.Version = &want.Namespace, nil
	if want.Region != "" {
		job.Region = &want.Region
	}
	compare.KeepCounts(job, s.Job)
	want.KeepPackMeta(job, s.Job)
	return job
}

// Release returns the version of the oldest server, or "" if that is unknown.
func (s *State) Release() string {
	if s.Servers.Oldest == nil {
		return ""
	}
	return s.Servers.Oldest.Core().String()
}

func equal(stored, job *api.Job, settings spec.Settings) bool {
	return compare.Equal(stored, job) || (WithholdsAutoPromote(settings) && compare.Equal(stored, WithoutAutoPromote(job)))
}

// WithoutAutoPromote returns the job as canary = "manual" and verify blocks have it submitted.
func WithoutAutoPromote(job *api.Job) *api.Job {
	job = compare.Copy(job)
	updates := []*api.UpdateStrategy{job.Update}
	for _, g := range job.TaskGroups {
		updates = append(updates, g.Update)
	}
	for _, u := range updates {
		if u != nil && ptr.Value(u.AutoPromote) {
			u.AutoPromote = new(false)
		}
	}
	return job
}

// Alike reports whether two stored jobs differ in no more than counts and jobctl's own meta.
func Alike(a, b *api.Job) bool { return compare.Equal(a, aligned(b, a)) }

// aligned returns job with the counts of stored, with what the server added to that,
// and stopped if that is.
func aligned(job, stored *api.Job) *api.Job {
	job = compare.AsStored(stored, job, nil)
	job.Stop = stored.Stop
	for _, g := range job.TaskGroups {
		if other := stored.LookupTaskGroup(ptr.Value(g.Name)); other != nil {
			g.Count = other.Count
		}
	}
	return job
}

// ProvenJob returns what the live job must be, when the record proves that
// it equals a spec. It is nil without that proof.
func ProvenJob(spec *api.Job, hash string, stub *api.JobListStub, applied record.Applied) *api.Job {
	if stub == nil || applied.Hash != hash || applied.Index != stub.JobModifyIndex || applied.Created != stub.CreateIndex {
		return nil
	}
	job := *spec
	job.Version, job.JobModifyIndex, job.CreateIndex = &applied.Version, &stub.JobModifyIndex, &stub.CreateIndex
	job.Type, job.Status, job.Stop, job.SubmitTime = &stub.Type, &stub.Status, &stub.Stop, &stub.SubmitTime
	job.TaskGroups = slices.Clone(job.TaskGroups)
	for i, g := range job.TaskGroups {
		if count, kept := applied.Counts[ptr.Value(g.Name)]; kept {
			scaled := *g
			scaled.Count = &count
			job.TaskGroups[i] = &scaled
		}
	}
	return &job
}
