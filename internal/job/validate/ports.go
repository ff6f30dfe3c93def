package validate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

func portsOf(networks []*api.NetworkResource) (ports []api.Port) {
	for _, n := range networks {
		ports = slices.Concat(ports, n.ReservedPorts, n.DynamicPorts)
	}
	return ports
}

func labelsOf(networks []*api.NetworkResource) (labels []string) {
	for _, p := range portsOf(networks) {
		labels = append(labels, p.Label)
	}
	return labels
}

func (c checker) ports(g *api.TaskGroup) {
	c = c.in("network", "")
	c.unique("port", labelsOf(g.Networks))
	type static struct {
		network string
		number  int
	}
	var statics []static
	for _, p := range portsOf(g.Networks) {
		at := c.in("port", p.Label)
		if p.Value > math.MaxUint16 {
			at.refuse("static is %d; use a port up to 65535", p.Value)
		}
		if p.To < -1 || p.To > math.MaxUint16 {
			at.refuse("to is %d; use a port up to 65535, or -1 for the host's port", p.To)
		}
		if p.Value != 0 && !p.IgnoreCollision {
			statics = append(statics, static{cmp.Or(p.HostNetwork, "default"), p.Value})
		}
	}
	for _, s := range repeated(statics) {
		c.refuse("more than one port has static = %d; give each a number of its own", s.number)
	}
}

// A portSet holds the labels that a service may name.
type portSet struct {
	labels []string
	// connect says that the servers add ports for proxies and gateways.
	connect bool
}

func (s portSet) has(label string) bool {
	return slices.Contains(s.labels, label) || (s.connect && strings.HasPrefix(label, "connect-"))
}

func (s portSet) lacks(label string) string {
	return "port \"" + label + "\" does not exist (the labels are: " + listOrNone(s.labels) + "); correct it, or add it to the group's network block"
}
