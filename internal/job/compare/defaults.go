package compare

import (
	"reflect"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// AsWritten returns what a jobspec has to say for a server to store this job: no
// defaults, injections or jobctl_ meta. It is shaped like a jobspec, with static
// ports and the default identity among the others, and is not for submitting.
func AsWritten(stored *api.Job) *api.Job {
	n, _ := normalPair(stored, nil)
	if *n.Stop {
		enableScaling(n) // the stop disabled it
	}
	return withoutDefaults(n)
}

// withoutDefaults takes a job in the normal form. Its lists keep their length.
func withoutDefaults(normal *api.Job) *api.Job {
	j := Copy(normal)
	// What a group inherits, from a job that sets no more than this one has to.
	parent := &api.Job{ID: j.ID, Name: clone(j.Name), Type: clone(j.Type), Update: clone(j.Update)}
	if j.Update == nil && *j.Type == api.JobTypeService {
		j.Update = &api.UpdateStrategy{MaxParallel: new(0)}
		parent.Update = clone(j.Update)
	}
	forgoSystemUpdate(parent)
	parent.Canonicalize()

	for _, g := range j.TaskGroups {
		trimGroup(parent, g)
	}
	trimPlacement(j.Constraints, j.Affinities, j.Spreads)
	trim(j.Periodic, standard((*api.PeriodicConfig).Canonicalize))
	trim(j.ParameterizedJob, &api.ParameterizedJobConfig{Payload: "optional"})
	trim(j.Update, api.DefaultUpdateStrategy())
	if *j.Type == api.JobTypeService || *j.Type == api.JobTypeSystem {
		dropIfUnset(&j.Update, *j.Type == api.JobTypeService || !oldStyle(normal))
	}
	trim(j, &api.Job{
		Region: new(api.GlobalRegion), Namespace: new(defaultName), ID: clone(j.ID), Name: clone(j.ID), Type: new(api.JobTypeService),
		Priority: new(defaultPriority), Datacenters: []string{"*"}, NodePool: new(defaultName),
	})
	return j
}

// oldStyle reports whether a server before 1.10 may have stored j. There, a
// system job has an update block only if its spec does.
func oldStyle(j *api.Job) bool {
	return !slices.ContainsFunc(j.TaskGroups, func(g *api.TaskGroup) bool { return g.Consul == nil })
}

func trimGroup(parent *api.Job, g *api.TaskGroup) {
	base := &api.TaskGroup{}
	base.Canonicalize(parent)
	for _, t := range g.Tasks {
		trimTask(parent, g, t)
	}
	for _, s := range g.Services {
		trimService(parent, g, nil, s)
	}
	trimBlock(&g.RestartPolicy, base.RestartPolicy)
	trimBlock(&g.EphemeralDisk, base.EphemeralDisk)
	trimInherited(&g.ReschedulePolicy, base.ReschedulePolicy, api.NewDefaultReschedulePolicy(*parent.Type))
	trimInherited(&g.Update, base.Update, api.DefaultUpdateStrategy())
	trimInherited(&g.Migrate, base.Migrate, api.DefaultMigrateStrategy())
	trim(g.Disconnect, standard((*api.DisconnectStrategy).Canonicalize))
	trim(g.Consul, standard((*api.Consul).Canonicalize))
	dropIfUnset(&g.Consul, !needsConsulBlock(g)) // servers before 1.10 add it to every group
	trimPlacement(g.Constraints, g.Affinities, g.Spreads)
	trimNetworks(g.Networks)
	if g.Scaling != nil {
		trimScaling(g.Scaling)
		base.Count = new(-1) // count and min default to each other, so both stay
	}
	trim(g, &api.TaskGroup{Count: base.Count})
}

func trimScaling(p *api.ScalingPolicy) {
	trim(p, &api.ScalingPolicy{Enabled: new(true), Type: api.ScalingPolicyTypeHorizontal, Min: new(int64(-1))})
}

func trimTask(parent *api.Job, g *api.TaskGroup, t *api.Task) {
	base := &api.Task{}
	base.Canonicalize(g, parent)
	trimBlock(&t.RestartPolicy, base.RestartPolicy)
	trimBlock(&t.LogConfig, base.LogConfig)
	trimResources(&t.Resources)
	trim(t.Vault, standard((*api.Vault).Canonicalize))
	trim(t.Consul, standard((*api.Consul).Canonicalize))
	csi := &api.Task{CSIPluginConfig: &api.TaskCSIPluginConfig{}}
	slashPaths(csi)
	csi.CSIPluginConfig.Canonicalize()
	trim(t.CSIPluginConfig, csi.CSIPluginConfig)
	trimPlacement(t.Constraints, t.Affinities, nil)
	trimAll(t.VolumeMounts, standard((*api.VolumeMount).Canonicalize))
	trimAll(t.Artifacts, standard((*api.TaskArtifact).Canonicalize), func(a, base *api.TaskArtifact) {
		if *a.GetterMode == "file" {
			base.RelativeDest = nil
		}
	})
	trimAll(t.Templates, standard((*api.Template).Canonicalize), func(t, _ *api.Template) {
		trim(t.ChangeScript, standard((*api.ChangeScript).Canonicalize))
	})
	for _, p := range t.ScalingPolicies {
		trimScaling(p)
	}
	for _, s := range t.Services {
		trimService(parent, g, t, s)
	}
	trim(t, &api.Task{KillTimeout: base.KillTimeout})
}

func trimResources(p **api.Resources) {
	r, base := *p, api.DefaultResources()
	if ptr.Value(r.Cores) != 0 {
		base.CPU = nil
	}
	trimNetworks(r.Networks)
	trim(r.NUMA, standard((*api.NUMAResource).Canonicalize))
	for _, d := range r.Devices {
		trimPlacement(d.Constraints, d.Affinities, nil)
		trim(d, standard((*api.RequestedDevice).Canonicalize))
	}
	trimBlock(p, base)
}

func trimNetworks(networks []*api.NetworkResource) {
	for _, n := range networks {
		trim(n, &api.NetworkResource{})
		for i := range n.DynamicPorts {
			trim(&n.DynamicPorts[i], &api.Port{HostNetwork: defaultName})
		}
	}
}

func trimPlacement(constraints []*api.Constraint, affinities []*api.Affinity, spreads []*api.Spread) {
	trimAll(constraints, &api.Constraint{Operand: "="})
	trimAll(affinities, &api.Affinity{Operand: "=", Weight: new(int8(50))})
	trimAll(spreads, standard((*api.Spread).Canonicalize))
}

func trimService(parent *api.Job, g *api.TaskGroup, t *api.Task, s *api.Service) {
	for i := range s.Checks {
		trim(s.Checks[i].CheckRestart, standard((*api.CheckRestart).Canonicalize))
		trim(&s.Checks[i], &api.ServiceCheck{Name: checkName(s), TaskName: s.TaskName, OnUpdate: s.OnUpdate})
	}
	trim(s.Weights, standard((*api.ServiceWeights).Canonicalize))
	if s.Connect != nil {
		trimConnect(s.Connect)
	}
	base := &api.Service{}
	base.Canonicalize(t, g, parent)
	if t != nil {
		base.TaskName = t.Name
	}
	trim(s, base)
}

func trimConnect(c *api.ConsulConnect) {
	if t := c.SidecarTask; t != nil {
		base := standard((*api.SidecarTask).Canonicalize)
		trimResources(&t.Resources)
		trimBlock(&t.LogConfig, base.LogConfig)
		trimAll(t.VolumeMounts, standard((*api.VolumeMount).Canonicalize))
		trim(t, base)
	}
	if g := c.Gateway; g != nil {
		trimBlock(&g.Proxy, standard((*api.ConsulGatewayProxy).Canonicalize))
		trimAll(ptr.Value(g.Ingress).Listeners, standard((*api.ConsulIngressListener).Canonicalize))
	}
}

// standard returns an empty block with its defaults filled in.
func standard[T any](canonicalize func(*T)) *T {
	v := new(T)
	canonicalize(v)
	return v
}

// trim clears the attributes of v that mean the same as those of base.
func trim[T any](v, base *T) {
	if v == nil {
		return
	}
	got, want := reflect.ValueOf(v).Elem(), reflect.ValueOf(base).Elem()
	t := schema()[got.Type()]
	for _, f := range append([]field{{index: t.label}}, t.fields...) {
		if f.index < 0 || innermost(got.Field(f.index).Type()).Kind() == reflect.Struct {
			continue
		}
		if compare(attributeOf(f, got.Field(f.index)), attributeOf(f, want.Field(f.index))) == 0 {
			got.Field(f.index).SetZero()
		}
	}
}

// trimAll lets adjust change an item, or its copy of base, first.
func trimAll[T any](list []*T, base *T, adjust ...func(item, base *T)) {
	for _, item := range list {
		own := *base
		for _, f := range adjust {
			f(item, &own)
		}
		trim(item, &own)
	}
}

// trimBlock is trim for a block that is there whether or not a jobspec has it.
func trimBlock[T any](p **T, base *T) {
	trim(*p, base)
	dropIfUnset(p, true)
}

// trimInherited is trimBlock if the job hands down such a block, and otherwise trim.
func trimInherited[T any](p **T, inherited, standard *T) {
	if inherited != nil {
		trimBlock(p, inherited)
	} else {
		trim(*p, standard)
	}
}

func dropIfUnset[T any](p **T, droppable bool) {
	if droppable && *p != nil && reflect.ValueOf(*p).Elem().IsZero() {
		*p = nil
	}
}
