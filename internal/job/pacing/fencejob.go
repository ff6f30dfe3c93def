package pacing

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

const nodeID = "${node.unique.id}"

// fence returns the job that keeps each node where the stage has it.
func fence(st state.Stage) *api.Job {
	job := compare.Copy(st.Old)
	// With no update block, one evaluation makes the whole move and schedules no other.
	job.Meta, job.Constraints, job.Update, job.TaskGroups = nil, nil, nil, nil
	job.Datacenters = slices.Compact(slices.Sorted(slices.Values(slices.Concat(datacenters(st.Old), datacenters(st.New)))))
	if pool(st.Old) != pool(st.New) {
		job.NodePool = new(api.NodePoolAll)
	}
	real := st.Old
	if st.Switched > 0 {
		real = st.New
	}
	for _, g := range groupsWithin(job, st.Old) {
		if !slices.Contains(st.Groups, *g.Name) {
			job.TaskGroups = append(job.TaskGroups, g)
		}
	}
	away := st.Copied
	if st.Vacant {
		away = slices.Concat(away, st.Batch)
	}
	for _, g := range groupsWithin(job, real) {
		if slices.Contains(st.Groups, *g.Name) {
			for _, id := range away {
				g.Constrain(api.NewConstraint(nodeID, "!=", id))
			}
			job.TaskGroups = append(job.TaskGroups, g)
		}
	}
	for _, g := range groupsWithin(job, st.New) {
		if slices.Contains(st.Groups, *g.Name) {
			job.TaskGroups = append(job.TaskGroups, copyOn(st.Copied, g, state.Canonical(st.New)))
		}
	}
	return job
}

// groupsWithin returns a spec's groups as they have to be in another job, with what the
// spec says for all of them. Tasks see the same meta, so none is restarted for that.
func groupsWithin(job, spec *api.Job) []*api.TaskGroup {
	spec = compare.Copy(spec)
	if own := datacenters(spec); slices.ContainsFunc(job.Datacenters, func(dc string) bool { return !slices.Contains(own, dc) }) {
		patterns := make([]string, len(own))
		for i, glob := range own {
			patterns[i] = strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*")
		}
		spec.Constrain(api.NewConstraint("${node.datacenter}", api.ConstraintRegex, "^("+strings.Join(patterns, "|")+")$"))
	}
	if pool(spec) != pool(job) {
		spec.Constrain(api.NewConstraint("${node.pool}", "=", pool(spec)))
	}
	for _, g := range spec.TaskGroups {
		meta := map[string]string{}
		maps.Copy(meta, spec.Meta)
		maps.Copy(meta, g.Meta)
		g.Name, g.Meta, g.Update = new(ptr.Value(g.Name)), meta, nil
		g.Constraints = slices.Concat(spec.Constraints, g.Constraints)
	}
	return spec.TaskGroups
}

func datacenters(job *api.Job) []string {
	if len(job.Datacenters) == 0 {
		return []string{"*"}
	}
	return job.Datacenters
}

func pool(job *api.Job) string { return cmp.Or(ptr.Value(job.NodePool), api.NodePoolDefault) }

// copyOn turns a group into its copy for some nodes. Its services keep the names that
// they have in the canonical job, which may derive from the group's.
func copyOn(nodes []string, g *api.TaskGroup, canonical *api.Job) *api.TaskGroup {
	name := *g.Name
	keepNames := func(services, named []*api.Service, base string) {
		expand := strings.NewReplacer("${TASKGROUP}", name, "${NOMAD_GROUP_NAME}", name, "${BASE}", base)
		for i, s := range services {
			s.Name = expand.Replace(named[i].Name)
		}
	}
	named, base := canonical.LookupTaskGroup(name), *canonical.Name+"-"+name+"-"
	keepNames(g.Services, named.Services, base+"group")
	for i, t := range g.Tasks {
		keepNames(t.Services, named.Tasks[i].Services, base+t.Name)
	}
	g.Name, g.Scaling = new(state.CopyOf(name)), nil
	// A count of 0 would not do for no nodes: old servers read that as 1 in a system job.
	return g.Constrain(api.NewConstraint(nodeID, api.ConstraintSetContainsAny, cmp.Or(strings.Join(nodes, ","), "none")))
}
