package logs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
)

// startedTasks returns the names of the tasks that have a log, sorted.
func startedTasks(a health.Alloc) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.TaskStates)), func(task string) bool { return a.TaskStates[task].StartedAt.IsZero() })
}

// A place is what allocations take over from each other.
type place struct{ name, node string }

func placeOf(a health.Alloc) place {
	if a.JobType == api.JobTypeSystem || a.JobType == api.JobTypeSysbatch {
		return place{a.Name, a.NodeID}
	}
	return place{name: a.Name}
}

// current returns the allocations that tell how a job is: those that are alive, and the
// last one in each place if it has crashed or done its work. If there are none, it returns
// those that ran last.
func current(all []health.Alloc) []health.Alloc {
	started := slices.DeleteFunc(slices.Clone(all), func(a health.Alloc) bool { return len(startedTasks(a)) == 0 })
	newest := map[place]uint64{}
	var lastVersion uint64
	for _, a := range started {
		newest[placeOf(a)] = max(newest[placeOf(a)], a.CreateIndex)
		lastVersion = max(lastVersion, a.JobVersion)
	}
	anyAlive := slices.ContainsFunc(started, health.Alloc.Alive)
	chosen := slices.DeleteFunc(started, func(a health.Alloc) bool {
		last := a.CreateIndex == newest[placeOf(a)] && a.JobVersion == lastVersion
		tells := !anyAlive || a.Failed() || a.Wanted()
		return !a.Alive() && (!last || !tells)
	})
	slices.SortFunc(chosen, func(a, b health.Alloc) int {
		return cmp.Or(cmp.Compare(a.JobVersion, b.JobVersion), cmp.Compare(a.Name, b.Name), cmp.Compare(a.CreateIndex, b.CreateIndex))
	})
	return chosen
}
