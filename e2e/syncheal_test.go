package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestSyncHealsAndCorrectsWhileGitIsDown(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	agent, web := lab.Job{ID: "agent", Type: "system"}, lab.Job{ID: "web"}
	agents, webs := p.watch("agent"), p.watch("web")
	p.repo.WriteJob(agent, web)
	d := p.sync()
	d.waitSynced("agent", "web")
	lab.Must(t, os.RemoveAll(p.repo.Origin))
	d.hook(webhookSecret)
	d.WaitFor("cannot read Git")

	lab.Must(t, agents.Live()[0].Kill())
	p.cluster.Register(t, web.At("by-hand"))
	d.waitMetric(`jobctl_heals_total{result="healed"}`, 1)
	wantStarted(t, agents, lab.Counts{"v1": lab.SharedClients + 1})
	lab.Eventually(t, "the drift is corrected", func() bool { return p.version("web") == 2 })
	webs.WaitFor(lab.Counts{"v1": 1})
}

func TestSyncHealsAJobWhoseFileIsBroken(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	agent, failed := lab.Job{ID: "agent", Type: "system"}, lab.Job{ID: "failed", Crash: true}
	tasks := p.watch("agent")
	p.apply(agent, failed).Want(exitFailed)
	agentUntouched, failedUntouched := p.untouched("agent"), p.untouched("failed")
	for _, job := range []lab.Job{agent, failed} {
		p.repo.Write(job.ID+".nomad.hcl", job.At("v2").HCL()+"}")
	}
	d := p.sync()
	d.waitIdle("agent", "healthy untracked")

	crashOn(p, tasks, "client2")
	d.waitIdle("agent", "healthy untracked healed")
	wantStarted(t, tasks, lab.Counts{"v1": lab.SharedClients + 1})

	p.run("suspend", "agent").Want(exitDone)
	crashOn(p, tasks, "client1")
	d.waitIdle("agent", "degraded suspended")
	p.staysUntouched(func() { tasks.Want(lab.Counts{"v1": 1}) })
	p.run("unsuspend", "agent").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v1": lab.SharedClients})
	agentUntouched()
	failedUntouched()
	wantStarted(t, p.watch("failed"), lab.Counts{"v1": 1})
}

func TestSyncPromotesCanariesThatNomadLeftStanding(t *testing.T) {
	t.Parallel()
	p, slow := newProject(t, lab.Latest), lab.NewFlag(t)
	web := lab.Job{ID: "web", PendingWhile: slow.Path, Update: lab.Update{Canary: 1, AutoPromote: true}}
	tasks := p.watch("web")
	p.repo.WriteJob(web)
	d := p.sync()
	d.waitSynced("web")

	// auto_promote misses canaries that get healthy during a pause.
	slow.Set()
	d.push(web.At("v2"))
	lab.Eventually(t, "the canary is placed", func() bool { return len(p.cluster.Allocs(t, "web")) == 2 })
	p.run("pause", "web").Want(exitDone)
	slow.Clear()
	deployment := p.waitCanariesPassedOver()
	d.waitIdle("web", "^paused")
	_, _, err := p.cluster.API.Deployments().Pause(deployment.ID, false, nil)
	lab.Must(t, err)
	tasks.WaitFor(lab.Counts{"v2": 1})
	d.WaitFor("kind=promoted")
}

func TestSyncBacksOffWithABrokenFileAndAcrossARestart(t *testing.T) {
	t.Parallel()
	p, chat, outage := newProject(t, lab.Latest), newChat(t), lab.NewFlag(t)
	agent := lab.Job{ID: "agent", Type: "system", CrashWhile: outage.Path, Constraints: onFirstClient}
	tasks := p.watch("agent")
	p.repo.WriteJob(agent)
	flags := []string{"--notify-url", chat.url, "--interval", "1s"}
	d := p.sync(flags...)
	d.waitSynced("agent")
	p.repo.Write("agent.nomad.hcl", agent.HCL()+"}")
	d.push()
	chat.want("failed agent.nomad.hcl")

	outage.Set()
	chat.want("failed agent.nomad.hcl", "heal_exhausted agent")
	d.waitMetric(p.series("jobctl_heal_exhausted", "agent"), 1)
	tries := tasks.Started()
	if tries["v1"] > 4 {
		t.Errorf("started %v; want the first, and one for each step of a heal", tries)
	}
	noMoreTries := func() { wantStarted(t, tasks, tries) }
	p.staysUntouched(noMoreTries)

	d.stop()
	d = p.sync(flags...)
	d.waitMetric(p.series("jobctl_heal_exhausted", "agent"), 1)
	p.staysUntouched(noMoreTries)
	d.push(agent)
	d.waitIdle("agent", "^degraded synced")
	p.staysUntouched(noMoreTries)

	outage.Clear()
	p.run("force", "agent").Want(exitDone)
	d.waitSynced("agent")
	chat.want("failed agent.nomad.hcl", "heal_exhausted agent", "recovered agent.nomad.hcl")
}

func TestSyncRespectsARollbackAndASuspension(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	web := lab.Job{ID: "web"}
	tasks := p.watch("web")
	p.repo.WriteJob(web)
	d := p.sync()
	d.waitSynced("web")
	d.push(web.At("v2"))
	d.waitSynced("web")

	p.run("rollback", "web").Want(exitDone)
	untouched := p.untouched("web")
	d.push()
	d.waitIdle("web", "healthy held held")
	p.staysUntouched(untouched)

	p.run("suspend", "web", "--reason", "an incident").Want(exitDone)
	d.push(web.At("v3"))
	d.waitIdle("web", "suspended blocked")
	if _, status := d.get("/status"); !strings.Contains(status, "an incident") {
		t.Errorf("/status does not say why: %s", status)
	}
	untouched()
	p.run("unsuspend", "web").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v3": 1})
}

func TestTwoSyncsAgreeAndTheSurvivorCarriesOn(t *testing.T) {
	t.Parallel()
	p, chat := newProject(t, lab.Latest), newChat(t)
	web := lab.Job{ID: "web", Update: lab.Update{AutoRevert: true}}
	tasks := p.watch("web")
	p.repo.WriteJob(web)
	second := p.sync("--notify-url", chat.url)
	proxy := p.proxy()
	first := p.startSync("--notify-url", chat.url)
	first.waitSynced("web")

	// Only one hears of each push. The other must follow, and not undo it.
	first.push(web.At("bad").Crashing())
	first.waitIdle("web", "healthy held failed")
	second.waitIdle("web", "healthy held failed")
	chat.want("failed web")

	proxy.Inject(lab.Fault{Match: lab.JobWrites, Before: func(lab.Request) { first.Kill() }, Cut: true})
	p.repo.CommitJob(web.At("v2"))
	p.repo.Push()
	first.hook(webhookSecret)
	first.Wait()
	tasks.WaitFor(lab.Counts{"v2": 1})
	second.waitSynced("web")
	if got := p.version("web"); got != 3 {
		t.Errorf("version %d; want 3: the first, the bad one, its revert and v2", got)
	}
	chat.want("failed web")
}

func TestSyncReleasesItsLeasesOnSIGTERM(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	proxy := p.proxy()
	reached, exited := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(reached); <-exited })
	proxy.Inject(lab.Fault{Match: lab.JobWrites, Before: func(lab.Request) { hold() }, Cut: true})
	defer close(exited)
	leased := func() bool { return strings.Contains(p.run("status", "--output", "json").Stdout, `"lease"`) }
	p.repo.WriteJob(lab.Job{ID: "web"})
	d := p.sync()
	<-reached
	if !leased() {
		t.Fatal("no lease is held during the registration")
	}
	d.Signal(syscall.SIGTERM)
	d.Wait().Want(exitDone)
	if leased() {
		t.Error("the lease is still held")
	}
}

func TestSyncOutlastsARevokedToken(t *testing.T) {
	t.Parallel()
	c := lab.SharedWith(t, lab.Options{ACL: true, Clients: 1})
	p := projectOn(t, c)
	policy, err := os.ReadFile(lab.Root() + "/examples/sync/sync.policy.hcl")
	lab.Must(t, err)
	file := filepath.Join(t.TempDir(), "token")
	issue := func() string {
		token := c.NewToken(t, string(policy))
		lab.Must(t, os.WriteFile(file, []byte(token+"\n"), 0o600))
		return token
	}
	old := issue()
	p.jobctl = p.jobctl.With("NOMAD_TOKEN=")
	web := lab.Job{ID: "web"}
	tasks := p.watch("web")
	p.repo.WriteJob(web)
	d := p.sync("--token-file", file)
	d.waitSynced("web")

	token, _, err := c.API.ACLTokens().Self(&api.QueryOptions{AuthToken: old})
	lab.Must(t, err)
	_, err = c.API.ACLTokens().Delete(token.AccessorID, nil)
	lab.Must(t, err)
	p.repo.CommitJob(web.At("v2"))
	p.repo.Push()
	d.hook(webhookSecret)
	d.WaitFor("level=ERROR")
	issue()
	tasks.WaitFor(lab.Counts{"v2": 1})
}

func TestSyncHealsAJobWhileWhatItDependsOnRuns(t *testing.T) {
	t.Parallel()
	p, migrating := newProject(t, lab.Latest), lab.NewFlag(t)
	p.settings(`rollout "agent" { depends_on = ["migrate"] }`)
	migrate := lab.Job{ID: "migrate", Type: "batch", RunWhile: migrating.Path}
	agents := p.watch("agent")
	p.repo.WriteJob(migrate, lab.Job{ID: "agent", Type: "system", Constraints: onFirstClient})
	d := p.sync()
	d.waitSynced("migrate", "agent")

	migrating.Set()
	d.push(migrate.At("v2"))
	p.watch("migrate").WaitFor(lab.Counts{"v2": 1})
	crashOn(p, agents, "client1")
	agents.WaitFor(lab.Counts{"v1": 1})
}
