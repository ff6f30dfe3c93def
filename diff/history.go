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
