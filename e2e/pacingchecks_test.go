package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// Where service checks decide on health, Nomad's client judges, and waits out the stagger.
func pacesByChecks(t *testing.T, c *lab.Cluster, job lab.Job) {
	var sick atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == sick.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	job.Update.HealthyDeadline, job.Update.ProgressDeadline = 15*time.Second, time.Minute
	f := newFleet(t, c, job, 2)
	commit := func(version string) {
		service := fmt.Sprintf(`service {
			provider = "nomad"
			name     = "ingress"
			address  = "127.0.0.1"
			port     = "check"
			check {
				type     = "http"
				path     = "/%s"
				interval = "1s"
				timeout  = "1s"
			}
		}
		network {
			port "check" {
				static       = %d
				host_network = "ipv4"
			}
		}
		task "app" {`, version, server.Listener.Addr().(*net.TCPAddr).Port)
		f.repo.Write("ingress.nomad.hcl", strings.NewReplacer(`task "app" {`, service, `"task_states"`, `"checks"`).Replace(job.At(version).HCL()))
		f.repo.Commit(version)
	}
	commit("v2")
	f.evaluate()
	f.run("apply").Want(exitDone)
	f.tasks.Want(lab.Counts{"v2": 2})
	f.wantPaced("v2")

	sick.Store("/v3")
	commit("v3")
	f.run("apply").Want(exitFailed).Says("every node returns to the old spec")
	f.tasks.Want(lab.Counts{"v2": 2})
}
