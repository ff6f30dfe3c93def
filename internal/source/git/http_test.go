package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jobctl/jobctl/internal/policy"
)

const testToken = "s3cret-token"

// gitServer is `git http-backend` behind TLS and a token.
type gitServer struct {
	*httptest.Server
	fixture
	opts      Options
	downloads atomic.Int32
}

func token(value string) func() (string, error) { return func() (string, error) { return value, nil } }

func serveHTTPS(t *testing.T) *gitServer {
	git, err := exec.LookPath("git")
	must(t, err)
	s := &gitServer{fixture: newFixture(t)}
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(s.dir), "GIT_HTTP_EXPORT_ALL=1"}}
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); password != testToken && user != testToken {
			http.Error(w, "wrong password "+password, http.StatusUnauthorized)
			return
		}
		if r.Method == http.MethodPost {
			s.downloads.Add(1)
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	s.opts = Options{Repo: s.URL + "/" + filepath.Base(s.dir), Token: token(testToken + "\r\n"), CacheDir: t.TempDir()}
	return s
}

func (s *gitServer) at(ref string) Options {
	opts := s.opts
	opts.Ref = ref
	return opts
}

func (s *gitServer) cached(pattern string) []string {
	files, err := filepath.Glob(filepath.Join(s.opts.CacheDir, "*", "objects", "pack", pattern))
	must(s.t, err)
	return files
}

func TestRemoteRefs(t *testing.T) {
	t.Parallel()
	s := serveHTTPS(t)
	wantError(t, openError(t, s.opts), "no commits")
	first, second := s.commit("v", "1"), s.commit("v", "2")
	s.git("tag", "-a", "-m", "Second", "v2")
	s.git("tag", "-a", "-m", "A tag of a tag", "stable", "v2")
	s.git("branch", "release/2")
	third := s.commit("v", "3")
	for ref, want := range map[string]string{"": third, "main": third, "refs/heads/main": third, "v2": second, "stable": second, "release/2": second, first: first, first[:8]: first} {
		opts := s.at(ref)
		opts.CacheDir = t.TempDir()
		if got := open(t, opts); got.Commit != want || got.Tip == isHex(ref) || got.Root != "" {
			t.Errorf("%q: got %+v, want %s", ref, got, want)
		}
	}
	wantError(t, openError(t, s.at("master")), `"master"; name one with --ref (branches: main, release/2)`)
	wantError(t, openError(t, s.at("abcdef12")), `no branch, tag or commit "abcdef12"`)
}

func TestRemotesThatCannotBeReadAreNamed(t *testing.T) {
	t.Parallel()
	s := serveHTTPS(t)
	s.git("init", "-q", "--object-format=sha256", "new")
	fixture{t, s.path("new")}.commit("v", "1")
	s.opts.Repo += "/new"
	wantError(t, openError(t, s.opts), "only SHA-1")

	signIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") }))
	defer signIn.Close()
	wantError(t, openError(t, Options{Repo: signIn.URL + "/infra.git", CacheDir: t.TempDir()}), "sign-in page")
}

func TestFetchesAreIncrementalAndFollowAForcePush(t *testing.T) {
	t.Parallel()
	s := serveHTTPS(t)
	base := s.commit(manyFiles(30)...)
	open(t, s.opts)
	open(t, s.opts)
	if got := s.downloads.Load(); got != 1 {
		t.Errorf("%d downloads of one commit", got)
	}
	dropped := s.commit("v", "1")
	if got := open(t, s.opts).Order(base); got != policy.NewerCommit {
		t.Errorf("after a push: %v", got)
	}
	s.git("reset", "-q", "--hard", base)
	if got := open(t, s.opts); got.Commit != base || !got.Tip || got.Order(dropped) != policy.OlderCommit {
		t.Errorf("after a rewind: %+v", got)
	}
	s.commit("v", "2")
	wantFile(t, open(t, s.opts), "v", "2")

	stored := 0
	for _, index := range s.cached("*.idx") {
		objects, err := packObjects(index)
		must(t, err)
		stored += len(objects)
	}
	if want := len(strings.Split(s.git("rev-list", "--objects", "main", dropped), "\n")); stored != want {
		t.Errorf("fetched %d objects of %d", stored, want)
	}
}

func TestCacheOutlivesTheServerAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	s := serveHTTPS(t)
	commit := s.commit("v", "1")
	_, err := Cached(s.opts)
	wantError(t, err, "has not been fetched")
	for name, damage := range map[string]func() error{
		"deleted":       func() error { return os.RemoveAll(s.opts.CacheDir) },
		"pack deleted":  func() error { return os.Remove(s.cached("*.pack")[0]) },
		"index deleted": func() error { return os.Remove(s.cached("*.idx")[0]) },
		"pack cut short": func() error {
			return errors.Join(os.Chmod(s.cached("*.pack")[0], 0o600), os.Truncate(s.cached("*.pack")[0], 0))
		},
	} {
		open(t, s.opts)
		must(t, damage())
		t.Run(name, func(t *testing.T) { wantFile(t, open(t, s.opts), "v", "1") })
	}

	s.Close()
	wantError(t, openError(t, s.opts), "connection refused")
	last, err := Cached(s.opts)
	must(t, err)
	defer last.Close()
	if last.Commit != commit || last.Tip {
		t.Errorf("got %+v", last)
	}
	wantFile(t, open(t, s.at(commit)), "v", "1")
}

func TestSharedCacheStaysSmall(t *testing.T) {
	t.Parallel()
	s := serveHTTPS(t)
	first := s.commit("f0", "0")
	early := open(t, s.opts)
	for i := 1; i <= maxPacks+1; i++ {
		s.commit(fmt.Sprint("f", i), fmt.Sprint(i))
		var runs sync.WaitGroup
		for range 2 {
			runs.Go(func() {
				if err := openError(t, s.opts); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
	}
	if packs, downloads := len(s.cached("*.pack")), s.downloads.Load(); packs >= maxPacks || downloads != maxPacks+2 {
		t.Errorf("%d packs from %d downloads", packs, downloads)
	}
	wantFile(t, early, "f0", "0")
	last := open(t, s.opts)
	for i := range maxPacks + 2 {
		wantFile(t, last, fmt.Sprint("f", i), fmt.Sprint(i))
	}
	if got := last.Order(first); got != policy.NewerCommit {
		t.Errorf("got %v", got)
	}
}

func TestTokensStayOutOfErrorsAndTheCache(t *testing.T) {
	t.Parallel()
	s := serveHTTPS(t)
	s.commit("v", "1")
	withUser := func(user, suffix string) Options {
		return Options{Repo: strings.Replace(s.opts.Repo, "://", "://"+user, 1) + suffix, CacheDir: s.opts.CacheDir}
	}
	for _, user := range []string{"ci:" + testToken + "@", testToken + "@"} {
		if got := open(t, withUser(user, "")).Project; got != "127.0.0.1/"+filepath.Base(s.dir) {
			t.Errorf("project %q", got)
		}
	}
	for want, opts := range map[string]Options{
		"JOBCTL_GIT_TOKEN": withUser("", ""),
		"refused access":   withUser("ci:s3cret-old@", ""),
		"was not found":    withUser(testToken+"@", "-typo"),
		"file is gone":     {Repo: s.opts.Repo, CacheDir: s.opts.CacheDir, Token: func() (string, error) { return "", errors.New("file is gone") }},
	} {
		err := openError(t, opts)
		wantError(t, err, want)
		if strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("token in %v", err)
		}
	}
	must(t, filepath.WalkDir(s.opts.CacheDir, func(name string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(name); strings.Contains(name+string(data), "s3cret") {
			t.Errorf("token in %s", name)
		}
		return err
	}))
}

func TestCancelEndsAFetchOverHTTPS(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	silent := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer silent.Close()
	if _, err := Open(ctx, Options{Repo: silent.URL + "/r", CacheDir: t.TempDir()}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
