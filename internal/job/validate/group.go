package validate

import (
	"maps"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

func (c checker) group(job *api.Job, g *api.TaskGroup) {
	if *g.Name == "" {
		c.refuse("it has no name; give it one")
	}
	c.atLeast("count", *g.Count, 0)
	if *job.Type == api.JobTypeSystem && *g.Count > 1 {
		c.refuse("count is %d, but a system job runs once on each node; remove count", *g.Count)
	}
	c.lastsAtLeast("shutdown_delay", ptr.Value(g.ShutdownDelay), 0)
	c.in("ephemeral_disk", "").atLeast("size", ptr.Value(g.EphemeralDisk.SizeMB), 10)
	c.placement(job, g.Constraints, g.Affinities, g.Spreads)
	// A multiregion job takes its counts from its regions.
	if g.Scaling != nil && job.Multiregion == nil {
		c.in("scaling", "").scaling(g)
	}
	for _, name := range slices.Sorted(maps.Keys(g.Volumes)) {
		c.in("volume", name).volume(g, g.Volumes[name])
	}
	c.ports(g)
	c.groupServices(g)
	c.tasks(job, g)
}

func (c checker) scaling(g *api.TaskGroup) {
	if g.Scaling.Max == nil {
		c.refuse("max is not set; set it to the highest count to allow")
		return
	}
	count, least, most := int64(*g.Count), ptr.Value(g.Scaling.Min), *g.Scaling.Max
	switch {
	case least > most:
		c.refuse("min (%d) is above max (%d); lower min or raise max", least, most)
	case count < least || count > most:
		c.refuse("the group's count (%d) is not between min (%d) and max (%d); change one of them", count, least, most)
	}
}

func (c checker) volume(g *api.TaskGroup, v *api.VolumeRequest) {
	if v.Type != "host" && v.Type != "csi" {
		c.warn(`Nomad ignores a volume of type %q; set type to "host" or "csi"`, v.Type)
		return
	}
	if v.Source == "" {
		c.refuse("source is not set; name the host volume or CSI volume to use")
	}
	if v.Type == "csi" && (v.AccessMode == "" || v.AttachmentMode == "") {
		c.refuse("a CSI volume needs access_mode and attachment_mode; set both")
	}
	if v.PerAlloc && ptr.Value(ptr.Value(g.Update).Canary) > 0 {
		c.refuse("per_alloc leaves no volume for a canary; set the group's canary to 0, or remove per_alloc")
	}
}

func (c checker) tasks(job *api.Job, g *api.TaskGroup) {
	if len(g.Tasks) == 0 && !usesConnect(g) {
		c.refuse("it has no task; add a task block")
	}
	var names, leaders []string
	for _, t := range g.Tasks {
		names = append(names, t.Name)
		if t.Leader {
			leaders = append(leaders, t.Name)
		}
	}
	c.unique("task", names)
	if len(leaders) > 1 {
		c.refuse("more than one task is the leader (%s); keep leader = true in one", listOrNone(leaders))
	}
	for _, t := range g.Tasks {
		c.in("task", t.Name).task(job, g, t)
	}
}

// usesConnect reports whether the servers may add tasks and ports to the group.
func usesConnect(g *api.TaskGroup) bool {
	return slices.ContainsFunc(g.Services, func(s *api.Service) bool { return s.Connect != nil })
}
