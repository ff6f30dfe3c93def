package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// talkingSpec returns a service of two allocations that print many lines and a secret, and
// one more line once the file exists.
func talkingSpec(version, file string) string {
	script := `seq 1 20000; echo "ready $V"; printf 'using %s \033[2J\n' "$DB_PASSWORD" >&2; ` +
		`until [ -e ` + file + ` ]; do sleep 0.2; done; echo "later $V"; exec sleep 600`
	return fmt.Sprintf(`job "web" {
  update {
    max_parallel     = 2
    min_healthy_time = "200ms"
  }
  group "main" {
    count = 2
    task "app" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", %q]
      }
      env {
        V           = %q
        DB_PASSWORD = "hunter2-of-%[2]s"
      }
      resources {
        cpu    = 10
        memory = 16
      }
    }
  }
}`, script, version)
}

// logsSay waits for the lines, since a node writes a task's output to its log a moment later.
func (p *project) logsSay(pattern string, args ...string) (r lab.Result) {
	p.t.Helper()
	lab.Eventually(p.t, "the logs have "+pattern, func() bool {
		r = p.run(append([]string{"logs"}, args...)...)
		return regexp.MustCompile(pattern).MatchString(r.Stdout)
	})
	return r.Want(exitDone)
}

func TestLogsOfEveryAllocationAcrossARollout(t *testing.T) {
	t.Parallel()
	p, more := newProject(t, lab.Latest), lab.NewFlag(t)
	p.repo.Write("web.nomad.hcl", talkingSpec("one", more.Path))
	p.push().Want(exitDone)

	recent := p.logsSay(`(?s)(ready one.*using.*){2}`, "web", "--tail", "3").Says(`│ 19999\n`, `stderr │ using .*\\x1b\[2J`).Omits(`19998`, `hunter2`, "\x1b")
	for _, a := range p.cluster.Allocs(t, "web") {
		recent.Says(a.ID[:8] + ` ` + a.NodeName + ` v0 app stdout │ ready one`)
	}
	p.run("logs", "web", "--tail", "10000").Want(exitDone).Says(`│ 10002\n`).Omits(`│ 10001\n`)
	p.jobctl.In(t.TempDir()).Run("logs", "web", "--stderr", "-o", "json").Want(exitDone).Says(`"stream":"stderr","line":"using`).Omits(`ready`, `hunter2`)
	p.run("logs", "web", "--task", "ap").Want(exitError).Says(`no task "ap", only app`)

	follow := p.start("logs", "web", "--follow", "--tail", "1")
	follow.WaitFor(`(?s)(ready one.*){2}`)
	more.Set()
	follow.WaitFor(`(?s)(later one.*){2}`)
	p.repo.Write("web.nomad.hcl", talkingSpec("two", more.Path))
	p.push().Want(exitDone)
	follow.WaitFor(`(?s)(v1 app stdout │ later two.*){2}`)
	follow.WaitFor(`v1 app stderr │ using`)
	follow.Signal(os.Interrupt)
	if r := follow.Wait(); r.Code != exitDone || strings.Contains(r.Output, "hunter2") || strings.Count(r.Stdout, " v0 app stdout ") != 4 {
		t.Fatalf("exit %d, and %d lines of version 0; stderr: %s", r.Code, strings.Count(r.Stdout, " v0 app stdout "), r.Stderr)
	}
	p.run("logs", "web").Want(exitDone).Omits(` v0 `)
}

func TestLogsOfTheLastRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.apply(lab.Job{ID: "crashes", Crash: true}, lab.Job{ID: "nightly", Type: api.JobTypeBatch, Cron: "0 0 1 1 *", Crash: true}).Want(exitFailed)
	p.logsSay(lab.CrashMessage, "crashes")
	p.run("logs", "nightly").Want(exitError).Says(`has no logs`)

	follow := p.start("logs", "nightly", "--follow")
	p.run("force", "nightly").Want(exitFailed)
	follow.WaitFor(lab.CrashMessage)
	p.run("force", "nightly").Want(exitFailed)
	follow.WaitFor(`(?s)(` + lab.CrashMessage + `.*){2}`)
	if out := p.logsSay(lab.CrashMessage, "nightly").Stdout; strings.Count(out, lab.CrashMessage) != 1 {
		t.Fatalf("want the last run alone, got:\n%s", out)
	}
}

func TestRestartStopAndScaleSayWhatToDoInstead(t *testing.T) {
	t.Parallel()
	jobctl := lab.Jobctl(t, t.TempDir())
	jobctl.Run("restart", "web").Want(exitError).Says(`jobctl force --replace web`)
	jobctl.Run("stop", "--token", "s3cret", "web").Want(exitError).Says(`apply --prune`, `jobctl suspend JOB`).Omits(`s3cret`)
	jobctl.Run("scale", "web", "3").Want(exitError).Says(`count in Git`)
	jobctl.Run("--help").Want(exitDone).Omits(`(?m)^\s+(restart|stop|scale)\s`)
}
