package git

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fixture is a repository that the git program made.
type fixture struct {
	t   testing.TB
	dir string
}

func tempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func newFixture(t testing.TB) fixture {
	f := fixture{t, tempDir(t)}
	f.git("init", "-q", "-b", "main", "--template=")
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f fixture) git(args ...string) string {
	f.t.Helper()
	cmd := exec.Command("git", append([]string{
		"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always",
	}, args...)...)
	cmd.Dir = f.dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, name) }

// write takes pairs of a name and its content; content "-> x" makes a symlink.
func (f fixture) write(pairs ...string) {
	f.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		name := f.path(pairs[i])
		must(f.t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(pairs[i+1], "-> "); ok {
			_ = os.Remove(name)
			must(f.t, os.Symlink(target, name))
			continue
		}
		must(f.t, os.WriteFile(name, []byte(pairs[i+1]), 0o644))
	}
}

func (f fixture) commit(pairs ...string) string {
	f.t.Helper()
	f.write(pairs...)
	f.git("add", "-A")
	f.git("commit", "-q", "--allow-empty", "-m", "Change files\n\nFor a test.")
	return f.git("rev-parse", "HEAD")
}

func (f fixture) clone(flags ...string) fixture {
	f.t.Helper()
	clone := fixture{f.t, tempDir(f.t)}
	f.git(append(append([]string{"clone", "-q", "--template="}, flags...), "file://"+f.dir, clone.dir)...)
	return clone
}

func open(t testing.TB, opts Options) *Snapshot {
	t.Helper()
	s, err := Open(t.Context(), opts)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func wantFile(t testing.TB, s *Snapshot, name, want string) {
	t.Helper()
	if got, err := fs.ReadFile(s.FS, name); err != nil || string(got) != want {
		t.Errorf("%s: got %.80q, %v; want %.80q", name, got, err, want)
	}
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func openError(t testing.TB, opts Options) error {
	s, err := Open(t.Context(), opts)
	if err == nil {
		_ = s.Close()
	}
	return err
}

func wantDirty(t testing.TB, s *Snapshot, want bool) {
	t.Helper()
	if got, err := s.Dirty(); got != want || err != nil {
		t.Errorf("Dirty() = %v, %v; want %v", got, err, want)
	}
}
