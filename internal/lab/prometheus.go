package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/crypto/bcrypt"
)

// PrometheusVersion is the Prometheus that conda-forge has.
const PrometheusVersion = "2.34.0"

// What a [Prometheus] wants for basic auth.
const (
	PrometheusUser     = "jobctl"
	PrometheusPassword = "tulip-anvil-7"
)

const prometheusConfig = `
global:
  scrape_interval: 1s
scrape_configs:
  - job_name: tasks
    http_sd_configs:
      - url: %s
        refresh_interval: 1s
`

// PrometheusProgram returns the path of the prometheus program, from the cache, PATH or conda-forge.
func PrometheusProgram(ctx context.Context) (string, error) {
	return program{"prometheus", PrometheusVersion}.find(ctx, fromConda)
}

// A Prometheus is a server with basic auth. It scrapes the ports of the running allocations
// of one namespace, which it learns of within about ten seconds.
type Prometheus struct {
	URL string

	t            testing.TB
	program, dir string
	address      string
	process      *exec.Cmd
}

// Prometheus starts a server for one test.
func (c *Cluster) Prometheus(t testing.TB) *Prometheus {
	t.Helper()
	program, err := PrometheusProgram(t.Context())
	Must(t, err)
	s, err := newScratch()
	Must(t, err)
	t.Cleanup(func() { Must(t, s.remove()) })
	// This version cannot ask Nomad for targets itself.
	discovery := httptest.NewServer(http.HandlerFunc(c.serveTargets))
	t.Cleanup(discovery.Close)
	hash, err := bcrypt.GenerateFromPassword([]byte(PrometheusPassword), bcrypt.MinCost)
	Must(t, err)
	Must(t, os.WriteFile(filepath.Join(s.dir, "prometheus.yml"), fmt.Appendf(nil, prometheusConfig, discovery.URL), 0o644))
	Must(t, os.WriteFile(filepath.Join(s.dir, "web.yml"), fmt.Appendf(nil, "basic_auth_users:\n  %s: %s\n", PrometheusUser, hash), 0o644))

	p := &Prometheus{t: t, program: program, dir: s.dir, address: loopback(FreePort(t))}
	p.URL = "http://" + p.address
	t.Cleanup(p.Stop)
	p.Start()
	return p
}

func (c *Cluster) serveTargets(w http.ResponseWriter, _ *http.Request) {
	allocs, _, err := c.API.Allocations().List(&api.QueryOptions{Params: map[string]string{"resources": "true"}})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	targets := []string{}
	for _, a := range allocs {
		if a.ClientStatus == api.AllocClientStatusRunning && a.AllocatedResources != nil {
			for _, port := range a.AllocatedResources.Shared.Ports {
				targets = append(targets, net.JoinHostPort(port.HostIP, strconv.Itoa(port.Value)))
			}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode([]map[string][]string{{"targets": targets}})
}

// Start starts a stopped server, and waits until it answers queries.
func (p *Prometheus) Start() {
	p.t.Helper()
	p.process = exec.Command(p.program, "--web.listen-address", p.address, "--web.config.file", "web.yml")
	p.process.Dir, p.process.Env = p.dir, []string{"HOME=" + p.dir}
	Must(p.t, p.process.Start())
	Until(p.t, func() error {
		r, err := http.Get("http://" + PrometheusUser + ":" + PrometheusPassword + "@" + p.address + "/-/ready")
		if err != nil {
			return err
		}
		defer r.Body.Close()
		if r.StatusCode != http.StatusOK {
			return fmt.Errorf("the Prometheus server answers %s", r.Status)
		}
		return nil
	})
}

// Stop kills the server, if it runs.
func (p *Prometheus) Stop() {
	if p.process != nil && p.process.Process != nil {
		_ = p.process.Process.Kill()
		_ = p.process.Wait()
	}
	p.process = nil
}

// Env returns the JOBCTL_PROMETHEUS_* variables that lead a command to the server, as NAME=value.
func (p *Prometheus) Env() []string {
	return []string{
		"JOBCTL_PROMETHEUS_URL=" + p.URL, "JOBCTL_PROMETHEUS_USERNAME=" + PrometheusUser, "JOBCTL_PROMETHEUS_PASSWORD=" + PrometheusPassword,
	}
}
