package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// This keeps Gitea on loopback and off every outside service.
const giteaConfig = `
RUN_USER = %[1]s
WORK_PATH = %[2]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[3]d
ROOT_URL = http://127.0.0.1:%[3]d/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[service]
REQUIRE_SIGNIN_VIEW = true
[webhook]
ALLOWED_HOST_LIST = loopback
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`

// giteaCommands returns a maker of commands for a Gitea on that port. Gitea
// refuses root, so under root a copy of it runs as nobody.
func giteaCommands(t *testing.T, port int) func(args ...string) *exec.Cmd {
	program, err := lab.Gitea(t.Context())
	lab.Must(t, err)
	dir, err := os.MkdirTemp("", "gitea")
	lab.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	owner, err := user.Current()
	lab.Must(t, err)
	var identity *syscall.Credential
	config := filepath.Join(dir, "app.ini")
	lab.Must(t, os.WriteFile(config, nil, 0o600))
	if os.Getuid() == 0 {
		owner, err = user.Lookup("nobody")
		lab.Must(t, err)
		identity = new(syscall.Credential)
		_, err = fmt.Sscan(owner.Uid+" "+owner.Gid, &identity.Uid, &identity.Gid)
		lab.Must(t, err)
		for _, name := range []string{dir, config} {
			lab.Must(t, os.Chown(name, int(identity.Uid), int(identity.Gid)))
		}
		lab.NewRunner(t, "cp", dir).Run(program, "gitea").Want(0)
		program = filepath.Join(dir, "gitea")
	}
	lab.Must(t, os.WriteFile(config, fmt.Appendf(nil, giteaConfig, owner.Username, dir, port), 0o600))
	gitea := lab.NewRunner(t, program, dir, "HOME="+dir, "USER="+owner.Username, "GITEA_WORK_DIR="+dir)
	return func(args ...string) *exec.Cmd {
		cmd := gitea.Command(append(args, "--config", config)...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: identity}
		return cmd
	}
}

// startGitea returns the URL of a Gitea whose user "ops" has the returned token.
func startGitea(t *testing.T) (url, token string) {
	port := lab.FreePort(t)
	gitea := giteaCommands(t, port)
	run := func(args string) string {
		out, err := gitea(strings.Fields(args)...).CombinedOutput()
		if err != nil {
			t.Fatalf("gitea %s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	run("migrate")
	run("admin user create --username ops --random-password --email ops@example.com --must-change-password=false")
	token = strings.TrimSpace(run("admin user generate-access-token --username ops --scopes all --raw"))

	server := gitea("web")
	server.Stdout, server.Stderr, server.WaitDelay = t.Output(), t.Output(), time.Second
	lab.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Process.Kill(); _ = server.Wait() })
	url = fmt.Sprintf("http://127.0.0.1:%d", port)
	lab.Eventually(t, "Gitea answers", func() bool {
		code, _ := send(t, http.MethodGet, url+"/api/healthz", nil)
		return code == http.StatusOK
	})
	return url, token
}

func TestAPushToGiteaArrivesByItsWebhook(t *testing.T) {
	t.Parallel()
	url, token := startGitea(t)
	create := func(path, body string) {
		t.Helper()
		code, answer := send(t, http.MethodPost, url+"/api/v1"+path, strings.NewReader(body), "Authorization", "token "+token, "Content-Type", "application/json")
		if code != http.StatusCreated {
			t.Fatalf("%s: %d %s", path, code, answer)
		}
	}
	create("/user/repos", `{"name": "infra", "private": true, "default_branch": "main"}`)

	p := newProject(t, lab.Latest)
	p.repo.Origin = url + "/ops/infra.git"
	p.repo.Git("remote", "set-url", "origin", strings.Replace(p.repo.Origin, "://", "://ops:"+token+"@", 1))
	p.jobctl = p.jobctl.With("JOBCTL_GIT_TOKEN=" + token)
	web, cache := lab.Job{ID: "web"}, t.TempDir()
	tasks := p.watch("web")
	p.repo.WriteJob(web)
	d := p.sync("--cache-dir", cache)
	d.waitSynced("web")

	create("/repos/ops/infra/hooks", fmt.Sprintf(`{"type": "gitea", "active": true, "events": ["push"],
		"config": {"url": %q, "content_type": "json", "secret": %q}}`, d.url+"/webhook", webhookSecret))
	p.repo.CommitJob(web.At("v2"))
	p.repo.Push()
	tasks.WaitFor(lab.Counts{"v2": 1})
	d.waitSynced("web")
	d.stop()

	// A restart while Git refuses it still heals, from the cache.
	p.jobctl = p.jobctl.With("JOBCTL_GIT_TOKEN=revoked-token")
	_, _, err := p.cluster.API.Jobs().Deregister("web", false, nil)
	lab.Must(t, err)
	tasks.WaitFor(lab.Counts{})
	d = p.startSync("--cache-dir", cache)
	tasks.WaitFor(lab.Counts{"v2": 1})
	if got := d.status().GitError; !strings.Contains(got, "refused access") || strings.Contains(d.Output(), "revoked-token") {
		t.Errorf("git_error is %q", got)
	}
}
