package lab

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	consul "github.com/hashicorp/consul/api"
)

// By default a Consul agent listens on every interface, and asks an update server for news.
const consulConfig = `
node_name            = "consul1"
data_dir             = "data"
server               = true
bootstrap            = true
bind_addr            = "127.0.0.1"
client_addr          = "127.0.0.1"
disable_update_check = true
# Otherwise a check's output is stored only when its status changes, or every five minutes.
check_update_interval = "0s"
ports {
  http     = %d
  server   = %d
  serf_lan = %d
  serf_wan = -1
  dns      = -1
}
performance {
  raft_multiplier = 1
}
acl {
  enabled        = true
  default_policy = "deny"
  tokens {
    master = %[4]q
    agent  = %[4]q
  }
}
`

const clientWithConsul = `
consul {
  address = %q
  token   = %q
}
client {
  options = {
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,vault"
  }
}
`

// A Consul is one Consul server with ACLs on.
type Consul struct {
	// Addr is the URL for commands. It leads through a proxy that counts their requests.
	Addr string
	// Token is a management token.
	Token string

	address  string
	api      *consul.Client
	requests atomic.Int64
}

// NewConsul starts a Consul for one test.
func NewConsul(t testing.TB) *Consul {
	t.Helper()
	SkipIfShort(t)
	program, err := ConsulProgram(t.Context())
	Must(t, err)
	port := FreePort(t)
	c := &Consul{Token: "0a0a0a0a-0a0a-4a0a-8a0a-0a0a0a0a0a0a", address: loopback(port)}
	runConsul(t, program, fmt.Sprintf(consulConfig, port, FreePort(t), FreePort(t), c.Token))

	c.api, err = consul.NewClient(&consul.Config{Address: c.address, Scheme: "http", Token: c.Token})
	Must(t, err)
	Until(t, func() error {
		checks, _, err := c.api.Health().State(consul.HealthPassing, nil)
		if err == nil && len(checks) == 0 {
			return errors.New("the Consul server has not registered itself yet")
		}
		return err
	})

	upstream := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: c.address})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.requests.Add(1)
		upstream.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	c.Addr = proxy.URL
	return c
}

func runConsul(t testing.TB, program, config string) {
	t.Helper()
	s, err := newScratch()
	Must(t, err)
	t.Cleanup(func() { Must(t, s.remove()) })
	Must(t, os.WriteFile(filepath.Join(s.dir, "consul.hcl"), []byte(config), 0o644))
	log, err := os.Create(filepath.Join(s.dir, "log"))
	Must(t, err)
	defer log.Close()

	cmd := exec.Command(program, "agent", "-config-file", "consul.hcl")
	cmd.Dir, cmd.Env = s.dir, []string{"HOME=" + s.dir}
	cmd.Stdout, cmd.Stderr = log, log
	Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			text, _ := os.ReadFile(log.Name())
			t.Logf("the end of Consul's log:\n%s", text[max(0, len(text)-2000):])
		}
	})
}

// Cluster starts a Nomad cluster with one client, which registers its services in this Consul.
func (c *Consul) Cluster(t testing.TB) *Cluster {
	t.Helper()
	return New(t, Options{Version: Oldest, Clients: 1, ClientHCL: fmt.Sprintf(clientWithConsul, c.address, c.Token)})
}

// DemandingCluster starts a Nomad server that takes a job only with a token that this Consul accepts for it.
func (c *Consul) DemandingCluster(t testing.TB) *Cluster {
	t.Helper()
	return New(t, Options{Version: Oldest, ServerHCL: fmt.Sprintf("consul {\naddress = %q\ntoken = %q\nallow_unauthenticated = false\n}\n", c.address, c.Token)})
}

// Env returns the CONSUL_* variables that lead a command to this Consul, as NAME=value.
func (c *Consul) Env() []string {
	return []string{"CONSUL_HTTP_ADDR=" + c.Addr, "CONSUL_HTTP_TOKEN=" + c.Token}
}

// Requests returns how many requests have come to Addr.
func (c *Consul) Requests() int { return int(c.requests.Load()) }

// NewToken returns the secret of a new ACL token that has this one policy.
func (c *Consul) NewToken(t testing.TB, policyHCL string) string {
	t.Helper()
	policy, _, err := c.api.ACL().PolicyCreate(&consul.ACLPolicy{Name: uniqueName(), Rules: policyHCL}, nil)
	Must(t, err)
	token, _, err := c.api.ACL().TokenCreate(&consul.ACLToken{Policies: []*consul.ACLTokenPolicyLink{{ID: policy.ID}}}, nil)
	Must(t, err)
	return token.SecretID
}
