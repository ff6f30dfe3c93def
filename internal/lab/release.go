package lab

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// firstRelease is the commit that every later build has to work beside.
const firstRelease = "48b05d05ccdd861742c15b58997fb26869ef92a6"

// FirstRelease returns the path of jobctl's first release, built once for this process
// from the Git history. It skips the test in a copy of the source that lacks that commit.
func FirstRelease(t testing.TB) string {
	t.Helper()
	if _, err := Git(Root(), "cat-file", "-e", firstRelease); err != nil {
		t.Skipf("this needs commit %.7s, which `git fetch --unshallow` gets: %v", firstRelease, err)
	}
	path, err := buildFirstRelease()
	Must(t, err)
	return path
}

var buildFirstRelease = sync.OnceValues(func() (string, error) {
	s, err := newScratch()
	if err != nil {
		return "", err
	}
	onExit(s.remove)
	return BuildFirstRelease(context.Background(), s.dir)
})

// BuildFirstRelease unpacks jobctl's first release from the Git history into the empty
// folder dir, compiles it there and returns the program's path.
func BuildFirstRelease(ctx context.Context, dir string) (string, error) {
	archive, program := filepath.Join(dir, "source.tar"), filepath.Join(dir, "jobctl")
	if _, err := Git(Root(), "archive", "--output", archive, firstRelease); err != nil {
		return "", fmt.Errorf("the first release is commit %.7s, which `git fetch --unshallow` gets: %w", firstRelease, err)
	}
	for _, cmd := range []*exec.Cmd{
		exec.CommandContext(ctx, "tar", "-xf", archive),
		// Without -trimpath, each new folder would miss the build cache.
		exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", program, "./cmd/jobctl"),
	} {
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build the first release: %w\n%s", err, out)
		}
	}
	return program, nil
}
