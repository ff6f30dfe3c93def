package diff

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// warn adds what submitting the spec would do that its author is unlikely to expect.
func (a *assessor) warn(ctx context.Context, j *Job, s *state.State, d *state.Desired) {
	warnings := a.missingVariables(ctx, s.Key, d.Job)
	if s.Job != nil {
		warnings = slices.Concat(warnings, renamedGroups(s, d), notReloaded(s, d))
	}
	if s.Job != nil && !a.options.RetryFailed {
		warnings = append(warnings, broughtBack(j, s, d)...)
	}
	warnings = append(warnings, a.unsentTokens(ctx, j)...)
	for _, warning := range warnings {
		j.Warnings = append(j.Warnings, a.redactor.Text(warning))
	}
}

func (a *assessor) unsentTokens(ctx context.Context, j *Job) []string {
	if j.Spec == nil {
		return nil
	}
	if consul, vault := j.Spec.Tokens(); consul+vault == "" {
		return nil
	}
	if servers, err := a.cluster.Client.Servers(ctx, j.Region); err != nil || !servers.AnyFrom(nomad.TokensDropped) {
		return nil
	}
	return []string{"consul_token and vault_token are not sent, since Nomad takes neither from 1.10 on; remove them, and use workload identities"}
}

// aliveByGroup counts the allocations that run and are meant to.
func aliveByGroup(s *state.State) map[string]int {
	alive := map[string]int{}
	for _, a := range s.With(state.Ready, state.Starting, state.Unhealthy, state.Old) {
		alive[a.TaskGroup]++
	}
	return alive
}

// groupsOnlyIn returns the names of the groups that job has and other lacks.
func groupsOnlyIn(job, other *api.Job) (names []string) {
	for _, g := range job.TaskGroups {
		if name := ptr.Value(g.Name); other.LookupTaskGroup(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// renamedGroups takes a group that goes while another comes for a renamed one. Nomad
// sees two unrelated groups, so no rolling update leads from one to the other.
func renamedGroups(s *state.State, d *state.Desired) (warnings []string) {
	live, alive := state.Unstaged(s.Job), aliveByGroup(s)
	added := groupsOnlyIn(d.Job, live)
	if len(added) == 0 || !s.Kind().Rolls() {
		return nil
	}
	for _, name := range groupsOnlyIn(live, d.Job) {
		if alive[name] > 0 {
			warnings = append(warnings, fmt.Sprintf(
				"group %s is renamed or replaced (new: %s), so Nomad stops its %s at once, before any new one is healthy; to avoid the gap, apply with both groups first, then remove %[1]s",
				name, words.List(added), words.Count(alive[name], "allocation", "allocations")))
		}
	}
	return warnings
}

// notReloaded asks the dry run which allocations stay, since that differs between releases of Nomad.
func notReloaded(s *state.State, d *state.Desired) []string {
	if d.DryRun == nil || !s.Kind().Rolls() || state.Temporary(s.Job) {
		return nil
	}
	var inPlace []string
	for name, updates := range ptr.Value(d.DryRun.Annotations).DesiredTGUpdates {
		if updates.InPlaceUpdate > 0 {
			inPlace = append(inPlace, name)
		}
	}
	paths := compare.NotReloaded(s.Job, compare.AsStored(s.Job, d.Job, d.DryRun.Diff), inPlace)
	if len(paths) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the change to %s will not reach running allocations, only new ones; to replace them, run `jobctl force --replace %s` after applying",
		words.List(paths), s.Key.Argument())}
}

// broughtBack warns of a spec that has everything that a rollback or an abort undid. A hold
// knows only the exact spec, so any other edit gets past it. If one of the undone fields has
// changed, that may be the fix.
func broughtBack(j *Job, s *state.State, d *state.Desired) []string {
	for _, past := range slices.Backward(undoneVersions(s)) {
		undone, restored := s.Stored(past.Version), restoredAfter(s, past.Version)
		if undone == nil || restored == nil {
			continue
		}
		bad, desired := undone.Job, d.Job
		if stage, err := state.StageOf(bad); err == nil {
			bad = stage.New
		}
		if j.Spec.Volatile() {
			desired = j.Spec.KeepLive(bad)
		}
		paths := compare.Repeated(restored, bad, compare.AsStored(bad, desired, nil))
		// What is live again already is not brought back by this change.
		paths = slices.DeleteFunc(paths, func(path string) bool {
			return !slices.ContainsFunc(j.Changes, func(c Change) bool { return c.Path == path })
		})
		if len(paths) == 0 {
			continue
		}
		verb := "rolled back"
		if past.Outcome == record.Aborted {
			verb = "aborted"
		}
		return []string{fmt.Sprintf("this brings back what was %s in version %d: %s; unless that is meant, undo it in Git first", verb, past.Version, words.List(paths))}
	}
	return nil
}

// undoneVersions returns the versions that someone rolled back or aborted. One that
// had failed before that is recorded as failed, and only its hold says what was done.
func undoneVersions(s *state.State) []record.Past {
	hold := record.Past{Version: s.Record.Hold.Version, Outcome: s.Record.Hold.Outcome}
	all := s.Record.Outcomes(s.Created())
	if len(all) > 0 {
		all = append(all, hold)
	}
	return slices.DeleteFunc(all, func(p record.Past) bool { return p.Outcome != record.RolledBack && p.Outcome != record.Aborted })
}

// restoredAfter returns the job that took the place of a version, or nil.
func restoredAfter(s *state.State, version uint64) *api.Job {
	for _, v := range slices.Backward(s.Versions) {
		if v.Number > version && v.Spec != s.SpecOf(version) && !state.Temporary(v.Job) {
			return v.Job
		}
	}
	return nil
}
