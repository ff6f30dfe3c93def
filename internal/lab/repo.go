package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Git records whole seconds, so a counter keeps commits in order.
var (
	firstCommit = time.Now().Add(-24 * time.Hour).Unix()
	gitCommands atomic.Int64
)

// A Repo is a working tree of a real Git repository, on the branch main. Every
// commit is later in time than those made before it, in any Repo.
type Repo struct {
	Dir string
	// Origin is the path of the bare repository that is its remote.
	Origin string
	t      testing.TB
}

// NewRepo returns a repository without commits.
func NewRepo(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Dir: t.TempDir(), Origin: filepath.Join(t.TempDir(), "jobs.git"), t: t}
	r.Git("init", "--bare", "--initial-branch=main", "--template=", r.Origin)
	r.Git("init", "--initial-branch=main", "--template=")
	r.Git("remote", "add", "origin", r.Origin)
	return r
}

// Git runs git in the working tree and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := Git(r.Dir, args...)
	Must(r.t, err)
	return out
}

// Git runs git in dir, free of the user's configuration, and returns its trimmed output.
func Git(dir string, args ...string) (string, error) {
	date := fmt.Sprintf("%d +0000", firstCommit+gitCommands.Add(1))
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=lab", "GIT_AUTHOR_EMAIL=lab@example.com", "GIT_AUTHOR_DATE=" + date,
		"GIT_COMMITTER_NAME=lab", "GIT_COMMITTER_EMAIL=lab@example.com", "GIT_COMMITTER_DATE=" + date,
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

// Write writes a file, and the folders above it.
func (r *Repo) Write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	Must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(r.t, os.WriteFile(path, []byte(content), 0o644))
}

// WriteJob writes each job to ID.nomad.hcl.
func (r *Repo) WriteJob(jobs ...Job) {
	r.t.Helper()
	for _, job := range jobs {
		r.Write(job.ID+".nomad.hcl", job.HCL())
	}
}

// Remove deletes a file or a folder.
func (r *Repo) Remove(name string) {
	r.t.Helper()
	Must(r.t, os.RemoveAll(filepath.Join(r.Dir, name)))
}

// Commit commits the whole working tree, changed or not, and returns the hash.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

// CommitJob writes the jobs and commits.
func (r *Repo) CommitJob(jobs ...Job) string {
	r.t.Helper()
	r.WriteJob(jobs...)
	return r.Commit("Change jobs")
}

// Push makes Origin's main the current commit, by force if need be.
func (r *Repo) Push() {
	r.t.Helper()
	r.Git("push", "--force", "origin", "HEAD:refs/heads/main")
}

// Clone pushes, and returns a second working tree of Origin. It learns of no later commit.
func (r *Repo) Clone() *Repo {
	r.t.Helper()
	r.Push()
	clone := &Repo{Dir: r.t.TempDir(), Origin: r.Origin, t: r.t}
	clone.Git("clone", "--template=", r.Origin, ".")
	return clone
}
