package diff

import (
	"slices"

	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job/validate"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/text/words"
)

// objectFindings are the objects of a plan, and what went wrong with them. The zero value is
// that of a project without a manage block.
type objectFindings struct {
	// entries is sorted by key.
	entries          []*Object
	errors, warnings []Problem
	left             removal
	// declared holds the keys of all the project's objects.
	declared map[object.Key]bool
	// awaited holds, for each job, the objects that are written before it.
	awaited map[Key][]*Object
}

// addTo gives a plan the objects. Its jobs have to be there already.
func (f objectFindings) addTo(plan *Plan) {
	plan.Errors, plan.Warnings = append(plan.Errors, f.errors...), append(plan.Warnings, f.warnings...)
	jobs := map[Key]*Job{}
	for i, j := range plan.Jobs {
		jobs[j.Key] = j
		if awaited := f.awaited[j.Key]; len(awaited) > 0 && (j.Action == Create || j.Action == Update) {
			waiting := *j // a watcher shares its jobs between plans
			waiting.Waits = append([]string{describeAwaited(awaited)}, j.Waits...)
			plan.Jobs[i] = &waiting
		}
	}
	for _, shared := range f.entries {
		o := *shared
		o.Restarts = slices.DeleteFunc(slices.Clone(o.Restarts), func(k Key) bool {
			return jobs[k] != nil && (jobs[k].Health == Absent || jobs[k].Health == Stopped)
		})
		for _, plugin := range hidden.Of(o).Plugins {
			if j := jobs[Key(plugin)]; j != nil && !j.Settled && o.Writes() {
				o.Waits = append(o.Waits, plugin.String()+", which runs its plugin, to be healthy")
			}
		}
		plan.Objects = append(plan.Objects, &o)
	}
}

func describeAwaited(awaited []*Object) string {
	var names []string
	for _, o := range awaited {
		names = append(names, o.String())
	}
	return words.List(names) + " to be applied"
}

// provides reports whether the project declares a Variable.
func (f objectFindings) provides(v validate.Variable) bool { return f.declared[variableKey(v)] }

// lacksPlace reports whether the plan creates something without which the scheduler cannot judge a job.
func (f objectFindings) lacksPlace(k Key) bool {
	return slices.ContainsFunc(f.awaited[k], func(o *Object) bool {
		return o.Action == Create && o.Kind != object.Variable && o.Kind != object.Policy
	})
}
