package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"
)

// bothWays runs check on the working tree and on its commit.
func bothWays(t *testing.T, f fixture, check func(*testing.T, *Snapshot)) {
	for name, ref := range map[string]string{"working tree": "", "commit": "HEAD"} {
		t.Run(name, func(t *testing.T) { check(t, open(t, Options{Dir: f.dir, Ref: ref})) })
	}
}

func TestFilesFollowTheFSContract(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.commit("a.txt", "a", "a/b.txt", "b", "a-b", "", "jobs/é ü.hcl", "job", "jobs/link", "-> ../a.txt")
	bothWays(t, f, func(t *testing.T, s *Snapshot) {
		must(t, fstest.TestFS(s.FS, "a.txt", "a/b.txt", "a-b", "jobs/é ü.hcl", "jobs/link"))
	})
}

func TestSymlinks(t *testing.T) {
	t.Parallel()
	outside := fixture{t, tempDir(t)}
	outside.write("secret", "s")
	f := newFixture(t)
	f.commit("shared/deep/x", "x", "shared/y", "y",
		"jobs/file", "-> ../shared/y", "jobs/dir", "-> ../shared/deep/", "jobs/chain", "-> ./dir/../y",
		"absolute", "-> "+outside.path("secret"), "jobs/up", "-> ../../secret", "git", "-> .git/config",
		"loop", "-> loop", "dangling", "-> gone")
	bothWays(t, f, func(t *testing.T, s *Snapshot) {
		wantFile(t, s, "jobs/file", "y")
		wantFile(t, s, "jobs/dir/x", "x")
		wantFile(t, s, "jobs/chain", "y")
		for name, want := range map[string]error{
			"absolute": errLeaves, "jobs/up": errLeaves, "git": errGitFolder, ".git/HEAD": errGitFolder, ".GIT/HEAD": errGitFolder,
			"loop": errSymlinkLoop, "dangling": fs.ErrNotExist, "shared/y/z": fs.ErrNotExist, "../secret": fs.ErrInvalid,
		} {
			if _, err := fs.ReadFile(s.FS, name); !errors.Is(err, want) || !strings.Contains(err.Error(), name) {
				t.Errorf("%s: got %v, want %v", name, err, want)
			}
		}
		if target, err := fs.ReadLink(s.FS, "jobs/up"); target != "../../secret" {
			t.Errorf("ReadLink = %q, %v", target, err)
		}
	})
}

func TestAPipeIsRefused(t *testing.T) {
	t.Parallel()
	f := fixture{t, tempDir(t)}
	must(t, syscall.Mkfifo(f.path("web.hcl"), 0o600))
	_, err := fs.ReadFile(open(t, Options{Dir: f.dir}).FS, "web.hcl")
	wantError(t, err, "not a regular file")
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	inner, outer := newFixture(t), newFixture(t)
	inner.commit("lib.hcl", "lib")
	outer.git("submodule", "add", "-q", inner.dir, "vendor/lib")
	outer.commit(".gitignore", "*.hcl")

	bothWays(t, outer.clone(), func(t *testing.T, s *Snapshot) {
		_, listErr := fs.ReadDir(s.FS, "vendor/lib")
		_, readErr := fs.ReadFile(s.FS, "vendor/lib/deep/lib.hcl")
		for _, err := range []error{listErr, readErr} {
			wantError(t, err, "vendor/lib is a submodule")
			if !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%v does not match ErrUnsupported", err)
			}
		}
		wantDirty(t, s, false)
	})

	s := open(t, Options{Dir: outer.dir})
	wantFile(t, s, "vendor/lib/lib.hcl", "lib")
	wantDirty(t, s, false)
	if s.Ignored("vendor/lib/lib.hcl", false) {
		t.Error("the outer .gitignore reached into the submodule")
	}
	outer.write("vendor/lib/lib.hcl", "edited")
	wantDirty(t, open(t, Options{Dir: outer.dir}), true)
}

func TestASubmoduleThatLacksFiles(t *testing.T) {
	t.Parallel()
	deep, lib, outer := newFixture(t), newFixture(t), newFixture(t)
	deep.commit("jobs/deep.hcl", "deep")
	lib.git("submodule", "add", "-q", deep.dir, "deep")
	lib.commit("jobs/lib.hcl", "lib")
	outer.git("submodule", "add", "-q", lib.dir, "lib")
	outer.commit("web.hcl", "web")

	s := open(t, Options{Dir: outer.dir})
	_, err := fs.ReadDir(s.FS, "lib/deep")
	wantError(t, err, "lib/deep is a submodule")
	wantDirty(t, s, false)

	outer.write("lib/deep/.keep", "")
	if got := open(t, Options{Dir: outer.dir}).Gap().Path; got != "lib/deep" {
		t.Errorf("a stray file in a submodule's folder gives the gap %q", got)
	}
	must(t, os.Remove(outer.path("lib/deep/.keep")))

	outer.git("submodule", "update", "-q", "--init", "--recursive")
	wantFile(t, open(t, Options{Dir: outer.dir}), "lib/deep/jobs/deep.hcl", "deep")
	for _, sparse := range []string{"lib", "lib/deep"} {
		outer.git("-C", sparse, "sparse-checkout", "set", "--no-cone", "/deep", "/.gitmodules")
		if got := open(t, Options{Dir: outer.dir}).Gap().Path; got != sparse {
			t.Errorf("the sparse submodule is %q, want %q", got, sparse)
		}
		outer.git("-C", sparse, "sparse-checkout", "disable")
	}
	if got := open(t, Options{Dir: outer.dir}).Gap().Path; got != "" {
		t.Errorf("%q is whole, and counts as sparse", got)
	}
}

func manyFiles(n int) (pairs []string) {
	for i := range n {
		pairs = append(pairs, fmt.Sprintf("jobs/%d/job%d.hcl", i%10, i), strings.Repeat(fmt.Sprintf("line of job %d\n", i), 60))
	}
	return pairs
}

func TestConcurrentReadsOfAPack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	files := append(manyFiles(50), "large", strings.Repeat("0123456789", largeObjectSize/5))
	f.commit(files...)
	f.git("gc", "-q")
	s := open(t, Options{Dir: f.dir, Ref: "main"})
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for i := 0; i < len(files); i += 2 {
				wantFile(t, s, files[i], files[i+1])
			}
		})
	}
	readers.Wait()
}

func TestReadsSurviveARepack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.commit("a", "1")
	f.git("gc", "-q")
	f.commit("b/c", "2")
	s := open(t, Options{Dir: f.dir, Ref: "main"})
	wantFile(t, s, "a", "1")
	f.git("gc", "-q", "--prune=now")
	wantFile(t, s, "b/c", "2")
}

func BenchmarkRead1000Files(b *testing.B) {
	f := newFixture(b)
	files := manyFiles(1000)
	f.commit(files...)
	for name, opts := range map[string]Options{
		"working tree":  {Dir: f.dir},
		"loose commit":  {Dir: f.dir, Ref: "main"},
		"packed commit": {Dir: f.clone().dir, Ref: "main"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s, err := Open(b.Context(), opts)
				must(b, err)
				for i := 0; i < len(files); i += 2 {
					wantFile(b, s, files[i], files[i+1])
				}
				must(b, s.Close())
			}
		})
	}
}
