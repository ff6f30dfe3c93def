package validate

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A Watch is a Variable that a job's templates render anew when it changes.
type Watch struct {
	Variable
	// Restarts says that one of those templates then restarts its task.
	Restarts bool
}

// Watches returns every Variable that the templates of a job in that scope read by a literal
// path, each once. Unlike Reads, it has those that they can do without.
func Watches(j *api.Job, in job.Scope) (watches []Watch) {
	for _, g := range j.TaskGroups {
		for _, t := range g.Tasks {
			for _, template := range t.Templates {
				mode := ptr.Value(template.ChangeMode)
				restarts := (mode == "" || mode == "restart") && !ptr.Value(template.Once)
				for _, v := range scanTemplate(template, scan{scope: in, guarded: true}).read {
					i := slices.IndexFunc(watches, func(w Watch) bool { return w.Variable == v })
					if i < 0 {
						i, watches = len(watches), append(watches, Watch{Variable: v})
					}
					watches[i].Restarts = watches[i].Restarts || restarts
				}
			}
		}
	}
	return watches
}
