package diff

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

// An assessor judges jobs by one source.
type assessor struct {
	cluster  *cluster.Cluster
	source   Source
	options  Options
	goals    *source.Goals
	redactor *redact.Redactor
	health   *cluster.HealthReader
	// objects are judged before the jobs.
	objects objectFindings
	// broken holds the files that do not load.
	broken map[string]bool
	// listed holds the regions whose whole ledger a plan has read.
	listed map[string]bool
	// detailed adds changes and estimates.
	detailed bool
	// unplanned says that the token may not ask the scheduler.
	unplanned atomic.Bool
}

func (p *Planner) assessor(from Source, options Options) *assessor {
	a := &assessor{cluster: p.cluster, source: from, options: options, goals: goalsOf(from, options), broken: map[string]bool{}}
	a.health = p.cluster.HealthReader()
	for _, e := range ptr.Value(from.Project).Errors {
		a.broken[e.File] = e.File != ""
	}
	if !options.ShowSecrets {
		a.redactor = a.goals.Secrets()
	}
	return a
}

// frame returns a plan with no jobs yet, and with what went wrong in the files.
func (a *assessor) frame() *Plan {
	plan := &Plan{
		Project: a.goals.Owner.Project, Target: a.goals.Owner.Target, Commit: a.source.Commit,
		Errors: []Problem{}, Jobs: []*Job{}, Source: a.source, Options: a.options,
	}
	if project := a.source.Project; project != nil {
		for _, e := range project.Errors {
			plan.Errors = append(plan.Errors, a.fileProblem(e))
		}
		for _, e := range project.Warnings {
			plan.Warnings = append(plan.Warnings, a.fileProblem(e))
		}
	}
	return plan
}

func (a *assessor) fileProblem(e *spec.Error) Problem {
	return Problem{File: e.File, Line: e.Line, Message: e.Message, Excerpt: a.redactor.Text(e.Excerpt), Job: e.Job}
}

func (a *assessor) problem(k Key, want *spec.Spec, err error) Problem {
	p, r := Problem{Namespace: k.Namespace, Job: k.ID}, a.redactor
	if want != nil {
		p.File, r = want.File, r.With(want.Job)
	}
	p.Message = fmt.Sprintf("job %q: %s", k.ID, a.hint(r.Text(err.Error())))
	return p
}

// judge judges a job that has been observed. It has no spec if it is not in Git.
func (a *assessor) judge(ctx context.Context, s *state.State, want *spec.Spec) (job *Job, err error) {
	if want == nil {
		job = a.untracked(s)
	} else if job, err = a.tracked(ctx, s, want); err != nil {
		return nil, err
	}
	if s.Leased {
		holder, err := a.cluster.Book.HolderOf(ctx, s.Key)
		if err == nil && holder != (ledger.Holder{}) {
			job.Lease = holder.String()
		}
	}
	return job, a.addFailing(ctx, job, s)
}

// fromSurvey returns nil unless the survey shows that there is nothing to look into.
func (a *assessor) fromSurvey(ctx context.Context, v *cluster.Survey, k Key, want *spec.Spec) (*Job, error) {
	key := job.Key(k)
	record, err := a.cluster.Book.Cached(key)
	if err != nil || v.Leases.Has(key) {
		return nil, err
	}
	stub := v.Jobs[key]
	if stub == nil {
		return a.absent(ctx, v, &state.State{Key: key, Record: record}, want)
	}
	if want != nil && record.Applied.Hash != "" && record.Applied.Hash != want.Hash() {
		return nil, nil
	}
	s := &state.State{}
	if want != nil {
		s.Job = state.ProvenJob(want.Job, want.Hash(), stub, record.Applied)
	}
	if s.Job == nil {
		if s.Job, err = a.cluster.Client.Job(ctx, key); s.Job == nil {
			return nil, err
		}
	}
	if s, err = a.cluster.FromSurvey(ctx, v, key, s.Job, record); s == nil || err != nil {
		return nil, err
	}
	v.FindRuns(s)
	j := a.atRest(s, want)
	if j == nil {
		return nil, nil
	}
	return j, a.addFailing(ctx, j, s)
}

// atRest describes a job that applying has nothing to do for, and returns nil for any other.
func (a *assessor) atRest(s *state.State, want *spec.Spec) *Job {
	health := s.Diagnose("").Health
	whole := health == state.Healthy || health == state.Complete || (health == state.Failing && s.Active() == nil)
	switch {
	case s.Record.Unverified():
		return nil // only its versions tell whether a scale has carried the verification on
	case want == nil && (whole || health == state.Stopped):
		return a.untracked(s)
	case want == nil || !whole:
		return nil
	}
	if d := state.Compare(s, want); d.Live {
		if step := a.next(s, want, d, ""); step.Outcome.Good() {
			return a.describe(s, want, d, step)
		}
	}
	return nil
}

// absent judges a job that the survey lacks. So does a namespace that the token may
// not read, which a plan must not take for an empty one; applying finds that out anyway.
func (a *assessor) absent(ctx context.Context, v *cluster.Survey, s *state.State, want *spec.Spec) (_ *Job, err error) {
	finished := want != nil && s.Record.Applied.Hash == want.Hash() && state.KindOf(want.Job).Finishes()
	if want == nil || len(v.Allocs[s.Key]) > 0 || (!a.options.Quick && !finished) {
		return nil, nil
	}
	if finished && !v.ListsJobsIn(s.Key.Namespace) {
		return nil, nil
	}
	if s.Servers, err = a.cluster.Client.Servers(ctx, s.Key.Region); err != nil {
		return nil, err
	}
	return a.tracked(ctx, s, want)
}

func (a *assessor) next(s *state.State, want *spec.Spec, d *state.Desired, frozen string) decide.Step {
	goal := a.goals.For(decide.Apply, want.ID, want, s.Record)
	goal.Desired, goal.Frozen = d, frozen
	return decide.Next(s, goal, decide.Memory{})
}

// compare does not ask the scheduler about a job whose namespace, pool or volume is yet to come.
func (a *assessor) compare(ctx context.Context, s *state.State, want *spec.Spec) (*state.Desired, error) {
	if a.objects.lacksPlace(Key(s.Key)) {
		return state.Compare(s, want), nil
	}
	return a.cluster.Compare(ctx, s, want)
}

func (a *assessor) tracked(ctx context.Context, s *state.State, want *spec.Spec) (*Job, error) {
	d, err := a.compare(ctx, s, want)
	if err != nil {
		return nil, err
	}
	frozen, err := a.frozen(ctx, s.Key)
	if err != nil {
		return nil, err
	}
	step := a.next(s, want, d, frozen)
	if step.Outcome == decide.Errored {
		return nil, errors.New(step.Reason)
	}
	job := a.describe(s, want, d, step)
	if step.Verdict.Frozen {
		job.Frozen = frozen
	}
	if a.detailed && !d.Live && job.Action != None {
		return job, a.detail(ctx, job, s, d)
	}
	return job, nil
}
