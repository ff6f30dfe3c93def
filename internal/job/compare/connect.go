package compare

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// removeConnectInjections takes out the tasks, ports and proxy settings that a
// server adds for Consul Connect. Whatever differs from its work stays.
func removeConnectInjections(j *api.Job, g *api.TaskGroup) {
	if len(g.Networks) == 0 {
		return
	}
	network := g.Networks[0]
	for _, s := range g.Services {
		switch c := s.Connect; {
		case c == nil:
		case c.SidecarService != nil:
			s.Name = interpolate(j, g, s.Name)
			removeEnvoyTask(j, g, s, "connect-proxy")
			removePort(network, cmp.Or(c.SidecarService.Port, "connect-proxy-"+s.Name))
			removeExposedChecks(network, s)
		case c.Native:
			if t := lookupTask(g, s.TaskName); t != nil && t.Kind == "connect-native:"+s.Name {
				t.Kind = ""
			}
		case c.Gateway != nil:
			s.Name = interpolate(j, g, s.Name)
			removeGateway(j, g, s)
		}
	}
}

// interpolate fills in what a server knows of a Connect service's name.
func interpolate(j *api.Job, g *api.TaskGroup, name string) string {
	if !strings.Contains(name, "${") {
		return name
	}
	pairs := []string{
		"${NOMAD_JOB_NAME}", *j.Name, "${NOMAD_JOB_ID}", *j.ID, "${NOMAD_GROUP_NAME}", *g.Name, "${NOMAD_NAMESPACE}", *j.Namespace,
	}
	for _, meta := range []map[string]string{g.Meta, j.Meta} {
		for _, key := range slices.Sorted(maps.Keys(meta)) {
			pairs = append(pairs, "${NOMAD_META_"+key+"}", meta[key], "${NOMAD_META_"+strings.ToUpper(key)+"}", meta[key])
		}
	}
	return strings.NewReplacer(pairs...).Replace(name)
}

// removePort reports whether the network had a port of that name, as a server makes them.
func removePort(n *api.NetworkResource, label string) bool {
	i := slices.Index(n.DynamicPorts, api.Port{Label: label, To: -1, HostNetwork: defaultName})
	if i >= 0 {
		n.DynamicPorts = slices.Delete(n.DynamicPorts, i, i+1)
	}
	return i >= 0
}

func removeExposedChecks(n *api.NetworkResource, s *api.Service) {
	sidecar := s.Connect.SidecarService
	local, _ := strconv.Atoi(s.PortLabel) // a label leaves 0
	for _, p := range n.DynamicPorts {
		if p.Label == s.PortLabel && p.Value > 0 {
			local = p.Value
		}
	}
	for i := range s.Checks {
		c := &s.Checks[i]
		if kind := strings.ToLower(c.Type); !c.Expose || (kind != "http" && kind != "grpc") {
			continue
		}
		added := api.ConsulExposePath{Path: c.Path, Protocol: c.Protocol, LocalPathPort: local, ListenerPort: c.PortLabel}
		if e := ptr.Value(sidecar.Proxy).Expose; e != nil {
			e.Paths = slices.DeleteFunc(e.Paths, func(p *api.ConsulExposePath) bool { return *p == added })
		}
		if strings.HasPrefix(c.PortLabel, "svc_"+s.Name+"_ck_") && removePort(n, c.PortLabel) {
			c.PortLabel = ""
		}
	}
	if sidecar.Proxy != nil {
		dropIfEmpty(&sidecar.Proxy.Expose)
		dropIfEmpty(&sidecar.Proxy)
	}
}

func removeGateway(j *api.Job, g *api.TaskGroup, s *api.Service) {
	network, gateway := g.Networks[0], s.Connect.Gateway
	binds := map[string]int{}
	switch {
	case gateway.Ingress != nil:
		removeEnvoyTask(j, g, s, "connect-ingress")
		for _, listener := range gateway.Ingress.Listeners {
			for _, service := range listener.Services {
				binds[service.Name] = listener.Port
			}
		}
	case gateway.Terminating != nil:
		removeEnvoyTask(j, g, s, "connect-terminating")
		binds["default"] = -1
		if s.PortLabel == "connect-terminating-"+s.Name && removePort(network, s.PortLabel) {
			s.PortLabel = ""
		}
	case gateway.Mesh != nil:
		removeEnvoyTask(j, g, s, "connect-mesh")
		binds["wan"], binds["lan"] = -1, -1
		removePort(network, "connect-mesh-"+s.Name+"-lan")
	}
	p := gateway.Proxy
	injected := maps.EqualFunc(p.EnvoyGatewayBindAddresses, binds, func(a *api.ConsulGatewayBindAddress, port int) bool {
		return a.Address == "0.0.0.0" && a.Port == port
	})
	bridged := network.Mode == "bridge" || strings.HasPrefix(network.Mode, "cni/")
	if injected && bridged && p.EnvoyGatewayNoDefaultBind && !p.EnvoyGatewayBindTaggedAddresses {
		p.EnvoyGatewayNoDefaultBind, p.EnvoyGatewayBindAddresses = false, nil
	}
}
