package compare

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

const (
	defaultName     = "default" // of a namespace, node pool, cluster, host network or identity
	defaultPriority = 50
)

// OwnMetaPrefix starts the keys of job meta that jobctl sets, and no spec does.
const OwnMetaPrefix = "jobctl_"

// normal returns a copy of j in the normal form, which is the same for a spec
// and for what any server stores for it.
func normal(j *api.Job) *api.Job {
	j = Copy(j)
	normalize(j, nil)
	return j
}

// normalPair is normal for two jobs that are to be compared.
func normalPair(live, desired *api.Job) (l, d *api.Job) {
	l, d = Copy(live), Copy(desired)
	if l != nil && d != nil {
		align(l, d)
	}
	normalize(d, l)
	normalize(l, nil)
	for _, j := range []*api.Job{l, d} {
		if j != nil {
			maps.DeleteFunc(j.Meta, func(key, _ string) bool { return strings.HasPrefix(key, OwnMetaPrefix) })
			// The stage of a strictly paced rollout packs whole specs, where no redactor sees their secrets.
			for _, c := range j.Constraints {
				if strings.HasPrefix(c.LTarget, OwnMetaPrefix) {
					c.RTarget = "(packed)"
				}
			}
		}
	}
	return l, d
}

// normalize works in place. If j is a spec, live is the job that it would replace.
func normalize(j, live *api.Job) {
	if j == nil {
		return
	}
	if ptr.Value(j.CreateIndex) != 0 {
		live = nil
	}
	for _, g := range j.TaskGroups {
		for _, t := range g.Tasks {
			slashPaths(t)
		}
	}
	j.Canonicalize()
	normalizeJob(j)
	for _, g := range j.TaskGroups {
		normalizeGroup(j, g)
		removeConnectInjections(j, g)
		removeImpliedConstraints(j, g, lookupGroup(live, *g.Name))
	}
	j.ConsulNamespace, j.VaultNamespace = nil, nil
}

// slashPaths sets the defaults that package api would build with a backslash on Windows.
func slashPaths(t *api.Task) {
	for _, a := range t.Artifacts {
		if a.RelativeDest == nil && ptr.Value(a.GetterMode) == "file" {
			a.RelativeDest = new(path.Join("local", path.Base(ptr.Value(a.GetterSource))))
		}
	}
	if c := t.CSIPluginConfig; c != nil {
		c.StagePublishBaseDir = cmp.Or(c.StagePublishBaseDir, "/local/csi")
	}
}

func normalizeJob(j *api.Job) {
	*j.Namespace = cmp.Or(*j.Namespace, defaultName)
	*j.NodePool = cmp.Or(*j.NodePool, defaultName)
	*j.Priority = cmp.Or(*j.Priority, defaultPriority)
	if len(j.Datacenters) == 0 {
		j.Datacenters = []string{"*"}
	}
	slices.Sort(j.Datacenters)
	if p := j.ParameterizedJob; p != nil {
		p.Payload = cmp.Or(p.Payload, "optional")
	}
	// These have gone into the groups. The job keeps only the pace of a system job.
	j.Reschedule, j.Migrate = nil, nil
	if u := j.Update; u != nil && *u.MaxParallel > 0 {
		j.Update = &api.UpdateStrategy{Stagger: u.Stagger, MaxParallel: u.MaxParallel}
	} else {
		j.Update = nil
	}
}

func normalizeGroup(j *api.Job, g *api.TaskGroup) {
	if r := g.ReschedulePolicy; r != nil && onEveryNode(j) && *r.Attempts == 0 && !*r.Unlimited {
		g.ReschedulePolicy = nil
	}
	maps.DeleteFunc(g.Volumes, func(_ string, v *api.VolumeRequest) bool { return v.Type != "host" && v.Type != "csi" })
	normalizeScaling(g.Scaling)
	normalizeNetworks(g.Networks)
	for _, s := range g.Services {
		normalizeService(j, g, nil, s)
	}
	for _, t := range g.Tasks {
		normalizeTask(j, g, t)
	}
}

func onEveryNode(j *api.Job) bool {
	return ptr.Value(j.Type) == api.JobTypeSystem || ptr.Value(j.Type) == api.JobTypeSysbatch
}

func normalizeTask(j *api.Job, g *api.TaskGroup, t *api.Task) {
	*t.KillTimeout = cmp.Or(*t.KillTimeout, 5*time.Second)
	t.LogConfig.Enabled = nil
	normalizeResources(t.Resources)
	if t.Lifecycle != nil && t.Lifecycle.Hook == "" {
		t.Lifecycle = nil
	}
	if t.Schedule != nil && t.Schedule.Cron == nil {
		t.Schedule = nil
	}
	if v := t.Vault; v != nil {
		*v.Namespace = cmp.Or(*v.Namespace, *j.VaultNamespace)
		*v.ChangeMode = cmp.Or(*v.ChangeMode, "restart")
		*v.ChangeSignal = strings.ToUpper(*v.ChangeSignal)
	}
	for _, p := range t.ScalingPolicies {
		p.Canonicalize(0)
		normalizeScaling(p)
	}
	for _, s := range t.Services {
		normalizeService(j, g, t, s)
	}
	normalizeIdentities(t)
}

// normalizeIdentities lists the default identity, unnamed, among the others, as a jobspec does.
func normalizeIdentities(t *api.Task) {
	own := t.Identity
	t.Identity = nil
	t.Identities = slices.DeleteFunc(t.Identities, func(id *api.WorkloadIdentity) bool {
		id.ChangeSignal = strings.ToUpper(id.ChangeSignal)
		if id.Name != "" && id.Name != defaultName {
			return false
		}
		own = id
		return true
	})
	if own == nil {
		return
	}
	own.ChangeSignal = strings.ToUpper(own.ChangeSignal)
	if own.Name == "" || own.Name == defaultName {
		own.Name, own.Audience = "", nil
	}
	if !empty(own) {
		t.Identities = slices.Insert(t.Identities, 0, own)
	}
}

func normalizeScaling(p *api.ScalingPolicy) {
	if p != nil {
		p.Max = new(ptr.Or(p.Max, -1))
	}
}

func normalizeResources(r *api.Resources) {
	r.DiskMB = nil
	normalizeNetworks(r.Networks)
}

// normalizeNetworks lists static ports among the others, as a jobspec does.
func normalizeNetworks(networks []*api.NetworkResource) {
	for _, n := range networks {
		for i := range n.DynamicPorts {
			n.DynamicPorts[i].Value = 0
		}
		n.Device, n.ReservedPorts, n.DynamicPorts = "", nil, append(n.ReservedPorts, n.DynamicPorts...)
		for i, p := range n.DynamicPorts {
			n.DynamicPorts[i].HostNetwork = cmp.Or(p.HostNetwork, defaultName)
		}
	}
}

// normalizeService takes a nil task for a group's service.
func normalizeService(j *api.Job, g *api.TaskGroup, t *api.Task, s *api.Service) {
	s.Name = serviceName(j, g, t, s.Name)
	if t != nil {
		s.TaskName = cmp.Or(s.TaskName, t.Name)
	} else if s.Connect != nil && s.Connect.Native && len(g.Tasks) == 1 {
		s.TaskName = cmp.Or(s.TaskName, g.Tasks[0].Name)
	}
	s.CheckRestart = nil // it has gone into the checks
	for i := range s.Checks {
		c := &s.Checks[i]
		c.Name = cmp.Or(c.Name, checkName(s))
		c.Advertise = ""
		if t != nil || c.TaskName == "" {
			c.TaskName = s.TaskName
		}
	}
	if id := s.Identity; id != nil && s.Provider == api.ServiceProviderConsul {
		id.Name, id.ServiceName = "", "" // the server sets both
	}
	if s.Connect != nil {
		normalizeConnect(s.Connect)
	}
}

func serviceName(j *api.Job, g *api.TaskGroup, t *api.Task, name string) string {
	if !strings.Contains(name, "${") {
		return name
	}
	task := "group"
	if t != nil {
		task = t.Name
	}
	return strings.NewReplacer("${JOB}", *j.Name, "${TASKGROUP}", *g.Name, "${TASK}", task,
		"${BASE}", *j.Name+"-"+*g.Name+"-"+task).Replace(name)
}

func checkName(s *api.Service) string { return fmt.Sprintf("service: %q check", s.Name) }

func normalizeConnect(c *api.ConsulConnect) {
	if t := c.SidecarTask; t != nil {
		t.LogConfig.Enabled = nil
		normalizeResources(t.Resources)
	}
	if g := c.Gateway; g != nil && g.Proxy == nil {
		g.Proxy = &api.ConsulGatewayProxy{}
		g.Proxy.Canonicalize()
	}
	if c.SidecarService == nil || c.SidecarService.Proxy == nil {
		return
	}
	p := c.SidecarService.Proxy
	p.Expose, p.ExposeConfig = cmp.Or(p.ExposeConfig, p.Expose), nil
	if e := p.Expose; e != nil && e.Path != nil {
		e.Paths, e.Path = e.Path, nil
	}
	for _, u := range p.Upstreams {
		dropIfEmpty(&u.MeshGateway)
	}
}

func lookupGroup(j *api.Job, name string) *api.TaskGroup {
	if j == nil {
		return nil
	}
	return find(j.TaskGroups, func(g *api.TaskGroup) bool { return ptr.Value(g.Name) == name })
}

func lookupTask(g *api.TaskGroup, name string) *api.Task {
	if g == nil {
		return nil
	}
	return find(g.Tasks, func(t *api.Task) bool { return t.Name == name })
}

func find[T any](list []*T, match func(*T) bool) *T {
	for _, item := range list {
		if item != nil && match(item) {
			return item
		}
	}
	return nil
}
