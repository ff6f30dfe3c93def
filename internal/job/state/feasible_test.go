package state

import (
	"slices"
	"testing"

	"github.com/hashicorp/nomad/api"
)

func TestConstraints(t *testing.T) {
	node := &api.Node{
		ID: "1234", Name: "edge-1", Datacenter: "dc1", NodeClass: "edge", NodePool: "default",
		Attributes: map[string]string{"cpu.numcores": "10", "nomad.version": "1.11.0-beta.1", "kernel.name": "linux"},
		Meta:       map[string]string{"roles": "web, cache"},
	}
	for _, tc := range []struct {
		left, operator, right string
		want                  bool
	}{
		{"${attr.kernel.name}", "=", "linux", true},
		{"${attr.kernel.name}", "", "windows", false},
		{"${node.class}", "is", "edge", true},
		{"${node.unique.name}", "regexp", `^edge-\d$`, true},
		{"${node.unique.id}", "set_contains_any", "1233,1234", true},
		{"${meta.roles}", "set_contains", "cache,web", true},
		{"${meta.roles}", "set_contains", "cache,db", false},
		{"${meta.absent}", "=", "", false},
		{"${meta.absent}", "!=", "db", true},
		{"${meta.absent}", "is_not_set", "", true},
		{"${meta.roles}", "is_set", "", true},
		{"${attr.cpu.numcores}", ">", "9", true}, // as numbers, not as text
		{"${attr.cpu.numcores}", "<=", "10", true},
		{"${attr.cpu.numcores}", "<", "10", false},
		{"${node.datacenter}", "<", "dc2", true},
		{"${attr.nomad.version}", "semver", ">= 1.9.0, < 1.11.0", true},
		{"${attr.nomad.version}", "semver", "!= 1.11.0-beta.1", false},
		{"${attr.nomad.version}", "version", ">= 1.9.0", false},
		{"", "distinct_hosts", "true", true},
		{"${node.pool}", "no such operator", "default", false},
	} {
		if got := meets(node, api.NewConstraint(tc.left, tc.operator, tc.right)); got != tc.want {
			t.Errorf("%s %s %s: got %v", tc.left, tc.operator, tc.right, got)
		}
	}
}

func TestTargets(t *testing.T) {
	for name, tc := range map[string]struct {
		job    api.Job
		change func(*api.NodeListStub)
		want   bool
	}{
		"any datacenter by default": {api.Job{}, nil, true},
		"a datacenter glob":         {api.Job{Datacenters: []string{"us-*", "eu-*"}}, nil, true},
		"another datacenter":        {api.Job{Datacenters: []string{"us-*"}}, nil, false},
		"another pool":              {api.Job{}, func(n *api.NodeListStub) { n.NodePool = "gpu" }, false},
		"the pool of all nodes":     {api.Job{NodePool: new("all")}, func(n *api.NodeListStub) { n.NodePool = "gpu" }, true},
		"down":                      {api.Job{}, func(n *api.NodeListStub) { n.Status = "down" }, false},
		"draining":                  {api.Job{}, func(n *api.NodeListStub) { n.Drain = true }, false},
		"ineligible":                {api.Job{}, func(n *api.NodeListStub) { n.SchedulingEligibility = "ineligible" }, false},
	} {
		node := &api.NodeListStub{Datacenter: "eu-1", Status: "ready", SchedulingEligibility: "eligible"}
		if tc.change != nil {
			tc.change(node)
		}
		if got := Targets(&tc.job, node); got != tc.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestUnplaced(t *testing.T) {
	filtered := &api.AllocationMetric{NodesEvaluated: 3, ConstraintFiltered: map[string]int{"${meta.role} = db": 2, "missing drivers": 1}}
	full := &api.AllocationMetric{NodesEvaluated: 2, NodesExhausted: 2, DimensionExhausted: map[string]int{"memory": 1, "network: reserved port collision http=80": 1}}
	for name, tc := range map[string]struct {
		metric *api.AllocationMetric
		kind   Kind
		want   []string
	}{
		"filtered":                     {filtered, Service, []string{"group g cannot be placed: the constraint ${meta.role} = db rules out 2 nodes, the driver docker is missing on 1 node"}},
		"filtered is normal on system": {filtered, System, nil},
		"exhausted never is":           {full, System, []string{"group g cannot be placed: not enough memory on 1 node, port http=80 is taken on 1 node"}},
	} {
		job := &api.Job{Type: new(string(tc.kind)), TaskGroups: []*api.TaskGroup{{Name: new("g"), Tasks: []*api.Task{{Driver: "docker"}}}}}
		if got := Unplaced(map[string]*api.AllocationMetric{"g": tc.metric}, job, true); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
