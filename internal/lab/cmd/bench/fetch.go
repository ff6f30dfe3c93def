package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jobctl/jobctl/internal/lab"
)

// firstFetch validates one job from a repository that also holds two revisions of a
// large file, with an empty cache. The baseline is a clone by Git.
func (b *bench) firstFetch(ctx context.Context) error {
	const targetMiB = 200
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	dir := filepath.Join(b.cluster.Dir, "fetch")
	defer os.RemoveAll(dir)
	if err := commitLargeFile(filepath.Join(dir, "origin")); err != nil {
		return err
	}
	server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}})
	defer server.Close()
	url := server.URL + "/origin"
	ours, err := b.command(dir, "", b.jobctl, "validate", "--repo", url, "--cache-dir", "cache").run(ctx)
	if err != nil {
		return err
	}
	theirs, err := b.command(dir, "", git, "clone", "--bare", url, "clone").run(ctx)
	if err == nil {
		b.report(row{
			"first fetch, with two revisions of a 100 MB file", ours.String(), "`git clone`: " + theirs.String(),
			fmt.Sprintf("%.2f× the memory", ours.mib/theirs.mib), fmt.Sprintf("under %d MiB", targetMiB), ours.mib < targetMiB,
		})
	}
	return err
}

func commitLargeFile(dir string) error {
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "web.nomad.hcl"), []byte(lab.Job{ID: "web"}.HCL()), 0o644)); err != nil {
		return err
	}
	large, err := os.Create(filepath.Join(dir, "large.bin"))
	if err != nil {
		return err
	}
	defer large.Close()
	for _, added := range []int64{100e6, 1e3} {
		if _, err := io.CopyN(large, rand.Reader, added); err != nil {
			return err
		}
		for _, args := range [][]string{{"init"}, {"config", "core.compression", "0"}, {"add", "-A"}, {"commit", "-m", "Add data"}, {"repack", "-ad"}} {
			if _, err := lab.Git(dir, args...); err != nil {
				return err
			}
		}
	}
	return nil
}
