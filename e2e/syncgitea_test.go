package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

// This keeps Gitea on loopback and off every outside service.
const giteaConfig = `
RUN_USER = %[1]s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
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

// startGitea returns the URL of a Gitea whose user "ops" has the returned token.
func startGitea(t *testing.T) (url, token string) {
	program, err := lab.Gitea(t.Context())
	lab.Must(t, err)
	me, err := user.Current()
	lab.Must(t, err)
	dir, port := t.TempDir(), lab.FreePort(t)
	config := filepath.Join(dir, "app.ini")
	lab.Must(t, os.WriteFile(config, fmt.Appendf(nil, giteaConfig, me.Username, dir, port), 0o600))
	gitea := lab.NewRunner(t, program, dir, "HOME="+dir, "USER="+me.Username, "GITEA_WORK_DIR="+dir)
	gitea.Run("migrate", "-c", config).Want(0)
	gitea.Run("admin", "user", "create", "-c", config, "--username", "ops", "--random-password", "--email", "ops@example.com", "--must-change-password=false").Want(0)
	token = strings.TrimSpace(gitea.Run("admin", "user", "generate-access-token", "-c", config, "--username", "ops", "--scopes", "all", "--raw").Want(0).Stdout)
	gitea.Start("web", "-c", config)
	url = fmt.Sprintf("http://127.0.0.1:%d", port)
	lab.Eventually(t, "Gitea answers", func() bool { code, _ := send(t, http.MethodGet, url+"/api/healthz", nil); return code == http.StatusOK })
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
