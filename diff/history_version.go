package diff

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/record"
)

// describeVersion describes jobs[at]. The newest is first.
func describeVersion(jobs []*api.Job, at int, deployments []*api.Deployment, r record.Record) Version {
	job, earlier := jobs[at], jobs[at+1:]
	v := Version{Version: *job.Version, Stable: *job.Stable, Steered: r.Notes.Steerings.Of(*job.JobModifyIndex)}
	past := pastOf(job, r)
	v.Commit = past.Commit
	recorded := cmp.Or(past.Outcome, outcomeAcrossScale(jobs, at, r))
	var deployment *api.Deployment
	for _, d := range deployments {
		if d.JobVersion == v.Version && d.JobCreateIndex == *job.CreateIndex && (deployment == nil || d.CreateIndex > deployment.CreateIndex) {
			deployment = d
		}
	}
	v.Time, v.Outcome = madeAt(job, earlier, deployment), endingOf(job, deployment, recorded)
	// The first release says who went back only in the hold.
	wentBack := v.Outcome == EndedAborted || v.Outcome == EndedRolledBack
	if wentBack && len(v.Steered) == 0 && r.Hold.Version == v.Version {
		v.Note = r.Hold.Reason
	}
	if v.Outcome == EndedFailed && deployment != nil && deployment.Status == api.DeploymentStatusFailed {
		v.Note = deployment.StatusDescription
	}
	// Nomad knows nothing of a verification.
	if v.Outcome == EndedFailed && r.Hold.Version == v.Version && r.Notes.Verification.Verdict == record.Rejected {
		v.Note = r.Hold.Reason
	}
	if v.Outcome == EndedWell && recorded == record.Open && r.Unverified() {
		v.Outcome, v.Note = NotEnded, "not verified yet"
	}
	return v
}

// pastOf is zero for a version that the record does not name.
func pastOf(job *api.Job, r record.Record) record.Past {
	for _, past := range r.Outcomes(*job.CreateIndex) {
		if past.Version == *job.Version {
			return past
		}
	}
	return record.Past{}
}

// outcomeAcrossScale covers a version that was scaled while it was being verified. The record names
// only one of the numbers that such a rollout has had, and Nomad calls each a success.
func outcomeAcrossScale(jobs []*api.Job, at int, r record.Record) record.Outcome {
	if r.Notes.Verification.Spec == "" {
		return ""
	}
	const older, newer = 1, -1
	nearest := func(direction int) record.Outcome {
		for i := at + direction; i >= 0 && i < len(jobs) && compare.Fingerprint(jobs[i]) == compare.Fingerprint(jobs[at]); i += direction {
			if outcome := pastOf(jobs[i], r).Outcome; outcome != "" {
				return outcome
			}
		}
		return ""
	}
	switch before := nearest(older); {
	case before == record.Open:
		return record.Open
	case before == "" && slices.Contains([]record.Outcome{record.Open, record.Failed, record.Aborted, record.Superseded}, nearest(newer)):
		return record.Superseded
	}
	return ""
}

// madeAt sees through an automatic revert, which keeps the time of the version that it copies.
func madeAt(job *api.Job, earlier []*api.Job, d *api.Deployment) time.Time {
	switch {
	case !slices.ContainsFunc(earlier, func(e *api.Job) bool { return *e.SubmitTime == *job.SubmitTime }):
		return time.Unix(0, *job.SubmitTime).UTC()
	case d != nil && d.CreateTime > 0:
		return time.Unix(0, d.CreateTime).UTC()
	}
	return time.Time{}
}

// endingOf believes the ledger about a bad end, which it knows better than Nomad.
// For the rest Nomad may know of an end that no run saw.
func endingOf(job *api.Job, d *api.Deployment, recorded record.Outcome) Ending {
	switch {
	case *job.Stop:
		return EndedStopped
	case recorded == record.Aborted:
		return EndedAborted
	case recorded == record.RolledBack:
		return EndedRolledBack
	case recorded == record.Failed:
		return EndedFailed
	case recorded == record.Superseded || (d != nil && d.Status == api.DeploymentStatusCancelled):
		return EndedSuperseded
	case d != nil && d.Status == api.DeploymentStatusSuccessful:
		return EndedWell
	case d != nil && d.Status == api.DeploymentStatusFailed:
		return EndedFailed
	case d != nil:
		return NotEnded
	case recorded == record.Succeeded || recorded == record.Adopted || *job.Stable:
		return EndedWell
	}
	return ""
}
