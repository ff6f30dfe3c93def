package diff

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// detail adds what would change in the job, and what that does to its allocations.
func (a *assessor) detail(ctx context.Context, j *Job, s *state.State, d *state.Desired) error {
	if s.Job != nil || !a.options.Quick {
		if err := a.addChanges(ctx, j, s, d); err != nil {
			return err
		}
	}
	if j.Action == Create || j.Action == Update {
		a.warn(ctx, j, s, d)
	}
	return nil
}

func (a *assessor) addChanges(ctx context.Context, j *Job, s *state.State, d *state.Desired) error {
	run, desired, live := d.DryRun, d.Job, state.Unstaged(s.Job)
	placeless := a.objects.lacksPlace(j.Key)
	if s.Job == nil && !placeless {
		var err error
		if run, err = a.cluster.Client.DryRun(nomad.WithTokensOf(ctx, j.Spec), s.Key, d.Job); err != nil && !errors.Is(err, nomad.ErrForbidden) {
			return err
		}
	} else if s.Job != nil {
		desired = compare.AsStored(live, desired, ptr.Value(run).Diff)
	}
	for _, c := range compare.Changes(live, desired, a.redactor) {
		j.Changes = append(j.Changes, Change{c.Path, ChangeKind(c.Kind), c.Old, c.New, c.Unified, c.Redacted})
	}
	switch {
	case (j.Action != Create && j.Action != Update) || state.Temporary(s.Job):
	case placeless:
	case run == nil:
		a.unplanned.Store(true)
	default:
		kind := state.KindOf(d.Job)
		e := estimate(run, s, d.Job)
		j.Placement = state.Unplaced(run.FailedTGAllocs, d.Job, e.Create+e.Replace+e.InPlace > 0)
		if !kind.Parent() {
			j.Estimate = e
		}
		for _, warning := range nomad.Warnings(run.Warnings) {
			j.Warnings = append(j.Warnings, "Nomad warns: "+a.redactor.Text(warning))
		}
		if preempted := len(ptr.Value(run.Annotations).PreemptedAllocs); preempted > 0 {
			j.Warnings = append(j.Warnings, "it would preempt "+words.Count(preempted, "allocation", "allocations")+" of "+victims(run.Annotations))
		}
	}
	return nil
}

func victims(a *api.PlanAnnotations) string {
	var jobs []string
	for _, alloc := range a.PreemptedAllocs {
		jobs = append(jobs, alloc.JobID)
	}
	slices.Sort(jobs)
	return words.List(slices.Compact(jobs))
}

// estimate counts to the rollout's end. The scheduler only counts its first batch.
func estimate(run *api.JobPlanResponse, s *state.State, job *api.Job) *Estimate {
	e, kind, alive := &Estimate{}, state.KindOf(job), aliveByGroup(s)
	for name, u := range ptr.Value(run.Annotations).DesiredTGUpdates {
		e.InPlace += int(u.InPlaceUpdate)
		e.Stop += int(u.Stop)
		e.Canaries += int(u.Canary)
		if g := job.LookupTaskGroup(name); kind == state.Service && g != nil {
			// The first batch may be all placements or all canaries, but in the end the count runs.
			kept := min(alive[name], state.CountOf(g))
			e.Create += state.CountOf(g) - kept
			e.Replace += max(0, kept-int(u.InPlaceUpdate))
			continue
		}
		e.Create += state.Placements(u, kind, s.Servers)
		if u.DestructiveUpdate+u.Canary > 0 {
			e.Replace += max(int(u.DestructiveUpdate), alive[name]-int(u.Stop+u.InPlaceUpdate))
		}
	}
	return e
}
