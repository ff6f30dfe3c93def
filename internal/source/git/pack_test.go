package git

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestStoredPackHasTheIndexThatGitWrites(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	large := strings.Repeat("a line of a large file\n", maxContentInMemory/20)
	var lines strings.Builder
	for i := range 8 {
		for j := range 40 {
			fmt.Fprintln(&lines, "line", i, j)
		}
		f.commit("grows", lines.String(), "turns", lines.String()[i*99:]+lines.String()[:i*99], "large", large+fmt.Sprint(i/3), "empty", "")
	}
	for _, byOffset := range []string{"true", "false"} {
		f.git("-c", "repack.useDeltaBaseOffset="+byOffset, "repack", "-adq")
		packs, err := filepath.Glob(f.path(".git/objects/pack/*.pack"))
		must(t, err)
		if !strings.Contains(f.git("verify-pack", "-s", packs[0]), "chain length = 1") {
			t.Fatal("the pack has no deltas")
		}
		data, err := os.ReadFile(packs[0])
		must(t, err)
		cache, err := openRepository(t.TempDir())
		must(t, err)
		wantError(t, cache.storePack(bytes.NewReader(data[:len(data)-30])), "the pack that the server sent")
		must(t, cache.storePack(bytes.NewReader(data)))

		index := strings.TrimSuffix(packs[0], "pack") + "idx"
		want, err := os.ReadFile(index)
		must(t, err)
		got, err := os.ReadFile(filepath.Join(cache.gitDir, "objects", "pack", filepath.Base(index)))
		if !bytes.Equal(got, want) || exists(cache.gitDir, "incoming") {
			t.Errorf("deltas by offset %s: the index differs, or files are left (%v)", byOffset, err)
		}
	}
}
