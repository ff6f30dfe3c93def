package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

var outputFormats = []string{"text", "json", "markdown"}

// secretSpec puts a secret that starts with word in every place where people keep one.
func secretSpec(word string) string {
	hcl := idleSpec("web", `
      env {
        DB_PASSWORD = "STEM-env"
        SHOP_DSN    = "STEM-sensitive"
        CACHE_URL   = "redis://app:STEM-url@cache:6379"
      }
      meta { api_key = "STEM-meta" }
      template {
        destination = "local/app.conf"
        data        = "port = 80\ntoken = STEM-template\n"
      }`)
	hcl = strings.Replace(hcl, `command = "/bin/true"`, `command = "/bin/true"
        args    = ["--secret", "STEM-args"]
        auth { password = "STEM-config" }`, 1)
	return strings.ReplaceAll(hcl, "STEM", word)
}

func TestRepoSecretsStayOutOfEveryOutput(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.settings(`sensitive = ["*_DSN"]`)
	summary := filepath.Join(t.TempDir(), "summary")
	p.jobctl = p.jobctl.With("GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+summary)
	for i, format := range outputFormats {
		p.repo.Write("web.nomad.hcl", secretSpec(fmt.Sprint("hunter", i)))
		p.run("plan", "--output", format).Want(exitDone).Omits(`hunter`).Says(`DB_PASSWORD`, `SHOP_DSN`, `api_key`, `redis://app:`, `token = `)
		for _, command := range []string{"status", "apply", "history web", "rollback web --dry-run"} {
			p.run(append(strings.Fields(command), "--output", format, "--verbose")...).Omits(`hunter`)
		}
	}
	p.wantEnv("web", "DB_PASSWORD", "hunter2-env")

	stored, err := os.ReadFile(summary)
	lab.Must(t, err)
	variables, _, err := p.cluster.API.Variables().List(nil)
	lab.Must(t, err)
	for _, v := range variables {
		items, _, err := p.cluster.API.Variables().GetVariableItems(v.Path, nil)
		lab.Must(t, err)
		stored = fmt.Append(stored, items)
	}
	if len(variables) == 0 || strings.Contains(string(stored), "hunter") {
		t.Errorf("the step summary and the ledger hold:\n%s", stored)
	}

	p.repo.Write("web.nomad.hcl", secretSpec("hunter3"))
	p.run("plan").Says(`DB_PASSWORD .*a secret changed`)
	p.run("plan", "--show-secrets").Says(`hunter2-env → hunter3-env`, `hunter3-template`)
	p.run("history", "web", "--show-secrets").Says(`hunter1-env → hunter2-env`)
	p.run("render").Says(`hunter3-env`)
	p.repo.Write("web.nomad.hcl", strings.Replace(secretSpec("hunter3"), `-env"`, `-env" oops`, 1))
	p.run("plan").Want(exitError).Omits(`hunter`)
}

// crashSaying returns the jobspec of a batch job that runs a script and fails.
func crashSaying(id, script, task string) string {
	return fmt.Sprintf(`job %q {
  type = "batch"
  group "main" {
    reschedule { attempts = 0 }
    restart { attempts = 0 }
    task "app" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", %q]
      }
      resources {
        cpu    = 10
        memory = 16
      }
      %s
    }
  }
}`, id, script+" >&2; exit 1", task)
}

func TestRepoTaskLogIsShownWithoutSecretsOrControls(t *testing.T) {
	t.Parallel()
	for _, format := range outputFormats {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			p.repo.Write("run.nomad.hcl", crashSaying("run", `printf 'de''nied: %s \033]0;title\007 \302\233 \342\200\256\n' "$PW_TOKEN"`, `env { PW_TOKEN = "hunter2-value" }`))
			p.push("--output", format).Want(exitFailed).Says(`denied: `).Omits(`hunter2`, rawControl)
		})
	}
}

const rawControl = `[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{202e}]`

func TestRepoControlCharactersInNamesStayText(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	const id = "web\x1b[2J\u009b\u202e"
	p.repo.Write("odd\x1b.nomad.hcl", strings.Replace(idleSpec("ID", `env { NOTE = "a\u001b[31m\u0007" }`), `"ID"`, `"web\u001b[2J\u009b\u202e"`, 1))
	p.repo.Commit("Add a job")
	for _, format := range outputFormats {
		for _, args := range [][]string{{"plan"}, {"apply"}, {"status"}, {"history", id}, {"validate"}, {"suspend", id, "--reason", id}, {"status"}, {"unsuspend", id}} {
			p.run(append(args, "--verbose", "--output", format)...).Want(exitDone).Omits(rawControl)
		}
	}
	p.run("render").Want(exitDone).Omits(rawControl)
	p.run("force", id+"x").Want(exitError).Omits(rawControl)
	if got := p.frame("status").Jobs[0].ID; got != id {
		t.Errorf("JSON gives the ID %q, want %q", got, id)
	}
}

func TestRepoMarkdownIsAComment(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	write := func(id, data string) {
		p.repo.Write(id+".txt", data)
		p.repo.Write(id+".nomad.hcl", idleSpec(id, "template {\ndestination = \"local/a\"\ndata = file(\""+id+".txt\")\n}"))
	}
	write("big", "one\n")
	write("small", "one\n")
	p.writeIdle("same")
	p.push().Want(exitDone)
	write("big", strings.Repeat("a line of the template\n", 5000))
	write("small", "one\n```\n</details>\n")

	out := p.run("plan", "--output", "markdown").Want(exitDone).
		Says(`(?m)^### Plan: 2 to update, 1 unchanged`, `(?m)^\| \S*big \| update \|`, "(?m)^````diff\n(.*\n)*\\+```\n\\+</details>\n````$", `Cut to fit`).Omits(`same`).Stdout
	if n := utf8.RuneCountInString(out); n > 64_000 {
		t.Errorf("the comment has %d characters", n)
	}
}

func TestRepoUnderGitHubActions(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	summary := filepath.Join(t.TempDir(), "summary")
	p.jobctl = p.jobctl.With("GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+summary)
	p.writeIdle("web")
	p.repo.Write("jobs/bad.nomad.hcl", "job \"bad\" {\n  nope = 1\n}\n")
	p.repo.Commit("Add jobs")
	events := p.run("apply", "--output", "json").Want(exitError).Says(`(?m)^::error .*file=jobs/bad\.nomad\.hcl,line=2::.*nope`).Stdout

	var kinds []string
	for line := range strings.Lines(events) {
		var e struct{ Kind, Outcome string }
		lab.Must(t, json.Unmarshal([]byte(line), &e))
		kinds = append(kinds, e.Kind+e.Outcome)
	}
	if got := strings.Join(kinds, " "); !strings.HasPrefix(got, "error submitted") || !strings.HasSuffix(got, "finishedsucceeded") {
		t.Errorf("the events are %s", got)
	}
	written, err := os.ReadFile(summary)
	lab.Must(t, err)
	if !strings.HasPrefix(string(written), "### Apply: 1 succeeded, 1 error.") {
		t.Errorf("the step summary is:\n%s", written)
	}
}

func TestRepoHistoryTellsEachVersion(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	web := lab.Job{ID: "web", Update: lab.Update{AutoRevert: true}}
	good := p.repo.CommitJob(web)
	p.run("apply").Want(exitDone)
	bad := p.repo.CommitJob(web.At("v2").Crashing())
	p.run("apply").Want(exitFailed)
	p.cluster.WaitDeployment(t, "web", api.DeploymentStatusSuccessful)
	p.jobctl.In(t.TempDir()).Run("history", "web").Want(exitDone).Says(
		`(?m)^2 .* succeeded +live, stable, back to the spec of version 0$`,
		`(?m)^1 .* `+bad[:7]+` +failed`, `env\.VERSION +v1 → v2`,
		`(?m)^0 .* `+good[:7]+` +succeeded`)

	var history struct{ Versions []struct{ Time time.Time } }
	p.run("history", "web", "--output", "json").JSON(&history)
	if v := history.Versions; !v[0].Time.After(v[1].Time) || !v[1].Time.After(v[2].Time) {
		t.Errorf("the times are out of order: %v", v)
	}
}
