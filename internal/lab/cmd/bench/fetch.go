package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/jobctl/jobctl/internal/lab"
)

// firstFetch validates one job from a repository that also holds two revisions of a
// large file, with an empty cache.
func (b *bench) firstFetch(ctx context.Context) error {
	const targetMiB = 200
	dir := b.cluster.Dir
	if err := commitLargeFile(filepath.Join(dir, "origin")); err != nil {
		return err
	}
	server, err := serveGit(dir)
	if err != nil {
		return err
	}
	defer server.Close()
	url := server.URL + "/origin"
	ours, err := b.command(dir, "1 valid job", b.jobctl, "validate", "--repo", url, "--cache-dir", "ours").run(ctx)
	if err != nil {
		return err
	}
	theirs, err := b.command(dir, "1 valid job", b.released, "validate", "--repo", url, "--cache-dir", "theirs").run(ctx)
	if err != nil {
		return err
	}
	clone, err := b.command(dir, "", "git", "clone", "--bare", url, "clone").run(ctx)
	if err == nil {
		b.report(row{
			"a first fetch, with two revisions of a 100 MB file", ours.String(), fmt.Sprintf("%s: %s; `git clone`: %s", firstRelease, theirs, clone),
			fmt.Sprintf("%.2f× the memory", ours.mib/theirs.mib), fmt.Sprintf("%d MiB", targetMiB), ours.mib <= targetMiB,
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
		if err := commit(dir); err != nil {
			return err
		}
	}
	return nil
}
