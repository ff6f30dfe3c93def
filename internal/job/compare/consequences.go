package compare

import (
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// readAtStart holds the fields of a job, group or task that count only when an allocation is
// placed or started. Nomad updates allocations in place for them, and their clients carry on as before.
var readAtStart = []string{"restart", "kill_timeout", "kill_signal", "leader", "lifecycle", "logs", "affinity", "spread"}

// field returns the name of the block or attribute of the job, group or task that a place lies in.
func (p place) field() string {
	rest := strings.TrimPrefix(p.path, "group["+p.group+"].")
	rest = strings.TrimPrefix(rest, "task["+p.task+"].")
	if end := strings.IndexAny(rest, ".["); end >= 0 {
		return rest[:end]
	}
	return rest
}

// NotReloaded returns the paths of the changes that do not reach the allocations of these
// groups when they are updated in place.
func NotReloaded(live, desired *api.Job, groups []string) (paths []string) {
	if len(groups) == 0 {
		return nil
	}
	for _, d := range differencesOf(normalPair(live, desired)) {
		if (d.group == "" || slices.Contains(groups, d.group)) && slices.Contains(readAtStart, d.field()) {
			paths = append(paths, d.path)
		}
	}
	return slices.Compact(paths)
}

// Repeated returns the paths at which undone differs from before, if desired differs from
// before in all the same ways. Otherwise it returns nil. Counts are left out.
func Repeated(before, undone, desired *api.Job) (paths []string) {
	again := differencesOf(normalPair(before, desired))
	for _, d := range differencesOf(normalPair(before, undone)) {
		if d.field() == "count" {
			continue
		}
		if !slices.ContainsFunc(again, func(a difference) bool { return a.path == d.path && compare(a.now, d.now) == 0 }) {
			return nil
		}
		paths = append(paths, d.path)
	}
	return slices.Compact(paths)
}
