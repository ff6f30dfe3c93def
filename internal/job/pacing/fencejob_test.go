package pacing

import (
	"fmt"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/state"
)

func ingress() *api.Job {
	return &api.Job{ID: new("ingress"), TaskGroups: []*api.TaskGroup{api.NewTaskGroup("main", 1).AddTask(&api.Task{Name: "app"})}}
}

func TestAFenceKeepsWhatIsSaidForTheWholeJob(t *testing.T) {
	old, next := ingress(), ingress()
	old.Meta, old.Datacenters = map[string]string{"release": "1", "team": "edge"}, []string{"eu-*"}
	old.TaskGroups[0].Meta = map[string]string{"team": "own"}
	next.Meta, next.Datacenters, next.NodePool = map[string]string{"release": "2"}, []string{"eu-*", "us"}, new("edge")
	next.TaskGroups[0].Services = []*api.Service{{Name: "${TASKGROUP}-http"}}
	next.TaskGroups[0].Tasks[0].Services = []*api.Service{{}}
	job := fence(state.Stage{Old: old, New: next, Groups: []string{"main"}, Copied: []string{"a"}})
	held, copied := job.TaskGroups[0], job.TaskGroups[1]
	constraints := func(g *api.TaskGroup) (all []string) {
		for _, c := range g.Constraints {
			all = append(all, c.LTarget+" "+c.Operand+" "+c.RTarget)
		}
		return all
	}
	for _, tc := range []struct{ got, want string }{
		{fmt.Sprint(job.Meta, job.Datacenters, " ", *job.NodePool), "map[] [eu-* us] all"},
		{fmt.Sprint(held.Meta, copied.Meta), "map[release:1 team:own] map[release:2]"},
		{fmt.Sprint(constraints(held)), "[${node.datacenter} regexp ^(eu-.*)$ ${node.pool} = default ${node.unique.id} != a]"},
		{fmt.Sprint(constraints(copied)), "[${node.pool} = edge ${node.unique.id} set_contains_any a]"},
		{copied.Services[0].Name + " " + copied.Tasks[0].Services[0].Name, "main-http ingress-main-app"},
	} {
		if tc.got != tc.want {
			t.Errorf("got %s, want %s", tc.got, tc.want)
		}
	}
}
