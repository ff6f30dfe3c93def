package git

import (
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/policy"
)

func TestFolderOutsideGit(t *testing.T) {
	t.Parallel()
	f := fixture{t, tempDir(t)}
	f.write("web.hcl", "web", ".gitignore", "*")
	s := open(t, Options{Dir: f.dir})
	wantFile(t, s, "web.hcl", "web")
	wantDirty(t, s, false)
	if s.Root != f.dir || s.Dir != "." || s.Project != "" || s.Commit != "" || s.Ignored("web.hcl", false) || s.Order(strings.Repeat("a", 40)) != policy.UnknownCommit {
		t.Errorf("got %+v", s)
	}
	wantError(t, openError(t, Options{Dir: f.dir, Ref: "main"}), "not in a Git repository")
	wantError(t, openError(t, Options{Dir: f.path("gone")}), "does not exist")
	wantError(t, openError(t, Options{Dir: f.path("web.hcl")}), "is a file")
}

func TestRepositoryWithNoCommit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.write("web.hcl", "web", "old.hcl", "", ".gitignore", "old.hcl")
	s := open(t, Options{Dir: f.dir})
	wantFile(t, s, "web.hcl", "web")
	if s.Commit != "" || !s.Ignored("old.hcl", false) {
		t.Errorf("got %+v", s)
	}
	wantError(t, openError(t, Options{Repo: f.dir}), "no commit at HEAD")
}

func TestFolderInARepository(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.git("remote", "add", "origin", "https://ci:s3cret@example.com/Acme/infra.git")
	f.git("remote", "add", "fork", "git@example.com:me/infra.git")
	f.git("config", "--add", "remote.origin.fetch", "^refs/heads/wip/*")
	commit := f.commit("prod/jobs/web.hcl", "web", "current", "-> prod")
	for _, opts := range []Options{
		{Dir: f.path("prod/jobs")},
		{Dir: f.path("current/jobs"), Ref: "main"},
		{Dir: f.path("prod"), Path: "./jobs/"},
		{Dir: f.dir, Path: "current/jobs", Ref: commit[:7]},
	} {
		s := open(t, opts)
		if s.Dir != "prod/jobs" || s.Project != "example.com/acme/infra/prod/jobs" || s.Commit != commit ||
			s.Subject != "Change files" || s.Time.Format("2006") == "0001" || s.Tip || (s.Root == f.dir) != (opts.Ref == "") {
			t.Errorf("%+v: got %+v", opts, s)
		}
	}
	for path, want := range map[string]string{"test": `no folder "test"`, "../x": "outside", "/etc": "outside", "prod/jobs/web.hcl": "is a file"} {
		wantError(t, openError(t, Options{Dir: f.dir, Path: path}), want)
		wantError(t, openError(t, Options{Repo: f.dir, Path: path}), want)
	}
}

func TestLocalRefs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.commit("v", "1")
	f.git("tag", "-a", "-m", "First", "v1")
	second := f.commit("v", "2")
	f.git("branch", second[:4], first)
	f.write("v", "edited")
	for ref, want := range map[string]string{"main": second, "HEAD~1": first, "v1": first, "refs/tags/v1": first, first: first, second[:4]: first, second[:9]: second} {
		if got := open(t, Options{Dir: f.dir, Ref: ref}).Commit; got != want {
			t.Errorf("%s: got %s, want %s", ref, got, want)
		}
	}
	wantFile(t, open(t, Options{Dir: f.dir, Ref: "main"}), "v", "2")
	for _, ref := range []string{"mian", "HEAD~5", "HEAD@{1}", "main:v", second[:2], "../config", strings.Repeat("0", 40)} {
		wantError(t, openError(t, Options{Dir: f.dir, Ref: ref}), `"`+ref+`"`)
	}
	if !open(t, Options{Repo: f.dir}).Tip || open(t, Options{Repo: "file://" + f.dir, Ref: first}).Tip {
		t.Error("a local remote's branch is a tip, and its commit is not")
	}
}

func TestCheckoutsAsCISystemsMakeThem(t *testing.T) {
	t.Parallel()
	origin := newFixture(t)
	origin.git("config", "uploadpack.allowFilter", "true")
	origin.commit("jobs/web.hcl", "old", "docs/guide", "guide")
	head := origin.commit("jobs/web.hcl", "web\n")
	for name, tc := range map[string]struct {
		clone, then string
		sparse      bool
	}{
		"shallow":         {clone: "--depth=1"},
		"partial":         {clone: "--filter=blob:none"},
		"treeless":        {clone: "--filter=tree:0"},
		"with alternates": {clone: "--reference=" + origin.dir},
		"detached":        {then: "checkout -q --detach"},
		"index version 4": {then: "update-index --index-version=4"},
		"split index":     {then: "update-index --split-index"},
		"linked worktree": {then: "worktree add -q --detach linked"},
		"sparse":          {then: "sparse-checkout set jobs", sparse: true},
		"sparse index":    {clone: "--filter=blob:none --sparse", then: "sparse-checkout set --sparse-index jobs", sparse: true},
		"sparse no more":  {clone: "--sparse", then: "sparse-checkout disable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := fixture{t, origin.dir}.clone(strings.Fields(tc.clone)...)
			if tc.then != "" {
				f.git(strings.Fields(tc.then)...)
			}
			if exists(f.dir, "linked") {
				f.dir = f.path("linked")
			}
			for _, ref := range []string{"", "HEAD", "origin/main"} {
				s := open(t, Options{Dir: f.path("jobs"), Ref: ref})
				wantFile(t, s, "jobs/web.hcl", "web\n")
				wantDirty(t, s, false)
				if s.Commit != head || s.Sparse != (tc.sparse && ref == "") || s.Project != origin.dir+"/jobs" {
					t.Errorf("ref %q: got %+v", ref, s)
				}
			}
		})
	}
	_, err := fs.ReadFile(open(t, Options{Dir: origin.clone("--filter=blob:none").dir, Ref: "HEAD~"}).FS, "jobs/web.hcl")
	wantError(t, err, "partial clone")
}

func TestUnreadableRepositoriesAreNamed(t *testing.T) {
	t.Parallel()
	f := fixture{t, tempDir(t)}
	f.git("init", "-q", "--object-format=sha256", "new")
	wantError(t, openError(t, Options{Dir: f.path("new")}), "sha256")
	f.write("moved/.git", "gitdir: ../gone")
	wantError(t, openError(t, Options{Dir: f.path("moved")}), "not a Git folder")
	wantError(t, openError(t, Options{Repo: f.dir}), "not the root of a Git repository")
}

func TestDirty(t *testing.T) {
	t.Parallel()
	origin := newFixture(t)
	origin.commit("jobs/web.hcl", "a\nb\n", "jobs/link", "-> web.hcl", "shared/x", "x", ".gitignore", "*.log")
	for name, tc := range map[string]struct {
		change func(fixture)
		want   bool
	}{
		"touched":                 {func(f fixture) { must(f.t, os.Chtimes(f.path("jobs/web.hcl"), time.Time{}, time.Unix(1, 0))) }, false},
		"CRLF":                    {func(f fixture) { f.write("jobs/web.hcl", "a\r\nb\r\n") }, false},
		"a pipe":                  {func(f fixture) { must(f.t, exec.Command("mkfifo", f.path("jobs/pipe")).Run()) }, false},
		"ignored in another case": {func(f fixture) { f.git("config", "core.ignoreCase", "true"); f.write("jobs/RUN.LOG", "") }, false},
		"ignored file":            {func(f fixture) { f.write("jobs/new/run.log", "") }, false},
		"untracked elsewhere":     {func(f fixture) { f.write("plan.md", "", "jobs2/x", "") }, false},
		"untracked":               {func(f fixture) { f.write("jobs/new/db.hcl", "") }, true},
		"edited to the same size": {func(f fixture) { f.write("jobs/web.hcl", "a\nc\n") }, true},
		"edited elsewhere":        {func(f fixture) { f.write("shared/x", "y") }, true},
		"staged":                  {func(f fixture) { f.write("jobs/web.hcl", "c"); f.git("add", "-A") }, true},
		"removed":                 {func(f fixture) { f.git("rm", "-q", "jobs/web.hcl") }, true},
		"relinked":                {func(f fixture) { f.write("jobs/link", "-> ../shared/x") }, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := fixture{t, origin.dir}.clone()
			tc.change(f)
			wantDirty(t, open(t, Options{Dir: f.path("jobs")}), tc.want)
		})
	}
}

func TestChangedNamesThePath(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.commit("jobs/web.hcl", "a")
	for _, name := range []string{"plan.md", "jobs/web.hcl"} {
		f.write(name, "changed")
		if got, err := open(t, Options{Dir: f.dir}).Changed(); got != name || err != nil {
			t.Errorf("got %q, %v; want %s", got, err, name)
		}
	}
}

// A checkout writes its last files in the same instant as the index.
func TestAFilteredFileAsOldAsTheIndexIsClean(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.git("config", "filter.pointer.clean", "wc -c")
	f.commit(".gitattributes", "*.bin filter=pointer", "logo.bin", "a large picture")
	info, err := os.Stat(f.path("logo.bin"))
	must(t, err)
	must(t, os.Chtimes(f.path(".git/index"), time.Time{}, info.ModTime()))
	wantDirty(t, open(t, Options{Dir: f.dir}), false)
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the file system refuses such names")
	}
	f := newFixture(t)
	f.commit("caf\xe9/men\xfa", "soup")
	for _, ref := range []string{"", "HEAD"} {
		s := open(t, Options{Dir: f.dir, Ref: ref})
		wantFile(t, s, "caf\xe9/men\xfa", "soup")
		wantDirty(t, s, false)
	}
}

func TestIgnoredAgreesWithGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.commit("build/kept.hcl", "", "kept.log", "")
	f.write("staged.log", "", "mine", "*.swp\n")
	f.git("add", "staged.log")
	f.git("config", "core.excludesFile", f.path("mine"))
	f.write(".git/info/exclude", "private/\n",
		".gitignore", "\ufeff*.log\r\n!keep*.log\n# note\nbuild/\n!build/back.hcl\n/top\ndocs/**\n!docs/*.md\na/**/z\n{x,y}\n\\#n\nq?  \n[0-3].tmp\nonly/\n[\nv[[:digit:]]\n",
		"allow/.gitignore", "*\n!*/\n!*.hcl\n", "sub/.gitignore", "!debug.log\n/local\n")
	for name := range strings.FieldsSeq(`x.log keep1.log sub/x.log sub/debug.log sub/local sub/deep/local build/new.hcl build/back.hcl sub/build/x
		top sub/top docs/a.md docs/a.txt docs/d/b.md a/z a/b/c/z b/a/z x {x,y} #n q1 q12 1.tmp 7.tmp v1 vx only private/p w.swp
		allow/a.hcl allow/a.txt allow/d/b.hcl allow/d/b.txt`) {
		f.write(name, "")
	}
	want := strings.Fields(f.git("ls-files", "--cached", "--others", "--exclude-standard"))

	s := open(t, Options{Dir: f.dir})
	var got []string
	must(t, fs.WalkDir(s.FS, ".", func(name string, e fs.DirEntry, err error) error {
		switch ignored := s.Ignored(name, e.IsDir()); {
		case ignored && e.IsDir():
			return fs.SkipDir
		case !ignored && !e.IsDir():
			got = append(got, name)
		}
		return err
	}))
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("not ignored:\n got %q\nwant %q", got, want)
	}
}
