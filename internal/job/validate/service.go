package validate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

var (
	runtimeValue = pattern.Lazy(`\$\{[^}]*\}`)
	dnsLabel     = pattern.Lazy(`^(?i)[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
)

func (c checker) groupServices(g *api.TaskGroup) {
	c.services(g.Services)
	all := g.Services
	for _, t := range g.Tasks {
		all = slices.Concat(all, t.Services)
	}
	provides := func(provider string) bool {
		return slices.ContainsFunc(all, func(s *api.Service) bool { return s.Provider == provider })
	}
	if provides("nomad") && provides("consul") {
		c.refuse("its services use both nomad and consul, which is the default; give them all the same provider")
	}
	ports := portSet{labels: labelsOf(g.Networks)}
	for _, s := range g.Services {
		at := c.in("service", s.Name)
		if s.AddressMode == "driver" {
			at.refuse(`address_mode "driver" works only in a task; move the service there, or use another mode`)
		}
		if s.Connect != nil && s.Connect.SidecarService != nil && len(g.Networks) == 0 {
			at.refuse(`its sidecar has no network; add a network block with mode = "bridge" to the group`)
		}
		if isLabel(s.PortLabel) && !ports.has(s.PortLabel) && !usesConnect(g) {
			at.warn("%s; Nomad accepts the job, but cannot register the service", ports.lacks(s.PortLabel))
		}
	}
}

func isNumber(port string) bool {
	_, err := strconv.Atoi(port)
	return err == nil
}

func isLabel(port string) bool {
	return port != "" && !isNumber(port) && !runtimeValue().MatchString(port)
}

func (c checker) taskServices(g *api.TaskGroup, t *api.Task) {
	c.services(t.Services)
	ports := portSet{labelsOf(slices.Concat(g.Networks, t.Resources.Networks)), usesConnect(g)}
	for _, s := range t.Services {
		at := c.in("service", s.Name)
		if s.AddressMode == "alloc" {
			at.refuse(`address_mode "alloc" works only in a group; move the service there, or use another mode`)
		}
		if s.Connect != nil {
			at.refuse("connect works only in a group's service; move the service there")
		}
		at.taskPort(ports, s.PortLabel, s.AddressMode)
		var names []string
		for _, check := range s.Checks {
			names = append(names, check.Name)
			// The service's own port has been reported, unless only the service may give it as a number.
			if needsPort(check) && (check.PortLabel != "" || s.AddressMode == "driver" && isNumber(s.PortLabel)) {
				at.in("check", check.Name).taskPort(ports, cmp.Or(check.PortLabel, s.PortLabel), check.AddressMode)
			}
		}
		at.unique("check", names)
	}
}

func (c checker) taskPort(ports portSet, port, addressMode string) {
	switch {
	case port == "" || ports.has(port):
	case !isNumber(port):
		c.refuse("%s", ports.lacks(port))
	case addressMode != "driver":
		c.refuse(`port %s is a number; use a label from the group's network block, or set address_mode = "driver"`, port)
	}
}

func (c checker) services(services []*api.Service) {
	type identity struct{ name, port string }
	var all []identity
	for _, s := range services {
		all = append(all, identity{s.Name, s.PortLabel})
		c.in("service", s.Name).service(s)
	}
	for _, s := range repeated(all) {
		c.refuse("more than one service is named %q and has the same port; give each a name of its own", s.name)
	}
}

func (c checker) service(s *api.Service) {
	if !dnsLabel().MatchString(runtimeValue().ReplaceAllString(s.Name, "x")) {
		c.refuse("the name is not valid in DNS; set name to at most 63 letters and digits, with dashes only between them")
	}
	c.oneOf("provider", s.Provider, "consul", "nomad")
	if s.Provider == "nomad" && s.Connect != nil {
		c.refuse(`connect needs Consul; use provider = "consul", or remove the block`)
	}
	for _, check := range s.Checks {
		c.in("check", check.Name).check(s, check)
	}
}

func needsPort(check api.ServiceCheck) bool {
	return slices.Contains([]string{"http", "tcp", "grpc"}, check.Type)
}

func (c checker) check(s *api.Service, check api.ServiceCheck) {
	kind := strings.ToLower(check.Type)
	if s.Provider == "nomad" {
		c.oneOf("type", kind, "http", "tcp")
	} else {
		c.oneOf("type", kind, "http", "tcp", "grpc", "script")
	}
	if kind == "http" && check.Path == "" {
		c.refuse(`path is not set; add one, such as path = "/health"`)
	}
	if kind == "script" && check.Command == "" {
		c.refuse("command is not set; name the program to run")
	}
	// The servers give an exposed check a port of its own.
	if needsPort(check) && !check.Expose && cmp.Or(check.PortLabel, s.PortLabel) == "" {
		c.refuse("it has no port to check; set port in the check or its service")
	}
	c.lastsAtLeast("interval", check.Interval, time.Second)
	c.lastsAtLeast("timeout", check.Timeout, time.Second)
}
