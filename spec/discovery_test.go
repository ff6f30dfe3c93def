package spec_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jobctl/jobctl/spec"
)

func reasons(p *spec.Project) map[string]string {
	byFile := map[string]string{}
	for _, over := range p.PassedOver {
		byFile[over.File] = over.Reason
	}
	return byFile
}

func TestAMessyRepository(t *testing.T) {
	repo := files{
		"a.nomad.hcl": job("a"), "x/y/z/b.nomad": job("b"), "c.hcl": job("c"), ".hidden/nomad.job": job("d"),
		"e.nomad.json": `{"Job": {"ID": "e"}}`, "F.NOMAD": job("f"), "g.hcl": `{"ID": "g", "TaskGroups": []}`,
		"README.md": job("readme"), "main.tf": "", ".git/h.nomad": job("h"), "build/i.nomad": job("i"),
	}
	want := map[string]string{"build": "ignored by Git", ".terraform": "Terraform's downloads"}
	repo[".terraform/j.nomad"] = job("j")
	for name, other := range map[string][2]string{
		"server.nomad.hcl":  {"data_dir = \"/a\"\nserver {\nenabled = true\n}", "agent configuration"},
		"client.nomad":      {"data_dir = \"/a\"\nclient {\noptions { \"a.b\" = 1 }\n}", "no job block"},
		"policy.hcl":        {"namespace \"*\" {\ncapabilities = [\"submit-job\"]\n}", "an ACL policy"},
		"volume.nomad":      {"id = \"a\"\nplugin_id = \"b\"", "a volume"},
		"image.pkr.hcl":     {"source \"a\" \"b\" {}", "Terraform or Packer"},
		"values.hcl":        {"job = \"web\"\nnamespace = \"a\"", "a variable file"},
		"a.other.vars.hcl":  {"not even HCL", "a variable file"},
		"variables.hcl":     {`variable "a" {}`, "no job block"},
		"off.hcl":           {"/*\n" + job("off") + "*/", "no job block"},
		"slurm.job":         {"#!/bin/sh\nsrun ./job --fast\n", "no job block"},
		"large.hcl":         {strings.Repeat("# a\n", 1<<19), "no job block"},
		"._a.nomad.hcl":     {"\x00\x05", "an editor's or the system's side file"},
		".#a.nomad.hcl":     {"-> someone@host.1", "an editor's or the system's side file"},
		"pack/a.nomad.tpl":  {"job [[ .name ]]", "not named like a jobspec; it may be a template or a backup"},
		"local.nomad":       {"broken", "ignored by Git"},
		"result":            {"-> /elsewhere", "a symlink that leaves the repository"},
		"x/y/up":            {"-> ..", "a symlink to a folder above it"},
		"links/first.nomad": {"-> ../a.nomad.hcl", "the same file as a.nomad.hcl"},
	} {
		repo[name], want[name] = other[0], other[1]
	}
	p := load(t, repo, spec.Options{Ignored: func(name string, dir bool) bool { return dir && name == "build" || name == "local.nomad" }})
	faults(t, append(p.Errors, p.Warnings...))
	equal(t, ids(p.Specs), []string{"default/a", "default/b", "default/c", "default/d", "default/e", "default/f", "default/g"})
	equal(t, p.Specs[4].Format, "json")
	equal(t, reasons(p), want)
}

func TestABrokenJobspecIsNeverPassedOver(t *testing.T) {
	body := "group \"g\" {\ntask \"t\" {\ndriver = \"docker\"\n}\n}\n"
	for name, text := range map[string]string{
		"unclosed.hcl":     "job \"web\" {\n",
		"unquoted.job":     "# a\n  job \"web {\n}",
		"misspelt.hcl":     "jbo \"web\" {\n" + body + "}",
		"headless.hcl":     body + "}",
		"template.hcl":     "job [[ .name ]] {}",
		"utf16.hcl":        "\xff\xfe" + strings.Join(strings.Split(job("web"), ""), "\x00"),
		"large.hcl":        job("web", strings.Repeat("# a\n", 1<<19)),
		"lfs.hcl":          "version https://git-lfs.github.com/spec/v1\n",
		"dangling.hcl":     "-> none.hcl",
		"outside.hcl":      "-> ../web.hcl",
		"empty.nomad":      "",
		"junk.nomad":       "junk",
		"head.nomad.hcl":   `variable "a" {}`,
		"cut.nomad.json":   `{"Job": {`,
		"empty.nomad.json": ``,
	} {
		faults(t, load(t, files{name: text}, spec.Options{}).Errors, name)
	}
}

func TestALinkToAFolderThatIsGoneWarns(t *testing.T) {
	repo := files{"web.nomad": job("web"), "jobs": "-> shared", "README.md": "-> none.md"}
	faults(t, load(t, repo, spec.Options{}).Warnings, "jobs: cannot follow the symlink")
	repo["jobctl.hcl"] = `exclude = ["jobs"]`
	faults(t, load(t, repo, spec.Options{}).Warnings)
}

func TestSymlinks(t *testing.T) {
	p := load(t, files{
		"base/web.nomad":        "variable \"stage\" {}\n" + job("web", `id = "web-${var.stage}"`, `meta { x = file("motd") }`),
		"base/shared/db.nomad":  job("db"),
		"live/a/web.nomad":      "-> ../../base/web.nomad",
		"live/a/web.vars.hcl":   `stage = "a"`,
		"live/a/motd":           "from a",
		"live/b/web.nomad":      "-> ../a/web.nomad",
		"live/b/web.vars.hcl":   "-> ../../base/b.vars.hcl",
		"live/b/motd":           "from b",
		"base/b.vars.hcl":       `stage = "b"`,
		"live/shared":           "-> ../base/shared",
		"live/shared-once-more": "-> shared",
	}, spec.Options{Dir: "live", Paths: []string{"live/a", "live/b", "live/shared-once-more"}})
	faults(t, p.Errors)
	equal(t, ids(p.Specs), []string{"default/db", "default/web-a", "default/web-b"})
	equal(t, p.Specs[0].File, "live/shared/db.nomad")
	equal(t, p.Specs[2].Job.Meta["x"], "from b")
}

func TestIncludeAndExclude(t *testing.T) {
	for settings, want := range map[string]string{
		`include = ["jobs"]`:                             "b c",
		`include = ["./jobs/"]`:                          "b c",
		`include = ["jobs/*.nomad"]`:                     "b",
		`include = ["*.nomad"]`:                          "a",
		`include = ["**/c.nomad", "a.*"]`:                "a c",
		`include = ["j*"]`:                               "b c",
		`include = ["{jobs,none}/old"]`:                  "c",
		`exclude = ["jobs/old"]`:                         "a b",
		`exclude = ["**/old/**", "a.nomad"]`:             "b",
		"include = [\"jobs/**\"]\nexclude = [\"**/b*\"]": "c",
	} {
		p := load(t, files{
			"p/jobctl.hcl": settings, "p/a.nomad": job("a"), "p/jobs/b.nomad": job("b"), "p/jobs/old/c.nomad": job("c"), "d.nomad": job("d"),
		}, spec.Options{Dir: "p"})
		if got := strings.ReplaceAll(strings.Join(ids(p.Specs), " "), "default/", ""); got != want {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

// withSubmodule refuses the folder "vendor" as gitsource refuses a submodule that
// is not checked out.
type withSubmodule struct{ fstest.MapFS }

var errSubmodule = fmt.Errorf("vendor is a submodule: %w", errors.ErrUnsupported)

func (w withSubmodule) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == "vendor" {
		return nil, errSubmodule
	}
	return w.MapFS.ReadDir(name)
}

func (w withSubmodule) Lstat(name string) (fs.FileInfo, error) {
	if strings.HasPrefix(name, "vendor/") {
		return nil, errSubmodule
	}
	return w.MapFS.Lstat(name)
}

func TestASubmoduleThatCannotBeRead(t *testing.T) {
	for settings, want := range map[string][]string{
		``:                     {"vendor: vendor is a submodule", "web.nomad:2: file(): cannot read vendor/a: vendor is a submodule"},
		`exclude = ["vendor"]`: {"web.nomad:2"},
		`include = ["*.job"]`:  {},
	} {
		repo := files{"jobctl.hcl": settings, "vendor/a": "", "web.nomad": withMeta(`try(file("vendor/a"), "")`)}
		p, err := spec.Load(withSubmodule{repo.fs()}, spec.Options{})
		if err != nil {
			t.Fatal(err)
		}
		faults(t, p.Errors, want...)
		equal(t, p.Left("vendor/db.nomad", "default", "db"), false)
	}
}
