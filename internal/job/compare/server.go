package compare

import (
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

const noDiff = "None"

// Confirmed reports whether a difference that Compare found is real, given the
// plan endpoint's diff for desired. It is not when the server finds the groups
// and tasks concerned unchanged, or would itself fill in what desired lacks.
// With no diff from the server, every difference counts.
func Confirmed(live, desired *api.Job, server *api.JobDiff) bool {
	if live == nil || desired == nil || server == nil {
		return !Equal(live, desired)
	}
	return slices.ContainsFunc(differencesOf(normalPair(live, AsStored(live, desired, server))), func(d difference) bool {
		if d.group == "" {
			return server.Type != noDiff || missedByServer(d)
		}
		// The server compares groups and tasks in full, though it may not name what differs.
		group := find(server.TaskGroups, func(g *api.TaskGroupDiff) bool { return g.Name == d.group })
		if group == nil || group.Type == noDiff {
			return group == nil && server.Type != noDiff
		}
		task := find(group.Tasks, func(t *api.TaskDiff) bool { return t.Name == d.task })
		return task == nil || task.Type != noDiff
	})
}

// missedByServer reports whether the plan endpoint may overlook this difference outside the groups.
func missedByServer(d difference) bool {
	block, _, _ := strings.Cut(strings.NewReplacer("[", ".", " ", ".").Replace(d.path), ".")
	return !slices.Contains([]string{"region", "name", "type", "priority", "all_at_once", "node_pool", "meta", "stop"}, block)
}

// AsStored returns a copy of desired with what the server's own configuration adds
// to it: the default priority, node pool and workload identities. A stored job
// does not say which of these came from its spec, so Compare takes them for
// removed; compare with the settled job to show only what would really change.
//
// server is the plan endpoint's diff for desired. Without one, AsStored takes the
// identities to be the server's, and leaves the rest.
func AsStored(live, desired *api.Job, server *api.JobDiff) *api.Job {
	j := Copy(desired)
	if live == nil || j == nil {
		return j
	}
	if server != nil && ptr.Value(j.Priority) == 0 && !editsField(server.Fields, "Priority") {
		j.Priority = clone(live.Priority)
	}
	if server != nil && ptr.Value(j.NodePool) == "" && !editsField(server.Fields, "NodePool") {
		j.NodePool = clone(live.NodePool)
	}
	for _, g := range j.TaskGroups {
		if old := lookupGroup(live, ptr.Value(g.Name)); old != nil {
			diff := find(ptr.Value(server).TaskGroups, func(d *api.TaskGroupDiff) bool { return d.Name == ptr.Value(g.Name) })
			settleGroup(live, old, g, ptr.Value(diff))
		}
	}
	return j
}

func settleGroup(job *api.Job, live, g *api.TaskGroup, server api.TaskGroupDiff) {
	settleServices(job, live, nil, g.Services, server.Objects)
	for _, t := range g.Tasks {
		old := lookupTask(live, t.Name)
		if old == nil {
			continue
		}
		objects := ptr.Value(find(server.Tasks, func(d *api.TaskDiff) bool { return d.Name == t.Name })).Objects
		settleServices(job, live, old, t.Services, objects)
		for _, id := range old.Identities {
			wanted := (t.Vault != nil && strings.HasPrefix(id.Name, "vault_")) ||
				(consulIdentity(id) && (t.Consul != nil || g.Consul != nil || len(t.Templates) > 0))
			own := find(t.Identities, func(own *api.WorkloadIdentity) bool { return own.Name == id.Name })
			if wanted && own == nil && !editsIdentity(objects, id.Name) {
				t.Identities = append(t.Identities, clone(id))
			}
		}
	}
}

// settleServices takes the live group, and the live task unless the services are the group's.
func settleServices(j *api.Job, g *api.TaskGroup, t *api.Task, services []*api.Service, server []*api.ObjectDiff) {
	live := g.Services
	if t != nil {
		live = t.Services
	}
	for _, s := range services {
		named := api.Service{Name: s.Name}
		named.Canonicalize(t, g, j)
		name := serviceName(j, g, t, named.Name)
		old := find(live, func(old *api.Service) bool {
			return old.Identity != nil && old.Provider == api.ServiceProviderConsul && (old.Name == name || old.Name == interpolate(j, g, name))
		})
		if s.Identity != nil || old == nil || s.Provider == "nomad" {
			continue
		}
		if !slices.ContainsFunc(server, func(d *api.ObjectDiff) bool {
			return d.Name == "Service" && editsIdentity(d.Objects, old.Identity.Name)
		}) {
			s.Identity = clone(old.Identity)
		}
	}
}

func editsField(fields []*api.FieldDiff, name string) bool {
	return slices.ContainsFunc(fields, func(f *api.FieldDiff) bool { return f.Name == name && f.Type != noDiff })
}

func editsIdentity(objects []*api.ObjectDiff, name string) bool {
	return slices.ContainsFunc(objects, func(d *api.ObjectDiff) bool {
		named := find(d.Fields, func(f *api.FieldDiff) bool { return f.Name == "Name" })
		return d.Name == "Identity" && d.Type != noDiff && (named == nil || named.Old == name)
	})
}
