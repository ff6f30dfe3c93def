package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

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
	job.Update.HealthyDeadline, job.Update.ProgressDeadline = 5*time.Second, time.Minute
	commit("v3")
	f.run("apply").Want(exitFailed).Says("every node returns to the old spec")
	f.tasks.Want(lab.Counts{"v2": 2})
}

func keepsCanaries(t *testing.T, c *lab.Cluster) {
	job := ingressOn(3)
	job.Update.Canary = 30
	f := newFleet(t, c, job, 3)
	f.apply(job.At("v2")).Want(exitDone).Says("jobctl promote")
	f.tasks.Want(lab.Counts{"v1": 2, "v2": 1})
	f.run("apply", "--promote").Want(exitDone)
	f.wantOnly(job.At("v2"))
	f.wantPaced("v2")
}

// afterFailedDeployment returns a fleet that is whole again, with the failure still on record.
func afterFailedDeployment(t *testing.T, c *lab.Cluster) *fleet {
	f := newFleet(t, c, ingressOn(2), 2)
	f.cluster.Register(t, f.job.At("v2").Crashing())
	f.cluster.WaitDeployment(t, "ingress", api.DeploymentStatusFailed)
	f.run("apply", "--pacing", "native").Want(exitDone)
	f.wantOnly(f.job.At("v1"))
	return f
}

func failedDeploymentOnRecord(t *testing.T, c *lab.Cluster) {
	f := afterFailedDeployment(t, c)
	job := f.job

	// Nomad leaves the next version standing after its first batch.
	f.cluster.Register(t, job.At("v3"))
	f.tasks.WaitFor(lab.Counts{"v1": 1, "v3": 1})
	lab.Consistently(t, 3*time.Second, "the rollout stands", func() bool { return f.tasks.Running()["v3"] == 1 })
	f.repo.CommitJob(job.At("v3"))
	f.run("apply", "--pacing", "native").Want(exitDone).Says("left the rollout standing")
	f.wantOnly(job.At("v3"))

	untouched := f.untouched("ingress")
	f.apply(job.At("v4")).Want(exitBlocked).Says("nomad system gc", "--pacing native")
	untouched()
	f.collectFailedDeployment("ingress")
	f.run("apply").Want(exitDone)
	f.wantPaced("v4")
}

// No evaluation gets canaries any further.
func canariesBehindFailedDeployment(t *testing.T, c *lab.Cluster) {
	f := afterFailedDeployment(t, c)
	next := f.job.At("v3")
	next.Update.Canary = 50
	f.repo.CommitJob(next)
	f.run("apply", "--pacing", "native").Want(exitFailed).Says("does not move.*nomad system gc")
	f.collectFailedDeployment("ingress")
	f.run("apply", "--pacing", "native", "--promote").Want(exitDone)
	f.wantOnly(next)
}

func drainInTransitionIsReported(t *testing.T, c *lab.Cluster) {
	job := ingressOn(2)
	job.Update.Stagger = 30 * time.Minute
	f := newFleet(t, c, job, 2)
	f.repo.CommitJob(job.At("v2"))
	run := f.start("apply")
	moved := run.WaitFor(`waiting out the stagger of 30m after (client\d)`)[1]
	c.Drain(t, c.Clients[slices.IndexFunc(c.Clients, func(a *lab.Agent) bool { return a.Name == moved })])
	run.Wait().Want(exitDone).Says("the pace was broken: .* after " + moved)
	f.processes = 1
	f.wantOnly(job.At("v2"))
}
