package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
)

var checkReads = lab.Route(`^GET /v1/client/allocation/.*/checks$`)

// withShortcut adds enough jobs for a plan or a status to start from lists.
func (p *project) withShortcut() { p.writeIdle("idle1", "idle2", "idle3", "idle4") }

// statusOf returns all that `status --output json` says of one job.
func (p *project) statusOf(id string, args ...string) diff.Job {
	p.t.Helper()
	var status diff.Plan
	p.run(append([]string{"status", "--output", "json"}, args...)...).JSON(&status)
	for _, job := range status.Jobs {
		if job.ID == id {
			return *job
		}
	}
	p.t.Fatalf("the status lacks job %q: %+v", id, status)
	return diff.Job{}
}

func (p *project) awaitHealth(id string, want diff.Health) (job diff.Job) {
	p.t.Helper()
	lab.Until(p.t, func() error {
		if job = p.statusOf(id); job.Health != want {
			return fmt.Errorf("job %q is %s (%s), want %s", id, job.Health, job.Cause, want)
		}
		return nil
	})
	return job
}

func wantRequests(t *testing.T, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%s took %d requests, want %d", what, got, want)
	}
}

func TestAFailingCheckIsReportedAndHoldsNothingBack(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Oldest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, version)
			proxy, broken, tasks := p.proxy(), lab.NewFlag(t), p.watch("web")
			p.settings(`rollout "idle1" { depends_on = ["web"] }`)
			p.withShortcut()
			p.writeIdle("gone")
			// The check answers "not ready", which this makes a secret.
			secret := map[string]string{"DB_PASSWORD": "not ready"}
			p.apply(lab.Job{ID: "web", Count: 2, Env: secret, Checks: []lab.Check{{Name: "ready", FailWhile: broken.Path}}}).Want(exitDone)
			p.cluster.WaitCheck(t, "web", "ready", lab.CheckPasses)
			sameTasks := samePIDs(t, tasks)
			p.run("status", "--detailed-exitcode").Want(exitDone).Omits(`(?i)check`)

			broken.Set()
			p.cluster.WaitCheck(t, "web", "ready", lab.CheckFails)
			proxy.Reset()
			p.run("plan", "--detailed-exitcode").Want(exitDone)
			// The other requests depend on the namespaces of other tests.
			ofOneJob := lab.Route(`/v1/(client|job|allocation)/`)
			wantRequests(t, "reading checks and jobs for a plan", len(proxy.Matching(ofOneJob)), 0)
			proxy.Reset()
			p.run("status", "--detailed-exitcode").Want(exitChanges).
				Says(`web +service +failing +2/2`, `check "ready" of service web-main fails on client. and in 1 more allocation: HTTP 503.*\(redacted\)`).Omits(`not ready`)
			wantRequests(t, "the status", len(proxy.Matching(ofOneJob)), 2)
			p.run("status", "web", "--show-secrets").Want(exitDone).Says(`failing`, `not ready`)
			p.run("apply").Want(exitDone).Says(`(?i)warning.*failing.*check "ready"`).Omits(`not ready`)

			p.repo.Remove("gone.nomad.hcl")
			p.repo.CommitJob(lab.Job{ID: "idle1", Version: "v2", Count: lab.Zero})
			p.run("plan").Want(exitDone).Omits(`waits`)
			p.run("apply", "--prune").Want(exitDone).Says(`gone +pruned`)
			wantRegistered(p, "idle1", "v2")
			sameTasks()

			for status, why := range map[int]string{http.StatusForbidden: "token may not", http.StatusInternalServerError: "did not answer"} {
				remove := proxy.Inject(lab.Fault{Match: checkReads, Status: status})
				p.run("status", "--detailed-exitcode").Want(exitDone).Says(`could not see the checks of .*web: .*` + why)
				remove()
			}
			broken.Clear()
			p.awaitHealth("web", diff.Healthy)
		})
	}
}

func TestTheWatcherReadsChecksOnceAMinute(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	broken := lab.NewFlag(t)
	p.apply(lab.Job{ID: "web", Count: 2, Checks: []lab.Check{{Name: "ready", FailWhile: broken.Path}}}).Want(exitDone)
	p.cluster.WaitCheck(t, "web", "ready", lab.CheckPasses)
	proxy, began := p.proxy(), time.Now()
	watch := p.start("watch", "--job", "*")
	watch.WaitFor(`web +healthy`)

	// A change of the job has it judged again, by the checks that are known.
	p.run("suspend", "web").Want(exitDone)
	watch.WaitFor(`web +healthy, suspended`)
	broken.Set()
	watch.WaitFor(`web +failing.*check "ready"`)
	rounds := 1 + int(time.Since(began)/time.Minute)
	if got := len(proxy.Matching(checkReads)); got > 2*rounds {
		t.Errorf("%d requests for the checks of 2 allocations in %s", got, time.Since(began))
	}
}

func TestChecksInConsul(t *testing.T) {
	t.Parallel()
	consul := lab.NewConsul(t)
	p := projectOn(t, consul.Cluster(t))
	blind := p.jobctl
	p.jobctl = blind.With(consul.Env()...)
	broken := lab.NewFlag(t)
	web := lab.Job{ID: "web", Count: 2, Consul: true, HealthByChecks: true, Checks: []lab.Check{{Name: "ready", FailWhile: broken.Path}}}
	api := lab.Job{ID: "api", Consul: true, HealthByChecks: true, Checks: []lab.Check{{Name: "ready"}}}
	p.apply(web, api).Want(exitDone)
	p.run("status", "--detailed-exitcode").Want(exitDone).Omits(`(?i)check`)

	broken.Set()
	if job := p.awaitHealth("web", diff.Failing); !strings.Contains(job.Cause, "503") {
		t.Errorf("the cause lacks the check's output: %s", job.Cause)
	}
	before := consul.Requests()
	p.run("plan", "--detailed-exitcode").Want(exitDone)
	p.run("status", "--detailed-exitcode").Want(exitChanges).Says(`api +service +healthy`, `check "ready" of service web-main fails`)
	wantRequests(t, "reading Consul for a plan and a status", consul.Requests()-before, 1)

	onlyAPI := consul.NewToken(t, `node_prefix "" { policy = "read" }`+"\n"+`service "api-main" { policy = "read" }`)
	for why, jobctl := range map[string]lab.Runner{
		`api, web: .*CONSUL_HTTP_ADDR is not set`: blind,
		`api, web: .*token is refused`:            p.jobctl.With("CONSUL_HTTP_TOKEN=11111111-2222-4333-8444-555555555555"),
		`api, web: .*service:read`:                p.jobctl.With("CONSUL_HTTP_TOKEN="),
		`web: .*service:read`:                     p.jobctl.With("CONSUL_HTTP_TOKEN=" + onlyAPI),
		`api, web: no answer from Consul`:         p.jobctl.With(fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", lab.FreePort(t))),
	} {
		jobctl.Run("status", "--detailed-exitcode").Want(exitDone).Says(`could not see the checks of ` + why).Omits(consul.Token)
	}
}

func TestATaskThatKeepsCrashingIsFailing(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.withShortcut()
	tasks := p.watch("web")
	p.apply(lab.Job{ID: "web", Restarts: 10}).Want(exitDone)
	for crashes, want := range []diff.Health{diff.Healthy, diff.Healthy, diff.Failing} {
		lab.Must(t, tasks.Live()[0].Kill())
		lab.Eventually(t, "Nomad has restarted the task", func() bool {
			task := p.cluster.Allocs(t, "web")[0].TaskStates[lab.MainTask]
			return int(task.Restarts) > crashes && task.State == "running" && len(tasks.Live()) == 1
		})
		p.awaitHealth("web", want)
	}
	sameTasks := samePIDs(t, tasks)
	p.run("status", "--detailed-exitcode").Want(exitChanges).Says(`task app on client\d has crashed 3 times or more in 10m.*signal 9`)
	p.run("plan", "--detailed-exitcode").Want(exitDone).Says(`1 failing`)
	p.run("apply").Want(exitDone).Says(`(?i)warning.*failing.*crashed 3 times`)
	sameTasks()
}

func TestAReaderSeesACanarysFailingCheck(t *testing.T) {
	t.Parallel()
	c := lab.SharedWith(t, lab.Options{Clients: 1, ACL: true})
	p, broken := projectOn(t, c), lab.NewFlag(t)
	web := lab.Job{ID: "web", Update: lab.Update{Canary: 1}, Checks: []lab.Check{{Name: "ready", FailWhile: broken.Path}}}
	c.Deploy(t, web)
	c.Register(t, web.At("v2"))
	c.WaitCanaries(t, "web")
	broken.Set()
	c.WaitCheck(t, "web", "ready", lab.CheckFails)

	token := c.NewToken(t, fmt.Sprintf(`namespace %q { capabilities = ["list-jobs", "read-job"] }`, c.Namespace))
	p.jobctl.With("NOMAD_TOKEN="+token).Run("status", "web", "--detailed-exitcode").Want(exitChanges).Says(`failing: a canary .*check "ready"`)
}
