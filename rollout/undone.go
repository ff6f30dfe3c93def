package rollout

import (
	"fmt"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/text/redact"
)

// undone says in a few words what a correction of drift sets back: "count 3 → 1".
func undone(live, corrected *api.Job, secrets *redact.Redactor) string {
	const mostChanges = 3
	changes := compare.Changes(live, corrected, secrets)
	var parts []string
	for _, c := range changes[:min(len(changes), mostChanges)] {
		if len(live.TaskGroups) == 1 {
			c.Path = strings.TrimPrefix(c.Path, "group["+*live.TaskGroups[0].Name+"].")
		}
		parts = append(parts, describeChange(c))
	}
	if more := len(changes) - mostChanges; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}

func describeChange(c compare.Change) string {
	const longestValues = 100
	switch {
	case c.Kind == compare.Removed:
		return c.Path + " removed"
	case c.Kind == compare.Added:
		return c.Path + " put back"
	case c.Redacted || c.Old+c.New == "" || len(c.Old+c.New) > longestValues:
		return c.Path + " set back"
	}
	return c.Path + " " + c.Old + " → " + c.New
}
