package lab

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// logIfFailed gives a failed test Nomad's view of the namespace, as far as Nomad answers.
func (c *Cluster) logIfFailed(t testing.TB) {
	if !t.Failed() {
		return
	}
	var text strings.Builder
	deployments, _, _ := c.API.Deployments().List(nil)
	for _, d := range deployments {
		fmt.Fprintf(&text, "deployment of %s version %d: %s, %s\n", d.JobID, d.JobVersion, d.Status, d.StatusDescription)
		for name, g := range d.TaskGroups {
			fmt.Fprintf(&text, "  %s: %d desired, %d placed, %d healthy, %d unhealthy, promoted %t\n",
				name, g.DesiredTotal, g.PlacedAllocs, g.HealthyAllocs, g.UnhealthyAllocs, g.Promoted)
		}
	}
	allocs, _, _ := c.API.Allocations().List(nil)
	for _, a := range allocs {
		fmt.Fprintf(&text, "allocation %.8s %s version %d on %s: %s, desired %s %s\n",
			a.ID, a.Name, a.JobVersion, a.NodeName, a.ClientStatus, a.DesiredStatus, a.DesiredDescription)
		for _, name := range slices.Sorted(maps.Keys(a.TaskStates)) {
			task := a.TaskStates[name]
			fmt.Fprintf(&text, "  %s: %s, failed %t, %d restarts\n", name, task.State, task.Failed, task.Restarts)
		}
	}
	evaluations, _, _ := c.API.Evaluations().List(nil)
	for _, e := range evaluations {
		if e.Status == "pending" || e.Status == "blocked" {
			fmt.Fprintf(&text, "evaluation of %s by %s: %s\n", e.JobID, e.TriggeredBy, e.Status)
		}
	}
	t.Logf("Nomad %s, namespace %s:\n%s", c.Version, c.Namespace, text.String())
}
