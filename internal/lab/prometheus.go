package lab

import (
	"context"
	"encoding/json"
	"errors"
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
	port         reservation
	discovery    *httptest.Server
	process      *exec.Cmd
}

// Prometheus starts a server for one test.
func (c *Cluster) Prometheus(t testing.TB) *Prometheus {
	t.Helper()
	p, err := c.StartPrometheus(t.Context())
	Must(t, err)
	p.t = t
	t.Cleanup(p.Close)
	return p
}

// StartPrometheus is [Cluster.Prometheus] outside a test, where Launch stands in for Start.
func (c *Cluster) StartPrometheus(ctx context.Context) (p *Prometheus, err error) {
	p = &Prometheus{}
	if p.program, err = PrometheusProgram(ctx); err != nil {
		return nil, err
	}
	if p.dir, err = os.MkdirTemp(c.Dir, "prometheus"); err != nil {
		return nil, err
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(PrometheusPassword), bcrypt.MinCost)
	if err != nil {
		return nil, err
	}
	if p.port, err = reservePort(); err != nil {
		return nil, err
	}
	p.address = loopback(p.port.port)
	p.URL = "http://" + p.address
	// This version cannot ask Nomad for targets itself.
	p.discovery = httptest.NewServer(http.HandlerFunc(c.serveTargets))
	err = errors.Join(
		os.WriteFile(filepath.Join(p.dir, "prometheus.yml"), fmt.Appendf(nil, prometheusConfig, p.discovery.URL), 0o644),
		os.WriteFile(filepath.Join(p.dir, "web.yml"), fmt.Appendf(nil, "basic_auth_users:\n  %s: %s\n", PrometheusUser, hash), 0o644),
		p.Launch(ctx))
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close stops the server for good.
func (p *Prometheus) Close() {
	p.Stop()
	p.discovery.Close()
	p.port.release()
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
	Must(p.t, p.Launch(p.t.Context()))
}

// Launch is [Prometheus.Start] outside a test.
func (p *Prometheus) Launch(ctx context.Context) error {
	p.process = exec.Command(p.program, "--web.listen-address", p.address, "--web.config.file", "web.yml")
	p.process.Dir, p.process.Env = p.dir, []string{"HOME=" + p.dir}
	if err := p.process.Start(); err != nil {
		return err
	}
	return patiently(ctx, func() error {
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
