package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

var (
	dryRunRoute   = lab.Route(`^PUT /v1/job/.+/plan$`)
	registerRoute = lab.Route(`^PUT /v1/jobs$`)
	revertRoute   = lab.Route(`^PUT /v1/job/.+/revert$`)
)

type sentTokens struct{ ConsulToken, VaultToken string }

// A sentJob is the body of a dry run, a registration or a revert.
type sentJob struct {
	PolicyOverride bool
	sentTokens
	Job struct {
		sentTokens
		Version *uint64
	}
}

func sentJobs(t *testing.T, proxy *lab.Proxy, route lab.Matcher) (sent []sentJob) {
	t.Helper()
	for _, r := range proxy.Matching(route) {
		var body sentJob
		lab.Must(t, json.Unmarshal(r.Body, &body))
		sent = append(sent, body)
	}
	if len(sent) == 0 {
		t.Fatalf("no such request is among %v", proxy.Requests())
	}
	return sent
}

// idleService has no allocations, and a service in Consul.
func idleService(version, lines string) string {
	return fmt.Sprintf(`
variable "t" { default = "" }
job "web" {
  %s
  meta { version = %q }
  group "g" {
    count = 0
    service { name = "web" }
    task "t" {
      driver = "raw_exec"
      config { command = "/bin/true" }
    }
  }
}`, lines, version)
}

func TestPolicyOverrideReachesEveryDryRunAndRegistration(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	proxy := p.proxy()
	for i, tc := range []struct {
		args      []string
		overrides bool
	}{
		{[]string{"apply"}, false},
		{[]string{"plan", "--policy-override"}, true},
		{[]string{"apply", "--policy-override"}, true},
		{[]string{"force", "web", "--replace", "--policy-override"}, true},
		{[]string{"sync", "--once", "--ref", "HEAD", "--policy-override"}, true},
	} {
		p.repo.Write("web.nomad.hcl", idleService(fmt.Sprint(i), ""))
		p.repo.Commit("Change web")
		proxy.Reset()
		p.run(tc.args...).Want(exitDone)
		if tc.args[0] != "plan" {
			sentJobs(t, proxy, registerRoute)
		}
		for _, sent := range sentJobs(t, proxy, func(r lab.Request) bool { return dryRunRoute(r) || registerRoute(r) }) {
			if sent.PolicyOverride != tc.overrides {
				t.Errorf("%v sent PolicyOverride = %v", tc.args, sent.PolicyOverride)
			}
		}
	}
}

func TestTheVersionOfExportedJSONIsNotSubmitted(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	proxy := p.proxy()
	p.repo.Write("web.nomad.json", `{"Job": {"ID": "web", "Version": 41, "TaskGroups": [
		{"Name": "g", "Count": 0, "Tasks": [{"Name": "t", "Driver": "raw_exec", "Config": {"command": "/bin/true"}}]}]}}`)
	p.run("plan").Want(exitDone)
	p.run("apply").Want(exitDone)
	for _, sent := range append(sentJobs(t, proxy, dryRunRoute), sentJobs(t, proxy, registerRoute)...) {
		if sent.Job.Version != nil {
			t.Errorf("version %d was sent", *sent.Job.Version)
		}
	}
}

func TestConsulAndVaultTokensGoOnlyToServersThatTakeThem(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		proxy := p.proxy()
		wantTokens := func(route lab.Matcher, want sentTokens) {
			t.Helper()
			if version == lab.Latest {
				want = sentTokens{}
			}
			for _, sent := range sentJobs(t, proxy, route) {
				if sent.sentTokens != want && sent.Job.sentTokens != want {
					t.Errorf("sent %+v, want %+v", sent, want)
				}
			}
			for _, r := range proxy.Requests() {
				if got := strings.Count(string(r.Body), "plum"); got > 2 || got > 0 && (want == sentTokens{} || strings.HasPrefix(r.Path, "/v1/var/")) {
					t.Errorf("%s has a token where none belongs: %s", r, r.Body)
				}
			}
		}
		const inSpec = "consul_token = \"plum-consul\"\nvault_token = var.t"
		p.repo.Write("web.nomad.hcl", idleService("v1", inSpec))
		saved := filepath.Join(t.TempDir(), "plan")
		plan := p.run("plan", "--var", "t=plum-vault", "--show-secrets", "--out", saved).Want(exitDone).Omits("plum")
		if version == lab.Latest {
			plan.Says("consul_token and vault_token are not sent")
		}
		if text, err := os.ReadFile(saved); err != nil || strings.Contains(string(text), "plum") {
			t.Errorf("the saved plan is %s, %v", text, err)
		}
		p.run("apply", "--var", "t=plum-vault").Want(exitDone).Omits("plum")
		p.run("render", "--source", "--var", "t=plum-vault").Want(exitDone).Omits("plum")
		wantTokens(dryRunRoute, sentTokens{"plum-consul", "plum-vault"})
		wantTokens(registerRoute, sentTokens{"plum-consul", "plum-vault"})
		p.run("plan", "--var", "t=another", "--detailed-exitcode").Want(exitDone)

		proxy.Reset()
		p.jobctl = p.jobctl.With("CONSUL_HTTP_TOKEN=plum-env-consul", "VAULT_TOKEN=plum-env-vault")
		p.repo.Write("web.nomad.hcl", idleService("v2", inSpec))
		p.run("apply").Want(exitDone).Omits("plum")
		p.run("rollback", "web", "--to", "0").Want(exitDone).Omits("plum")
		wantTokens(dryRunRoute, sentTokens{"plum-consul", "plum-env-vault"})
		wantTokens(registerRoute, sentTokens{"plum-env-consul", "plum-env-vault"})
		wantTokens(revertRoute, sentTokens{"plum-env-consul", "plum-env-vault"})
	})
}

func TestAServerThatDemandsAConsulTokenGetsIt(t *testing.T) {
	t.Parallel()
	consul := lab.NewConsul(t)
	p := projectOn(t, consul.DemandingCluster(t))
	proxy := p.proxy()
	p.repo.Write("web.nomad.hcl", idleService("v1", ""))
	p.run("apply").WantFailure().Says("missing consul token", "set CONSUL_HTTP_TOKEN")
	weak := consul.NewToken(t, `service_prefix "" { policy = "read" }`)
	p.jobctl.With("CONSUL_HTTP_TOKEN="+weak).Run("apply").WantFailure().Says("consul token denied").Omits(weak, "NOMAD_TOKEN")

	p.jobctl = p.jobctl.With("CONSUL_HTTP_TOKEN=" + consul.NewToken(t, `service "web" { policy = "write" }`))
	p.run("apply").Want(exitDone)
	// As for a Nomad token that may not list the servers.
	proxy.Inject(lab.Fault{Match: lab.Route(`/v1/agent/members`), Status: http.StatusForbidden})
	p.repo.Write("web.nomad.hcl", idleService("v2", ""))
	p.run("apply").Want(exitDone)
	p.run("rollback", "web", "--to", "0").Want(exitDone)
	if got := p.cluster.Job(t, "web").Meta["version"]; got != "v1" {
		t.Errorf("the job is at %s", got)
	}
}
