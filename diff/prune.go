package diff

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// removal is what the ledger says was removed from Git.
type removal struct {
	keys []Key
	// unreadable and behind each rule out pruning.
	unreadable []error
	behind     bool
}

func (r *removal) add(more removal) {
	r.keys, r.unreadable, r.behind = append(r.keys, more.keys...), append(r.unreadable, more.unreadable...), r.behind || more.behind
}

// removed finds this project's records whose jobs were removed from Git, in the cached ledger.
func (a *assessor) removed(region string) (r removal) {
	project := a.source.Project
	keys, unreadable := a.cluster.Book.Keys(region)
	r.unreadable = unreadable
	for _, k := range keys {
		stored, err := a.cluster.Book.Cached(k)
		if err != nil {
			r.unreadable = append(r.unreadable, err)
		}
		if err != nil || stored.Owner != a.goals.Owner || stored.Project == "" {
			continue
		}
		r.behind = r.behind || a.goals.For(decide.Prune, k.ID, nil, stored).Behind != ""
		recorded := stored.Applied.Created != 0 && (stored.Applied.Outcome != record.Pruned || a.options.Purge)
		if (recorded || stored.Intent != record.Intent{}) && project.Left(stored.File, k.Namespace, k.ID) {
			r.keys = append(r.keys, Key(k))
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
		if err == nil && surveys[region] == nil {
			_, _, err = a.cluster.Refresh(ctx, region, cluster.Variables, 0)
		}
		if err != nil && fatal(ctx, err) {
			return err
		}
		if err == nil && !seen[servers.Region] {
			seen[servers.Region] = true
			all.add(a.removed(region))
		}
	}
	var jobs []*Job
	for _, k := range all.keys {
		s, err := a.cluster.Observe(ctx, job.Key(k))
		switch {
		case err != nil && fatal(ctx, err):
			return err
		case err != nil:
			plan.Errors = append(plan.Errors, a.problem(k, nil, err))
		default:
			if j := a.toPrune(s); j != nil {
				jobs = append(jobs, j)
			}
		}
	}
	a.guardPruning(plan, jobs, all)
	plan.Jobs = append(plan.Jobs, jobs...)
	return nil
}

// toPrune describes a job that was removed from Git. It is nil if there is nothing to say:
// the job is gone, stopped, or no longer the one that was recorded.
func (a *assessor) toPrune(s *state.State) *Job {
	over := s.Job == nil || decide.CurrentRecord(s, nil).Applied.Created != s.Created() || (s.Stopped() && !a.options.Purge)
	if over && !a.options.Prune {
		return nil
	}
	j := a.untracked(s)
	j.Sync, j.Action, j.Reason, j.Settled = Removed, Prune, "it was removed from Git", false
	goal := a.goals.For(decide.Prune, s.Key.ID, nil, s.Record)
	switch step := decide.Next(s, goal, decide.Memory{}); {
	case a.source.Project.SettingsFor(s.Key.ID).Protected && over:
		return nil
	case a.source.Project.SettingsFor(s.Key.ID).Protected:
		j.Action, j.Reason, j.Settled = None, "it was removed from Git, and prune = false protects it", true
	case step.Outcome == decide.Blocked:
		j.Action, j.Reason, j.Sync = Hold, step.Reason, Sync(step.Verdict.Sync)
	case step.Outcome == decide.Unchanged:
		return nil
	case over:
		j.Reason = "it was removed from Git and no longer runs"
	default:
		j.Estimate = &Estimate{Stop: len(s.With(state.Ready, state.Starting, state.Unhealthy, state.Old))}
	}
	return j
}

// guardPruning holds every job back when a mistake may be why they seem to have left.
func (a *assessor) guardPruning(plan *Plan, jobs []*Job, r removal) {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return j.Action != Prune })
	if len(jobs) == 0 && !a.options.Prune {
		return
	}
	refusal := a.refusal(plan, jobs, r)
	switch {
	case refusal != "" && a.options.Prune:
		plan.Errors = append(plan.Errors, Problem{Message: "refusing to prune: " + refusal})
	case refusal != "":
		plan.Warnings = append(plan.Warnings, Problem{Message: "--prune would be refused: " + refusal})
		return
	case r.behind:
		refusal = "a newer commit has covered this project; pull, or override that with --allow-older"
	default:
		return
	}
	for _, j := range jobs {
		j.Action, j.Reason, j.Estimate = Hold, "it was removed from Git, but is not pruned: "+refusal, nil
	}
}

func (a *assessor) refusal(plan *Plan, jobs []*Job, r removal) string {
	project, limit := a.source.Project, a.options.MaxPrune
	if limit == 0 {
		limit = DefaultMaxPrune
	}
	running := len(slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return j.Index == 0 }))
	switch {
	case len(project.Errors) > 0:
		return "some files failed to load; fix them first"
	case len(project.Specs) == 0:
		return "no jobs were found; check the folder, and include and exclude in jobctl.hcl"
	case plan.Project == "":
		return `the project has no name to own jobs by; set project = "NAME" in jobctl.hcl, or give the repository a remote`
	case len(r.unreadable) > 0:
		return r.unreadable[0].Error()
	case running > limit:
		return fmt.Sprintf("%d jobs were removed from Git, and the limit is %d; if that is right, raise --max-prune", running, limit)
	case a.source.Incomplete != nil:
		return a.source.Incomplete()
	}
	return ""
}
