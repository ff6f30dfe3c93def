package spec_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

// evaluateOnDisk gives meta.x of a jobspec in repo/jobs, beside a folder "outside".
// DIR in the expression stands for the folder above both.
func evaluateOnDisk(t *testing.T, expr string, allow ...string) (string, error) {
	dir := files{
		"outside/secret.txt":  "outside",
		"outside/.git/config": "token",
		"outside/escape":      "-> ../other.txt",
		"other.txt":           "other",
		"repo/.git/config":    "token",
		"repo/root.txt":       "root",
		"repo/lfs.txt":        "version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
		"repo/jobs/own.txt":   "own",
		"repo/jobs/inside":    "-> ../root.txt",
		"repo/jobs/up":        "-> ..",
		"repo/links/out":      "-> ../../outside",
		"repo/links/file":     "-> ../../outside/secret.txt",
		"repo/git":            "-> .git",
		"repo/loop":           "-> loop",
	}.write(t)
	root := filepath.Join(dir, "repo")
	if err := os.Symlink(filepath.Join(dir, "other.txt"), filepath.Join(root, "absolute")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, "jobs/web.nomad"), []byte(withMeta(strings.ReplaceAll(expr, "DIR", dir))), 0o600); err != nil {
		t.Fatal(err)
	}
	opts := spec.Options{Root: root, Dir: "jobs"}
	for _, name := range allow {
		opts.AllowRead = append(opts.AllowRead, filepath.Join(dir, name))
	}
	p, err := spec.Load(os.DirFS(root), opts)
	if err != nil {
		t.Fatal(err)
	}
	if len(p.Errors) > 0 {
		return "", p.Errors[0]
	}
	return p.Specs[0].Job.Meta["x"], nil
}

func TestFileFunctionsReadTheRepository(t *testing.T) {
	for expr, want := range map[string]string{
		`file("own.txt")`:                             "own",
		`file("../root.txt")`:                         "root",
		`file("inside")`:                              "root",
		`file("up/jobs/own.txt")`:                     "own",
		`file("DIR/repo/root.txt")`:                   "root",
		`file(abspath("own.txt"))`:                    "own",
		`join(" ", fileset("..", "{jobs,git}/o*"))`:   "jobs/own.txt",
		`join(" ", fileset("..", "{.,l}*/{c,s}*"))`:   "",
		`join(" ", fileset("../links", "*/secret*"))`: "",
	} {
		if got, err := evaluateOnDisk(t, expr); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", expr, got, err, want)
		}
	}
}

func TestFileFunctionsStayInTheRepository(t *testing.T) {
	const outside, git = "outside the repository; move it inside, or pass --allow-read", "inside .git"
	for expr, want := range map[string]string{
		`file("../../outside/secret.txt")`:        outside,
		`filebase64("DIR/outside/secret.txt")`:    outside,
		`file("../links/file")`:                   outside,
		`file("../links/out/secret.txt")`:         outside,
		`file("../absolute")`:                     outside,
		`fileexists("../../none")`:                outside,
		`try(file("DIR/other.txt"), "hidden")`:    outside,
		`can(file("DIR/other.txt"))`:              outside,
		`length(fileset("../..", "*"))`:           outside,
		`length(fileset(".", "../../outside/*"))`: outside,
		`length(fileset("../links", "f*"))`:       outside,
		`file("../.git/config")`:                  git,
		`file("../.GIT/config")`:                  git,
		`file("../git/config")`:                   git,
		`fileexists("DIR/repo/.git/config")`:      git,
		`length(fileset("../.git", "*"))`:         git,
		`try(file("../lfs.txt"), "hidden")`:       "lfs.txt: it is a Git LFS pointer",
		`file("../loop")`:                         "form a loop",
		`file("none.txt")`:                        "none.txt does not exist; paths start from the folder jobs",
	} {
		_, err := evaluateOnDisk(t, expr)
		contains(t, err, want)
	}
}

func TestAllowRead(t *testing.T) {
	for _, expr := range []string{`file("DIR/outside/secret.txt")`, `file("../../outside/secret.txt")`, `file("../links/file")`,
		`file("../links/out/${join("", fileset("DIR/outside", "*.txt"))}")`} {
		if got, err := evaluateOnDisk(t, expr, "outside"); got != "outside" {
			t.Errorf("%s: got %q and %v", expr, got, err)
		}
	}
	for _, expr := range []string{`file("DIR/other.txt")`, `file("DIR/outside/escape")`, `file("DIR/outside/.git/config")`} {
		_, err := evaluateOnDisk(t, expr, "outside")
		contains(t, err, "cannot read")
	}
}

func TestAPathFromTheProjectsRootNamesFileBase(t *testing.T) {
	const advice = `is there from the project's root; set file_base = "."`
	repo := files{"infra/conf/a.txt": "a", "infra/jobs/web.nomad": withMeta(`file("conf/a.txt")`)}
	opts := spec.Options{Dir: "infra"}
	faults(t, load(t, repo, opts).Errors, advice)
	for _, quiet := range []string{`fileexists("conf/a.txt")`, `length(fileset("conf", "*"))`, `try(file("conf/a.txt"), "")`} {
		faults(t, load(t, files{"infra/conf/a.txt": "a", "infra/jobs/web.nomad": withMeta(quiet)}, opts).Warnings, advice)
	}
	repo["infra/jobctl.hcl"] = `file_base = "."`
	equal(t, only(t, repo, opts).Job.Meta["x"], "a")
}

func TestAbspathWithoutADisk(t *testing.T) {
	s := only(t, files{"a/b.txt": "b", "a/web.nomad": withMeta(`"${abspath(".")} ${file(abspath("b.txt"))}"`)}, spec.Options{})
	equal(t, s.Job.Meta["x"], "/repository/a b")
}
