package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

// A History lists the versions of a job that Nomad keeps, newest first.
type History struct {
	Key
	Versions []Version `json:"versions"`
	// Warnings say what could not be read.
	Warnings []string `json:"warnings,omitempty"`
}

// A Version is one stored state of a job.
type Version struct {
	Version uint64 `json:"version"`
	// Time is when the version was made, or zero if Nomad does not say.
	Time time.Time `json:"time,omitzero"`
	// Commit is empty for a spec that jobctl did not submit or adopt.
	Commit string `json:"commit,omitempty"`
	// Author and Subject are the commit's, where the source's clone has it.
	Author  string `json:"author,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Steered lists the commands that people gave while the version was live, as far as the ledger has room.
	Steered []Steering `json:"steered,omitempty"`
	// Outcome is empty when neither Nomad nor the ledger remembers it.
	Outcome Ending `json:"outcome,omitempty"`
	Live    bool   `json:"live"`
	Stable  bool   `json:"stable"`
	// Note says what Changes cannot: why it failed, or which version it repeats.
	Note string `json:"note,omitempty"`
	// Changes are those since the version before. The oldest version has none.
	Changes []Change `json:"changes,omitempty"`
}

// A Steering is a Command, such as "abort", and who it was given By. Both are strings.
type Steering = record.Steering

// An Ending is how the rollout of a version ended.
type Ending string

// The endings. Later releases may add more.
const (
	NotEnded        Ending = "rolling"
	EndedWell       Ending = "succeeded"
	EndedFailed     Ending = "failed"
	EndedAborted    Ending = "aborted"
	EndedRolledBack Ending = "rolled_back"
	EndedSuperseded Ending = "superseded"
	EndedStopped    Ending = "stopped"
)

// History reads a job's versions. The source and the options only say what to
// redact and who wrote each commit, and may be zero.
func (p *Planner) History(ctx context.Context, source Source, key Key, options Options) (*History, error) {
	client, k := p.cluster.Client, job.Key(key)
	jobs, err := client.Versions(ctx, k)
	if err != nil {
		return nil, err
	}
	if len(jobs) == 0 {
		return nil, fmt.Errorf("job %q has no history: Nomad has no such job, because it was never applied or has been purged", key)
	}
	deployments, err := client.Deployments(ctx, k)
	if err != nil {
		return nil, err
	}
	h := &History{Key: key}
	record, err := readableRecord(ctx, p.cluster.Book, k)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		h.Warnings = append(h.Warnings, "commits are not shown: "+err.Error())
	}
	var secrets *redact.Redactor
	if !options.ShowSecrets {
		secrets = redact.New(cmp.Or(source.Project, &spec.Project{}).Sensitive).With(jobs...)
	}
	for i, job := range jobs {
		v := describeVersion(jobs, i, deployments, record)
		v.Live = i == 0
		if state.Temporary(job) {
			v.Note = cmp.Or(v.Note, "a stage of a strictly paced rollout")
		}
		if earlier := jobs[i+1:]; len(earlier) > 0 {
			for _, c := range compare.Changes(asShown(earlier[0], record), asShown(job, record), secrets) {
				v.Changes = append(v.Changes, Change{c.Path, ChangeKind(c.Kind), c.Old, c.New, c.Unified, c.Redacted})
			}
			v.Note = cmp.Or(v.Note, repeatNote(job, earlier, len(v.Changes) > 0))
		}
		v.Note = secrets.Text(v.Note)
		h.Versions = append(h.Versions, v)
	}
	inheritCommits(h.Versions, jobs)
	addAuthors(h.Versions, source, secrets)
	return h, nil
}

// asShown leaves out what only jobctl has changed in a version: the stage of a strictly paced
// rollout, and the auto_promote that it withholds from a job with verify blocks.
func asShown(job *api.Job, r record.Record) *api.Job {
	if r.Notes.Verification.Auto {
		return state.WithoutAutoPromote(state.Unstaged(job))
	}
	return state.Unstaged(job)
}

func addAuthors(versions []Version, from Source, secrets *redact.Redactor) {
	for i, v := range versions {
		author, subject := source.Source(from).Describe(v.Commit)
		versions[i].Author, versions[i].Subject = author, secrets.Text(subject)
	}
}

// inheritCommits gives a revert or a scale the commit of the spec that it repeats.
func inheritCommits(versions []Version, jobs []*api.Job) {
	commits := map[string]string{}
	for i, job := range slices.Backward(jobs) {
		fingerprint := compare.Fingerprint(job)
		versions[i].Commit = cmp.Or(versions[i].Commit, commits[fingerprint])
		commits[fingerprint] = versions[i].Commit
	}
}

func readableRecord(ctx context.Context, book *ledger.Book, k job.Key) (record.Record, error) {
	record, _, err := book.Fetch(ctx, k)
	if err != nil {
		return record, err
	}
	forbidden, err := book.Forbidden(ctx, k.Scope())
	if forbidden {
		err = errors.New("the token may not read the Variables under " + ledger.Prefix)
	}
	return record, err
}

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

// repeatNote explains a version that brought no spec of its own.
func repeatNote(job *api.Job, earlier []*api.Job, changed bool) string {
	fingerprint := compare.Fingerprint(job)
	i := slices.IndexFunc(earlier, func(e *api.Job) bool { return compare.Fingerprint(e) == fingerprint })
	switch {
	case *job.Stop:
		return ""
	case i > 0:
		return fmt.Sprintf("back to the spec of version %d", *earlier[i].Version)
	case i == 0 && *earlier[0].Stop:
		return "started again"
	case i == 0 && changed:
		return "scaled"
	case i == 0:
		return "same spec, retried"
	case !changed:
		return "same spec, allocations replaced"
	}
	return ""
}
