package compare

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// align completes desired where its meaning depends on the server that stored live.
func align(live, desired *api.Job) {
	if region := ptr.Value(desired.Region); region == "" || region == api.GlobalRegion {
		desired.Region = clone(live.Region)
	}
	if ptr.Value(desired.Namespace) == "" {
		desired.Namespace = clone(live.Namespace)
	}
	if live.Update != nil && ptr.Value(live.Update.MaxParallel) == 0 {
		forgoSystemUpdate(desired)
	}
	for _, g := range desired.TaskGroups {
		if old := lookupGroup(live, ptr.Value(g.Name)); old != nil {
			alignConsul(old, g, ptr.Value(desired.ConsulNamespace))
		}
	}
	// From 1.10.2, stopping a job also disables its scaling policies.
	if ptr.Value(live.Stop) {
		enableScaling(live)
		enableScaling(desired)
	}
}

// forgoSystemUpdate spells out what a system job with no update block means
// before 1.11, which gives it the default one.
func forgoSystemUpdate(j *api.Job) {
	if ptr.Value(j.Type) != api.JobTypeSystem || j.Update != nil {
		return
	}
	var never time.Duration
	j.Update = &api.UpdateStrategy{
		Stagger: new(never), MaxParallel: new(0), HealthCheck: new(""),
		MinHealthyTime: new(never), HealthyDeadline: new(never), ProgressDeadline: new(never),
	}
	for _, g := range j.TaskGroups {
		if g.Update != nil {
			g.Update.Canonicalize()
		}
	}
}

// alignConsul allows for the consul block that every group gets before 1.10.
// From then on an empty one only switches on the tasks' Consul identities.
func alignConsul(live, desired *api.TaskGroup, namespace string) {
	if live.Consul == nil || desired.Consul != nil || needsConsulBlock(desired) {
		return
	}
	if c := *live.Consul; namespace == "" && (c == api.Consul{} || c == api.Consul{Cluster: defaultName}) {
		live.Consul = nil
	} else {
		desired.Consul = &api.Consul{}
	}
}

func needsConsulBlock(g *api.TaskGroup) bool {
	return slices.ContainsFunc(g.Tasks, func(t *api.Task) bool {
		return t.Consul == nil && slices.ContainsFunc(t.Identities, consulIdentity)
	})
}

func consulIdentity(id *api.WorkloadIdentity) bool { return strings.HasPrefix(id.Name, "consul_") }

func enableScaling(j *api.Job) {
	for _, g := range j.TaskGroups {
		if g.Scaling != nil {
			g.Scaling.Enabled = nil
		}
		for _, t := range g.Tasks {
			for _, p := range t.ScalingPolicies {
				p.Enabled = nil
			}
		}
	}
}
