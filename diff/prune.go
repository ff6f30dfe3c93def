package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/policy"
)

// removal is what the ledger says was removed from Git.
type removal struct {
	keys []Key
	// doubts says why each of these other jobs is not pruned, though the run does not define it.
	doubts map[Key]string
	// unreadable and behind each rule out pruning.
	unreadable []error
	behind     string
}

func (r *removal) add(more removal) {
	r.keys = append(r.keys, more.keys...)
	r.unreadable = append(r.unreadable, more.unreadable...)
	r.behind = cmp.Or(r.behind, more.behind)
	if r.doubts == nil {
		r.doubts = map[Key]string{}
	}
	maps.Copy(r.doubts, more.doubts)
}

func (r *removal) doubted() []Key {
	return slices.SortedFunc(maps.Keys(r.doubts), func(x, y Key) int { return cmp.Compare(x.String(), y.String()) })
}

// removed finds this project's records whose jobs were removed from Git, in the cached ledger.
func (a *assessor) removed(region string) removal {
	keys, unreadable := a.cluster.Book.Keys(region)
	r := removal{doubts: map[Key]string{}, unreadable: unreadable}
	for _, k := range keys {
		stored, err := a.cluster.Book.Cached(k)
		if err != nil {
			r.unreadable = append(r.unreadable, err)
		}
		if err != nil || !a.goals.Owns(stored.Owner) || stored.Project == "" {
			continue
		}
		r.behind = cmp.Or(r.behind, a.goals.BehindRecord(stored))
		recorded := stored.Applied.Created != 0 && (stored.Applied.Outcome != record.Pruned || a.options.Purge)
		if !recorded && stored.Intent == (record.Intent{}) {
			continue
		}
		switch verdict := a.goals.Removal(k, stored); {
		case verdict.Proven:
			r.keys = append(r.keys, Key(k))
		case verdict.Doubt != "":
			r.doubts[Key(k)] = verdict.Doubt
		}
	}
	return r
}

// addRemoved lists the jobs to prune, in every namespace of the project's regions.
func (a *assessor) addRemoved(ctx context.Context, plan *Plan, surveys map[string]*cluster.Survey) error {
	var all removal
	seen := map[string]bool{}
	for _, region := range slices.Sorted(maps.Keys(surveys)) {
		// The agent's own region may be there twice: by its name, and without one.
		servers, err := a.cluster.Client.Servers(ctx, region)
		if err != nil && fatal(ctx, err) {
			return err
		}
		if err == nil && a.listed[region] && !seen[servers.Region] {
			seen[servers.Region] = true
			all.add(a.removed(region))
		}
	}
	freezes, err := a.goals.Holding(ctx, a.cluster.Book)
	if err != nil {
		return err
	}
	var jobs []*Job
	for _, k := range slices.Concat(all.keys, all.doubted()) {
		s, err := a.cluster.Observe(ctx, job.Key(k))
		switch {
		case err != nil && fatal(ctx, err):
			return err
		case err != nil:
			plan.Errors = append(plan.Errors, a.problem(k, nil, err))
		case all.doubts[k] != "":
			if s.Job != nil && !s.Stopped() {
				a.warnOfDoubt(plan, k, all.doubts[k])
			}
		default:
			if j := a.toPrune(s, freezes.Over(s.Key)); j != nil {
				a.addHints(j)
				jobs = append(jobs, j)
			}
		}
	}
	a.guardPruning(plan, jobs, all)
	plan.Jobs = append(plan.Jobs, jobs...)
	return nil
}

// warnOfDoubt says why a job that still runs, and that the run does not define, is not pruned.
func (a *assessor) warnOfDoubt(plan *Plan, k Key, doubt string) {
	if !a.source.Project.SettingsFor(k.ID).Protected {
		message := fmt.Sprintf("job %q is not in this run's files, but is not pruned: %s", k.String(), a.hint(doubt))
		plan.Warnings = append(plan.Warnings, Problem{Namespace: k.Namespace, Job: k.ID, Message: message})
	}
}

// toPrune describes a job that was removed from Git. It is nil if there is nothing to say:
// the job is gone, stopped, or no longer the one that was recorded.
func (a *assessor) toPrune(s *state.State, frozen string) *Job {
	over := s.Job == nil || decide.CurrentRecord(s, nil).Applied.Created != s.Created() || (s.Stopped() && !a.options.Purge)
	if over && !a.options.Prune {
		return nil
	}
	j := a.untracked(s)
	j.Sync, j.Action, j.Reason, j.Settled = Removed, Prune, "it was removed from Git", false
	goal := a.goals.For(decide.Prune, s.Key.ID, nil, s.Record)
	goal.Frozen = frozen
	switch step := decide.Next(s, goal, decide.Memory{}); {
	case a.source.Project.SettingsFor(s.Key.ID).Protected && over:
		return nil
	case a.source.Project.SettingsFor(s.Key.ID).Protected:
		j.Action, j.Reason, j.Settled = None, "it was removed from Git, and prune = false protects it", true
	case step.Outcome == decide.Blocked:
		j.Action, j.Reason, j.Sync = Hold, step.Reason, Sync(step.Verdict.Sync)
		if step.Verdict.Frozen {
			j.Frozen = frozen
		}
	case step.Outcome == decide.Unchanged:
		return nil
	case over:
		j.Reason = "it was removed from Git and no longer runs"
	default:
		j.Estimate = &Estimate{Stop: len(s.With(state.Ready, state.Starting, state.Unhealthy, state.Old))}
	}
	return j
}

// guardPruning holds every job back when a mistake may be why they seem removed.
func (a *assessor) guardPruning(plan *Plan, jobs []*Job, r removal) {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return j.Action != Prune })
	objects := prunedObjects(plan)
	if len(jobs)+len(objects) == 0 && !a.options.Prune {
		return
	}
	r.behind, r.unreadable = cmp.Or(r.behind, a.objects.left.behind), slices.Concat(r.unreadable, a.objects.left.unreadable)
	refusal := a.refusal(plan, jobs, r)
	var reason string
	switch {
	case refusal != "" && a.options.Prune:
		plan.Errors = append(plan.Errors, Problem{Message: "refusing to prune: " + refusal})
		// Git may well have it: that is what a refusal is for.
		reason = "it is not in this run's files, but is not pruned: " + refusal
	case refusal != "":
		plan.Warnings = append(plan.Warnings, Problem{Message: "--prune would be refused: " + refusal})
		return
	case r.behind != "":
		reason = notPruned + r.behind
	default:
		return
	}
	for _, j := range jobs {
		j.Action, j.Reason, j.Estimate = Hold, reason, nil
	}
	for _, o := range objects {
		o.Action, o.Reason = Hold, reason
	}
}

func (a *assessor) refusal(plan *Plan, jobs []*Job, r removal) string {
	project := a.source.Project
	pruning := policy.Pruning{
		Project: plan.Project, Jobs: len(project.Specs), BrokenFiles: len(project.Errors),
		Unreadable: r.unreadable, Limit: cmp.Or(a.options.MaxPrune, DefaultMaxPrune),
	}
	for _, j := range jobs {
		if j.Index != 0 {
			pruning.Removed++
		}
	}
	pruning.Objects = len(a.objects.declared)
	for _, o := range prunedObjects(plan) {
		if o.Index != 0 {
			pruning.RemovedObjects++
		}
	}
	if a.source.Incomplete != nil {
		pruning.Incomplete = a.source.Incomplete()
	}
	return pruning.Refusal()
}
