package rollout

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/ptr"
)

// Apply carries out a plan and follows each rollout to its end. It returns one
// result per job, in the plan's order, and then one per object that has not Failed; when ctx ends, the unfinished ones are
// Blocked. An error means that no job was changed.
//
// The plan has to come from a diff.Planner. One that went through JSON has lost its
// specs, and is refused.
func (e *Engine) Apply(ctx context.Context, plan *diff.Plan) ([]Result, error) {
	if !hasSpecs(plan) || !hasObjects(plan) {
		return nil, errNoSpecs
	}
	r := e.newRun(plan.Source, plan.Options)
	objects := r.newObjectOrder(plan)
	if err := objects.applyClusterWide(ctx); err != nil {
		return nil, err
	}
	housed := slices.DeleteFunc(slices.Clone(plan.Jobs), func(j *diff.Job) bool { return objects.lacksNamespace(j.Namespace) })
	touched, err := r.cover(ctx, housed)
	if err != nil {
		return nil, err
	}
	if err := r.addChanged(ctx, plan.Jobs, touched); err != nil {
		return nil, err
	}
	results := make([]Result, len(plan.Jobs))
	order := newOrder(r, plan.Jobs, touched, objects)
	objects.start(ctx, objects.declared(true), order)
	// outcomes are those of the stages so far.
	var outcomes []Outcome
	for _, stage := range policy.Stages() {
		mayPrune, _ := policy.MayPrune(len(plan.Errors), outcomes)
		var members []int
		var wg sync.WaitGroup
		for i, j := range plan.Jobs {
			if order.stageOf(j) != stage {
				continue
			}
			members = append(members, i)
			if stage == policy.PruneJobs {
				wg.Go(func() { results[i] = r.prune(ctx, j, mayPrune) })
			} else {
				wg.Go(func() { results[i] = order.apply(ctx, j) })
			}
		}
		wg.Wait()
		for _, i := range members {
			outcomes = append(outcomes, results[i].Outcome)
		}
		switch stage {
		case policy.ApplyJobs:
			outcomes = append(outcomes, objects.outcomes()...)
		case policy.PruneJobs:
			mayPrune, _ = policy.MayPrune(len(plan.Errors), outcomes)
			objects.prune(ctx, mayPrune)
		default:
		}
	}
	return append(results, objects.results()...), nil
}

var errNoSpecs = errors.New("the plan lacks its specs, as one that went through JSON does; apply the plan that Planner.Plan returned")

// hasSpecs reports whether each job without a spec is really not in Git, and so may be pruned.
func hasSpecs(plan *diff.Plan) bool {
	project := plan.Source.Project
	inGit := map[diff.Key]bool{}
	for _, s := range ptr.Value(project).Specs {
		inGit[diff.KeyOf(s)] = true
	}
	return !slices.ContainsFunc(plan.Jobs, func(j *diff.Job) bool { return j.Spec == nil && (project == nil || inGit[j.Key]) })
}

// addChanged adds the settled jobs that someone has changed or stopped since the plan.
func (r *run) addChanged(ctx context.Context, jobs []*diff.Job, touched map[diff.Key]bool) error {
	settled := map[job.Scope][]*diff.Job{}
	for _, j := range jobs {
		if scope := job.Key(j.Key).Scope(); j.Spec != nil && j.Settled && !touched[j.Key] {
			settled[scope] = append(settled[scope], j)
		}
	}
	for scope, jobs := range settled {
		indexes, err := r.liveIndexes(ctx, scope, jobs)
		if errors.Is(err, nomad.ErrUnavailable) {
			return err
		}
		// After any other failure, each job's loop looks for itself.
		for _, j := range jobs {
			touched[j.Key] = err != nil || indexes[j.ID] != j.Index
		}
	}
	return nil
}

// liveIndexes returns the JobModifyIndex of jobs of one namespace by their ID, in one request.
func (r *run) liveIndexes(ctx context.Context, scope job.Scope, jobs []*diff.Job) (map[string]uint64, error) {
	client, indexes := r.engine.cluster.Client, map[string]uint64{}
	if len(jobs) == 1 {
		live, err := client.Job(ctx, job.Key(jobs[0].Key))
		indexes[jobs[0].ID] = ptr.Value(ptr.Value(live).JobModifyIndex)
		return indexes, err
	}
	stubs, _, err := client.ListJobs(ctx, nomad.Selection{Scope: scope}, 0)
	for _, stub := range stubs {
		indexes[stub.ID] = stub.JobModifyIndex
	}
	return indexes, err
}

// cover records the run's commit for every job before anything else, so that an older
// run leaves them alone while this one still waits. It also proves the right to write.
// It returns the jobs that another run has been at since the plan, or still is.
func (r *run) cover(ctx context.Context, jobs []*diff.Job) (touched map[diff.Key]bool, err error) {
	book := r.engine.cluster.Book
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *diff.Job) bool { return j.Spec == nil })
	edits, leases := map[job.Key]ledger.Edit{}, map[job.Scope]ledger.LeaseSet{}
	for _, j := range jobs {
		k := job.Key(j.Key)
		edits[k] = func(found record.Record) (record.Record, error) {
			return r.goals.For(decide.Apply, j.ID, j.Spec, found).Cover(found, j.File), nil
		}
		if leases[k.Scope()] == nil {
			if leases[k.Scope()], err = r.load(ctx, k.Scope()); err != nil {
				return nil, err
			}
		}
	}
	failures, touched := book.UpdateAll(ctx, edits), map[diff.Key]bool{}
	for _, j := range jobs {
		k := job.Key(j.Key)
		if err := failures[k]; errors.Is(err, nomad.ErrForbidden) || errors.Is(err, nomad.ErrUnavailable) {
			return nil, err
		}
		// Any other failure is one job's own, and its loop reports it.
		found, err := book.Cached(k)
		moved := j.Index != 0 && found.Applied.Index != j.Index
		if err != nil || failures[k] != nil || moved || found.Intent != (record.Intent{}) || found.Pruning() || leases[k.Scope()].Has(k) {
			touched[j.Key] = true
		}
	}
	return touched, nil
}

// load reads a namespace's ledger, and returns its leases.
func (r *run) load(ctx context.Context, scope job.Scope) (ledger.LeaseSet, error) {
	leases, _, err := r.engine.cluster.Book.Load(ctx, scope, 0)
	if errors.Is(err, nomad.ErrForbidden) {
		err = nil // the first write says so, with the policy that it needs
	}
	return leases, err
}

func (r *run) prune(ctx context.Context, j *diff.Job, mayPrune bool) Result {
	l := r.loop(decide.Prune, j.Key, nil)
	l.binding = r.bindingTo(j)
	switch {
	case j.Action == diff.None:
		return Result{Key: j.Key, Outcome: Unchanged, Reason: j.Reason}
	case j.Key == r.engine.options.Last:
		return l.reporter.finish(Unchanged, "it was removed from Git, but jobctl never prunes its own job", 0)
	case !r.options.Prune:
		return l.reporter.finish(Unchanged, "it was removed from Git and keeps running; --prune stops it", 0)
	case j.Action == diff.Hold:
		return l.reporter.finish(Blocked, j.Reason, 0)
	case !mayPrune:
		return l.reporter.finish(Blocked, "it was removed from Git, and is pruned only once every other job has succeeded", 0)
	}
	return l.complete(ctx)
}
