package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestMonitorAppliesAndPromotesACanary(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	web := lab.Job{ID: "web", Count: 2, Update: lab.Update{Canary: 1, MaxParallel: 2}}
	tasks := p.watch("web")
	p.apply(web).Want(exitDone)

	c := onTerminal(t, p.jobctl, 80, 24, "watch", "--job", "*").sees(`▸ web .*● healthy +synced`)
	p.repo.CommitJob(web.At("v2"))
	c.sees(`▸ web .*changed`).press("d").sees(`VERSION.*v1.* → .*v2`).press(escape).sees(`▸ web`)
	c.press("a").sees(`Apply .*web\?`).press("y").sees(`▸ web .*◆ canaries.*promotion`)
	c.press(enter).sees(`version 0.*version 1`, `○ ○.*◆`, `2 old.*1 canary`)
	tasks.Want(lab.Counts{"v1": 2, "v2": 1})

	c.press("p").sees(`Promote .*web\?`).press("n").sees(`p promote`)
	tasks.Want(lab.Counts{"v1": 2, "v2": 1})
	c.press("p").sees(`Promote .*web\?`).press("y").sees(`● healthy · synced`, `● ● `)
	tasks.WaitFor(lab.Counts{"v2": 2})

	c.resize(200, 60)
	c.sees(`─{180}`).press("h").sees(`VERSION +SUBMITTED`).press("q").ends(exitDone)
}

func TestMonitorExplainsAFailureAndForcesARetry(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Oldest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, version)
			broken := lab.NewFlag(t).Set()
			tasks := p.watch("api")
			p.apply(lab.Job{ID: "api", CrashWhile: broken.Path}).Want(exitFailed)

			c := onTerminal(t, p.jobctl.With("NO_COLOR=1"), 80, 24, "watch", "api")
			c.sees(`✗ failed`, `1 failed`, fmt.Sprint("exited with code ", lab.CrashCode))
			c.press("l").sees(lab.CrashMessage).press(escape).sees(`allocations`)
			broken.Clear()
			c.press("f").sees(`Force .*api\?`, ` 1\. `).press("y").sees(`● healthy`, `api: (succeeded|healed)`)
			tasks.Want(lab.Counts{"v1": 1})
			c.press("q").ends(exitDone)
			if style := regexp.MustCompile(`\x1b\[[0-9;]*m`).FindString(c.written()); style != "" {
				t.Errorf("NO_COLOR got %q", style)
			}
		})
	}
}

func TestMonitorRefusesToActOnAnotherDeployment(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	web := lab.Job{ID: "web", Update: lab.Update{Canary: 1}}
	p.cluster.Deploy(t, web)
	p.cluster.Register(t, web.At("v2"))
	c := onTerminal(t, p.jobctl, 80, 24, "watch", "web").sees(`awaiting promotion`).press("p").sees(`Promote .*web\?`)

	p.cluster.Register(t, web.At("v3"))
	c.sees(`has changed since it was on screen`).press("y")
	p.cluster.WaitCanaries(t, "web")
	c.press("n").sees(`awaiting promotion.*version 2`).press("q").ends(exitDone)
	if p.cluster.Deployment(t, "web").TaskGroups["main"].Promoted {
		t.Error("a deployment that was never on screen was promoted")
	}
}

func TestMonitorFollowsLogsAsRedactedText(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		later := lab.NewFlag(t)
		job := lab.Job{ID: "talker", Env: map[string]string{"DB_PASSWORD": "hunter2-hunter2"}}.API()
		job.TaskGroups[0].Tasks[0].Config["args"] = []string{"-c", fmt.Sprintf(
			`printf 'using %%s \033]0;owned\007\n' "$DB_PASSWORD"; until [ -e %q ]; do sleep 0.1; done; echo afterwards >&2; exec sleep 600`, later.Path)}
		p.cluster.Store(t, job)

		proxy := p.proxy()
		c := onTerminal(t, p.jobctl, 80, 24, "watch", "talker").sees(`task \S+ started`)
		c.press("l").sees(regexp.QuoteMeta(`using (redacted) \x1b]0;owned\a`))
		fix := proxy.Inject(lab.Fault{Cut: true})
		proxy.CutConnections()
		c.sees(`stale for`, `ended`)
		fix()
		c.sees(`● live`, `following`)
		later.Set()
		c.sees(`afterwards`).press("q").ends(exitDone)
		if strings.Contains(c.written(), "hunter2") || c.screen.Title() != "" {
			t.Errorf("the log reached the terminal as it was:\n%q", c.written())
		}
	})
}

func TestMonitorSaysWhatTheTokenMayNotDo(t *testing.T) {
	t.Parallel()
	cluster := lab.SharedWith(t, lab.Options{ACL: true})
	cluster.Register(t, lab.Job{ID: "web"})
	token := cluster.NewToken(t, fmt.Sprintf(`namespace %q { capabilities = ["list-jobs", "read-job"] }`, cluster.Namespace))
	jobctl := lab.Jobctl(t, t.TempDir(), cluster.Env()...).With("NOMAD_TOKEN=" + token)

	c := onTerminal(t, jobctl, 120, 24, "watch").sees(`▸ web .*rolling`, `● live`)
	c.press(" ").sees(`Pause .*web\?`).press("y").sees(`✗ .*web: error: `, `(?i)permission denied|policy`)
	c.press("q").ends(exitDone)
	if d := cluster.Deployment(t, "web"); d.Status != api.DeploymentStatusRunning {
		t.Errorf("the deployment is %s", d.Status)
	}
}

func TestMonitorOutlastsAnOutageAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	cluster := lab.SharedWith(t, lab.Options{})
	cluster.Register(t, lab.Job{ID: "idle", Count: lab.Zero})
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT} {
		proxy := cluster.Proxy(t)
		c := onTerminal(t, lab.Jobctl(t, t.TempDir(), proxy.Env()...), 80, 24, "watch", "idle", "--read-only").sees(`● live`, `healthy`)
		if signal == syscall.SIGTERM {
			c.press("f").sees(`start it without --read-only`)
			fix := proxy.Inject(lab.Fault{Cut: true})
			proxy.CutConnections()
			c.sees(`stale for \ds`, `cannot reach Nomad`)
			cluster.Register(t, lab.Job{ID: "idle", Count: lab.Zero, Version: "v2"})
			fix()
			c.sees(`● live`, `version 1`)
		}
		lab.Must(t, c.cmd.Process.Signal(signal))
		c.ends(exitDone)
		if writes := proxy.Matching(lab.Writes); len(writes) > 0 {
			t.Errorf("a monitor that only looked sent %v", writes)
		}
	}
}

func TestNoCommandQueriesTheTerminal(t *testing.T) {
	t.Parallel()
	c := onTerminal(t, lab.Jobctl(t, t.TempDir()), 80, 24, "version")
	if c.ends(exitDone); strings.Contains(c.written(), escape) {
		t.Errorf("version wrote %q", c.written())
	}
}

func TestApplyOnATerminalLeavesASummaryAndNoBars(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	held := lab.NewFlag(t).Set()
	p.repo.CommitJob(lab.Job{ID: "web", Count: 2, PendingWhile: held.Path})

	c := onTerminal(t, p.jobctl, 120, 40, "apply", "--yes").sees(`web +▒+ .*0/2 ready · 2 starting`)
	c.press("\x03").ends(exitBlocked)
	c.sees(`Interrupted`)

	c = onTerminal(t, p.jobctl, 120, 40, "apply", "--yes").sees(`▒`)
	held.Clear()
	c.ends(exitDone)
	if screen := c.screen.String(); strings.ContainsAny(screen, "█▒░") || !strings.Contains(screen, "succeeded") {
		t.Errorf("apply left this:\n%s", screen)
	}

	c = onTerminal(t, p.jobctl, 120, 40, "force", "web", "--replace", "--plain")
	if c.ends(exitDone); regexp.MustCompile(`[█▒░]|\x1b\[[0-9?]*[^0-9;?m]`).MatchString(c.written()) {
		t.Errorf("--plain wrote %q", c.written())
	}
}

func TestWatchWithoutATerminalPrintsALinePerChange(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.repo.CommitJob(lab.Job{ID: "web"})
	text, objects := p.start("watch", "web"), p.start("watch", "web", "--output", "json")
	text.WaitFor(`web  absent, new`)
	objects.WaitFor(`"health":"absent"`)
	p.run("apply").Want(exitDone)
	text.WaitFor(`web  healthy, synced, version 0, 1/1 ready\n`)
	objects.WaitFor(`"health":"healthy"`)

	text.Signal(os.Interrupt)
	text.Wait().Want(exitDone).Omits(escape)
	objects.Signal(os.Interrupt)
	for line := range strings.Lines(objects.Wait().Want(exitDone).Stdout) {
		var job frameJob
		if err := json.Unmarshal([]byte(line), &job); err != nil || job.ID != "web" {
			t.Errorf("line %q: %v", line, err)
		}
	}
	lab.Jobctl(t, t.TempDir()).Run("watch").Want(exitError).Says(`cannot reach Nomad`)
}
