package lab

import (
	"cmp"
	"runtime"
	"strings"
	"text/template"
)

// By default a Nomad agent probes cloud metadata addresses, Consul, Vault, the
// Docker socket and an update server. This configuration switches all of that off.
var agentTemplate = template.Must(template.New("agent").Parse(`
name                 = "{{.Name}}"
datacenter           = "{{.Node.Datacenter}}"
data_dir             = "{{.Dir}}/data"
bind_addr            = "127.0.0.1"
log_level            = "INFO"
disable_update_check = true
ports {
  http = {{.Ports.HTTP}}
  rpc  = {{.Ports.RPC}}
  serf = {{.Ports.Serf}}
}
advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}
consul {
  address          = "unix://{{.Dir}}/no-consul.sock"
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
# Otherwise each task's supervisor reads through every process of the machine once a second.
telemetry {
  collection_interval = "1h"
}
acl {
  enabled = {{.Options.ACL}}
}
{{- with .TLS.CA}}
tls {
  http                   = true
  rpc                    = true
  ca_file                = "{{.}}"
  cert_file              = "{{$.TLS.Cert}}"
  key_file               = "{{$.TLS.Key}}"
  verify_server_hostname = true
  verify_https_client    = {{$.Options.MTLS}}
}
{{- end}}
{{- if .IsServer}}
server {
  enabled          = true
  bootstrap_expect = {{len .Servers}}
  # Nomad 1.9 and 1.11 date an ended deployment to 1970, and would collect it in mid-test.
  deployment_gc_threshold = "876000h"
  {{- if .Options.QuickHeartbeat}}
  min_heartbeat_ttl = "3s"
  heartbeat_grace   = "5s"
  {{- else}}
  heartbeat_grace = "5m"
  {{- end}}
  {{- if gt (len .Servers) 1}}
  server_join {
    retry_join     = [{{range .Servers}}"127.0.0.1:{{.Serf}}", {{end}}]
    retry_interval = "1s"
  }
  {{- end}}
}
{{- else}}
client {
  enabled           = true
  servers           = [{{range .Servers}}"127.0.0.1:{{.RPC}}", {{end}}]
  network_interface = "{{.Loopback}}"
  node_pool         = "{{.Node.Pool}}"
  node_class        = "{{.Node.Class}}"
  cpu_total_compute = 100000
  memory_total_mb   = 100000
  max_kill_timeout  = "10m"

  # A full disk must not cost a test the logs of its failed tasks.
  gc_disk_usage_threshold  = 100
  gc_inode_usage_threshold = 100
  gc_max_allocs            = 10000

  # The default network has ::1 too, so there a static port fits twice on a node.
  host_network "ipv4" {
    cidr = "127.0.0.1/32"
  }
  meta {
  {{- range $key, $value := .Node.Meta}}
    {{printf "%q = %q" $key $value}}
  {{- end}}
  }
  options = {
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist"     = "raw_exec"
  }
}
plugin "raw_exec" {
  config {
    enabled = true
  }
}
{{- end}}
`))

type agentPorts struct{ HTTP, RPC, Serf int }

type agentConfig struct {
	Name, Dir string
	IsServer  bool
	Ports     agentPorts
	Servers   []agentPorts
	Loopback  string
	Node      Node
	Options   Options
	TLS       Certificates
}

func (c agentConfig) hcl() (string, error) {
	c.Node.Datacenter = cmp.Or(c.Node.Datacenter, "dc1")
	c.Node.Pool = cmp.Or(c.Node.Pool, "default")
	c.Loopback = "lo"
	if runtime.GOOS != "linux" {
		c.Loopback = "lo0"
	}
	var text strings.Builder
	err := agentTemplate.Execute(&text, c)
	return text.String(), err
}
