package compare

import (
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

const signalsAttribute = "${attr.os.signals}"

// removeImpliedConstraints takes out the constraints that a server adds for the
// features that g uses. A spec's own copy of one stays if live, the group that
// it replaces, lacks it: not every release adds them all.
func removeImpliedConstraints(j *api.Job, g, live *api.TaskGroup) {
	var had []*api.Constraint
	if live != nil {
		had = live.Constraints
	}
	if len(g.Constraints) > 0 {
		g.Constraints = without(g.Constraints, impliedForGroup(j, g), had, live != nil)
	}
	for _, t := range g.Tasks {
		if len(t.Constraints) == 0 {
			continue
		}
		old := lookupTask(live, t.Name)
		if old != nil {
			had = old.Constraints
		}
		t.Constraints = without(t.Constraints, append(forServices(t.Services), forPartition(t.Consul)...), had, old != nil)
	}
}

func without(list []*api.Constraint, implied []api.Constraint, had []*api.Constraint, replaces bool) []*api.Constraint {
	return slices.DeleteFunc(list, func(c *api.Constraint) bool {
		fresh := replaces && find(had, func(old *api.Constraint) bool { return *old == *c }) == nil
		return !fresh && slices.Contains(implied, *c)
	})
}

func impliedForGroup(j *api.Job, g *api.TaskGroup) []api.Constraint {
	implied := slices.Concat(forServices(g.Services), forPartition(g.Consul), forSignals(g), forSecrets(j))
	for _, n := range g.Networks {
		if n.Mode != "bridge" {
			continue
		}
		for _, plugin := range []string{"bridge", "firewall", "host-local", "loopback", "portmap"} {
			implied = append(implied, atLeast("plugins.cni.version."+plugin, "0.4.0"))
		}
	}
	for _, t := range g.Tasks {
		implied = slices.Concat(implied, forServices(t.Services), forTask(t))
	}
	return implied
}

func forTask(t *api.Task) []api.Constraint {
	var implied []api.Constraint
	switch {
	case t.Vault == nil:
	case t.Vault.Cluster == defaultName:
		implied = append(implied, atLeast("vault.version", "0.6.1"))
	default:
		implied = append(implied, atLeast("vault."+t.Vault.Cluster+".version", "1.11.0"))
	}
	if t.Resources.NUMA != nil {
		implied = append(implied, atLeast("nomad.version", "1.6.3-dev"), equals("kernel.name", "linux"))
	}
	if t.Schedule != nil {
		implied = append(implied, atLeast("nomad.version", "1.8.0-dev"))
	}
	if slices.ContainsFunc(t.Identities, func(id *api.WorkloadIdentity) bool { return id.Name != "" }) {
		implied = append(implied, forIdentities())
	}
	return implied
}

func forIdentities() api.Constraint { return atLeast("nomad.version", "1.7.0-a") }

func forServices(services []*api.Service) []api.Constraint {
	var implied []api.Constraint
	for _, s := range services {
		if s.Provider == api.ServiceProviderConsul {
			version := consulAttribute(s.Cluster, "version")
			implied = append(implied, atLeast(version, "1.7.0"), atLeast(version, "1.8.0"))
		} else {
			implied = append(implied, equals("nomad.service_discovery", "true"))
			if len(s.Checks) > 0 {
				implied = append(implied, atLeast("nomad.version", "1.4.0"))
			}
		}
		if s.Identity != nil || (s.Connect != nil && len(ptr.Value(s.Connect.SidecarTask).Identities) > 0) {
			implied = append(implied, forIdentities())
		}
		if s.Connect != nil && ptr.Value(ptr.Value(s.Connect.SidecarService).Proxy).TransparentProxy != nil {
			implied = append(implied, atLeast("plugins.cni.version.consul-cni", "1.4.2"), atLeast("nomad.version", "1.8.0-dev"))
		}
	}
	return implied
}

func forPartition(c *api.Consul) []api.Constraint {
	if c == nil || c.Partition == "" {
		return nil
	}
	return []api.Constraint{equals(consulAttribute(c.Cluster, "partition"), c.Partition)}
}

// forSecrets covers the whole job, since every group gets them all.
func forSecrets(j *api.Job) []api.Constraint {
	var implied []api.Constraint
	for _, g := range j.TaskGroups {
		for _, t := range g.Tasks {
			for _, s := range t.Secrets {
				implied = append(implied, api.Constraint{LTarget: attribute("plugins.secrets." + s.Provider + ".version"), Operand: "is_set"})
			}
		}
	}
	return implied
}

func forSignals(g *api.TaskGroup) []api.Constraint {
	signals := []string{""}
	for _, s := range g.Services {
		signals = append(signals, ptr.Value(ptr.Value(s.Connect).SidecarTask).KillSignal)
	}
	for _, t := range g.Tasks {
		signals = append(signals, t.KillSignal)
		if t.Vault != nil && *t.Vault.ChangeMode == "signal" {
			signals = append(signals, *t.Vault.ChangeSignal)
		}
		for _, template := range t.Templates {
			if *template.ChangeMode == "signal" {
				signals = append(signals, *template.ChangeSignal)
			}
		}
	}
	slices.Sort(signals)
	list := strings.Join(slices.Compact(signals)[1:], ",")
	return []api.Constraint{{LTarget: signalsAttribute, Operand: "set_contains", RTarget: list}}
}

func consulAttribute(cluster, name string) string {
	if cluster == "" || cluster == defaultName {
		return "consul." + name
	}
	return "consul." + cluster + "." + name
}

func attribute(name string) string { return "${attr." + name + "}" }

func atLeast(name, version string) api.Constraint {
	return api.Constraint{LTarget: attribute(name), Operand: "semver", RTarget: ">= " + version}
}

func equals(name, value string) api.Constraint {
	return api.Constraint{LTarget: attribute(name), Operand: "=", RTarget: value}
}
