package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/source/git"
)

func TestOnlyAJobspecNeedsAPathInUTF8(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	folder := filepath.Join(dir, "caf\xe9")
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Skipf("the file system refuses such names: %v", err)
	}
	snapshot, err := git.Open(t.Context(), git.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	for wantErrors, name := range []string{"menu.txt", "web.nomad.hcl"} {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
		project, err := Options{}.Parse(snapshot)
		if err != nil {
			t.Fatal(err)
		}
		if len(project.Errors) != wantErrors || (wantErrors > 0 && !strings.Contains(project.Errors[0].Message, "not UTF-8")) {
			t.Errorf("with %s: %v", name, project.Errors)
		}
	}
}
