package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// removeEnvoyTask takes out the service's proxy task if it is just what a server
// makes of the sidecar_task block. One that was written or edited by hand stays.
func removeEnvoyTask(j *api.Job, g *api.TaskGroup, s *api.Service, role string) {
	g.Tasks = slices.DeleteFunc(g.Tasks, func(t *api.Task) bool {
		if t.Kind != role+":"+s.Name {
			return false
		}
		want := envoyTask(g, s, role, t.Driver)
		want.Canonicalize(g, j)
		normalizeTask(j, g, want)

		got := *t
		got.Constraints = slices.DeleteFunc(slices.Clone(t.Constraints), func(c *api.Constraint) bool {
			return strings.HasPrefix(c.LTarget, "${attr.consul.")
		})
		got.Identities = slices.DeleteFunc(slices.Clone(t.Identities), consulIdentity)
		want.Identities = slices.DeleteFunc(want.Identities, consulIdentity)
		if strings.HasPrefix(got.Name, want.Name) { // a name that is taken gets a random suffix
			got.Name = want.Name
		}
		return same(&got, want)
	})
}

func envoyTask(g *api.TaskGroup, s *api.Service, role, driver string) *api.Task {
	if driver != "podman" {
		driver = "docker"
	}
	t := &api.Task{
		Name: role + "-" + s.Name, Kind: role + ":" + s.Name, Driver: driver, ShutdownDelay: 5 * time.Second,
		LogConfig: &api.LogConfig{MaxFiles: new(2), MaxFileSizeMB: new(2)},
		Resources: &api.Resources{CPU: new(250), MemoryMB: new(128)},
		Config: map[string]any{
			"image": "${meta.connect.gateway_image}",
			"args": []any{
				"-c", "${NOMAD_SECRETS_DIR}/envoy_bootstrap.json", "-l", "${meta.connect.log_level}",
				"--concurrency", "${meta.connect.proxy_concurrency}", "--disable-hot-restart",
			},
		},
	}
	if s.Connect.SidecarService != nil {
		t.Config["image"] = "${meta.connect.sidecar_image}"
		t.Lifecycle = &api.TaskLifecycle{Hook: "prestart", Sidecar: true}
	} else if g.Networks[0].Mode == "host" {
		t.Config["network_mode"] = "host"
	}
	if s.Connect.SidecarTask != nil {
		override(t, clone(s.Connect.SidecarTask))
	}
	return t
}

func override(t *api.Task, o *api.SidecarTask) {
	if o.Driver != "" && o.Driver != t.Driver {
		t.Driver, t.Config = o.Driver, o.Config
	} else {
		maps.Copy(t.Config, o.Config)
	}
	t.Name = cmp.Or(o.Name, t.Name)
	t.User, t.Env, t.Meta, t.VolumeMounts, t.Identities = o.User, o.Env, o.Meta, o.VolumeMounts, o.Identities
	t.KillTimeout, t.KillSignal, t.ShutdownDelay = o.KillTimeout, o.KillSignal, *o.ShutdownDelay

	keep := func(set, standard *int) *int { return new(cmp.Or(ptr.Value(set), *standard)) }
	t.LogConfig.MaxFiles = keep(o.LogConfig.MaxFiles, t.LogConfig.MaxFiles)
	t.LogConfig.MaxFileSizeMB = keep(o.LogConfig.MaxFileSizeMB, t.LogConfig.MaxFileSizeMB)
	r := o.Resources
	r.CPU, r.MemoryMB = keep(r.CPU, t.Resources.CPU), keep(r.MemoryMB, t.Resources.MemoryMB)
	r.NUMA, r.IOPS = nil, nil
	t.Resources = r
}
