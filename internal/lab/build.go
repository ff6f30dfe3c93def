package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// startDir is read before any test can leave it.
var startDir, _ = os.Getwd()

// Root returns the folder of jobctl's source, within which the process must have started.
func Root() string {
	dir := startDir
	for !exists(filepath.Join(dir, "go.mod")) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// Build compiles jobctl into dir and returns the program's path.
func Build(ctx context.Context, dir string) (string, error) {
	path := filepath.Join(dir, "jobctl")
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/jobctl")
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build jobctl: %w\n%s", err, out)
	}
	return path, nil
}

var buildOnce = sync.OnceValues(func() (string, error) {
	readSources()
	s, err := newScratch()
	if err != nil {
		return "", err
	}
	onExit(s.remove)
	return Build(context.Background(), s.dir)
})

// readSources lets `go test` see that a result depends on the program's source,
// which the test may not import: it caches by the files that a test looked at.
func readSources() {
	_ = filepath.WalkDir(Root(), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		if filepath.Ext(path) == ".go" {
			exists(path)
		}
		return nil
	})
}

// Binary returns the path of jobctl, built once for this process. LAB_JOBCTL names
// another build, to show that a test fails on an earlier release.
func Binary(t testing.TB) string {
	t.Helper()
	if other := os.Getenv("LAB_JOBCTL"); other != "" {
		return other
	}
	path, err := buildOnce()
	Must(t, err)
	return path
}
