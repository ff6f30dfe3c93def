package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (f fixture) appendTo(name, text string) {
	old, _ := os.ReadFile(f.path(name))
	f.write(name, string(old)+text)
}

// borrow moves the objects to another folder, and names that as an alternate.
func (f fixture) borrow(folder, alternates string) {
	must(f.t, os.Rename(f.path(".git/objects"), f.path(".git/"+folder)))
	f.write(".git/objects/info/alternates", alternates)
}

func TestWhatGitStatusReadsIsRead(t *testing.T) {
	t.Parallel()
	run := func(commands ...string) func(fixture) {
		return func(f fixture) {
			for _, command := range commands {
				f.git(strings.Fields(command)...)
			}
		}
	}
	configure := func(text string) func(fixture) { return func(f fixture) { f.appendTo(".git/config", text) } }
	const packLoose = "maintenance run --task=loose-objects"
	for name, change := range map[string]func(fixture){
		"loose-objects packs":               run(packLoose, packLoose),
		"multi-pack-index and commit-graph": run("repack -adqb --write-midx", "commit-graph write --reachable --split", "pack-refs --all"),
		"cruft pack":                        run("hash-object -w .git/config", "gc -q --cruft"),
		"manyFiles":                         run("config feature.manyFiles true", "update-index --index-version=4 --force-write-index"),
		"split index of version 4":          run("update-index --index-version=4 --split-index"),
		"skipHash": func(f fixture) { // as Git writes it from 2.40 on
			data, err := os.ReadFile(f.path(".git/index"))
			must(f.t, err)
			clear(data[len(data)-20:])
			f.write(".git/index", string(data))
		},
		"pack without an index": func(f fixture) {
			f.git("repack", "-adq")
			f.write(".git/objects/pack/pack-"+strings.Repeat("1", 40)+".pack", "PACK")
		},
		"relative alternate": func(f fixture) { f.borrow("pool", "# shared\n../gone\n../pool\n") },
		"alternate of an alternate": func(f fixture) {
			run(packLoose, packLoose)(f)
			f.borrow("pool", `"../mid\tdle"`+"\n")
			f.write(".git/mid\tdle/info/alternates", f.path(".git/pool")+"\n../objects\n")
		},
		"linked objects and refs": func(f fixture) {
			elsewhere := tempDir(f.t)
			for _, name := range []string{"objects", "refs"} {
				must(f.t, os.Rename(f.path(".git/"+name), filepath.Join(elsewhere, name)))
				f.write(".git/"+name, "-> "+filepath.Join(elsewhere, name))
			}
		},
		"Latin-1":          configure("# Ren\xe9\n[user]\nname = Ren\xe9\n[branch \"caf\xe9\"]\nremote = origin\n"),
		"empty subsection": configure("[credential \"\"]\nhelper =\n"),
		"included remote": func(f fixture) {
			must(f.t, os.Rename(f.path(".git/config"), f.path(".git/inner")))
			f.write(".git/config", "[include]\npath = gone\npath = outer\n[includeIf \"gitdir:/elsewhere/\"]\npath = config\n",
				".git/outer", "[includeIf \"onbranch:main\"]\npath = middle\n",
				".git/middle", "[includeIf \"gitdir:"+filepath.Base(f.dir)+"/\"]\npath = inner\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.git("remote", "add", "origin", "https://example.com/infra")
			large := strings.Repeat("large\n", largeObjectSize/5)
			head := f.commit("jobs/web.hcl", "web", "large", large)
			change(f)
			if status := f.git("status", "--porcelain"); status != "" {
				t.Fatalf("git status: %s", status)
			}
			for _, ref := range []string{"", "main", head[:8]} {
				s := open(t, Options{Dir: f.dir, Ref: ref})
				wantFile(t, s, "jobs/web.hcl", "web")
				wantFile(t, s, "large", large)
				wantDirty(t, s, false)
				if s.Commit != head || s.Project != "example.com/infra" {
					t.Errorf("ref %q: got %+v", ref, s)
				}
			}
		})
	}
}

func TestUnreadableFeaturesAreNamed(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(fixture){
		"pack index of version 2": func(f fixture) { f.git("-c", "pack.indexVersion=1", "repack", "-adq") },
		"alternates names":        func(f fixture) { f.borrow("pool", "../gone\n") },
		"refs as reftable":        func(f fixture) { f.appendTo(".git/config", "[extensions]\nrefStorage = reftable\n") },
		"config: line 2 ":         func(f fixture) { f.write(".git/config", "[core]\n[core\n") },
		"circle of include.path":  func(f fixture) { f.write(".git/config", "[include]\npath = config\n") },
	} {
		f := newFixture(t)
		f.commit("v", "1")
		change(f)
		wantError(t, openError(t, Options{Dir: f.dir}), want)
	}
}

func TestObjectsThatOnlyTheEnvironmentNames(t *testing.T) {
	for _, name := range []string{"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.commit("v", "1")
			f.borrow("pool", "")
			t.Setenv(name, f.path(".git/pool"))
			for _, ref := range []string{"", "main"} {
				wantError(t, openError(t, Options{Dir: f.dir, Ref: ref}), "does not read "+name)
			}
		})
	}
}

func TestSplitIndexAgreesWithGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.git("config", "splitIndex.maxPercentChange", "100")
	head := f.commit(manyFiles(200)...)
	f.git("update-index", "--add", "--cacheinfo", "160000,"+head+",module")
	must(t, os.Mkdir(f.path("module"), 0o755))
	f.git("update-index", "--split-index")
	names := strings.Fields(f.git("ls-files"))
	f.git(append([]string{"rm", "-q"}, names[3:140]...)...)
	f.write(names[1], "changed", names[170], "changed", "new", "")
	f.git("add", names[1], names[170], "new")

	entries, err := indexEntries(f.path(".git/index"))
	must(t, err)
	var got []string
	for _, e := range entries {
		got = append(got, e.Name+" "+e.Hash.String())
	}
	slices.Sort(got)
	if want := f.git("ls-files", "--format=%(path) %(objectname)"); strings.Join(got, "\n") != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
	_, err = fs.ReadDir(open(t, Options{Dir: f.dir}).FS, "module")
	wantError(t, err, "submodule")
}

func TestConfigAgreesWithGit(t *testing.T) {
	t.Parallel()
	const text = "\xef\xbb\xbf; note\r\n[Core] Bare\r\n\tname =  a b  # note\n[a.B]\nk=\" x;#\" y\\\n z\n" +
		"[r \"O\\\"\\x\xe9\"]\nk = \\t\\\"\\\\\xe9\nempty =\n[z]k=last"
	f := fixture{t, tempDir(t)}
	f.write("config", text)
	settings, err := parseConfig(text)
	must(t, err)
	var got []string
	for _, s := range settings {
		got = append(got, strings.ReplaceAll(s.section+"."+s.subsection+"."+s.key, "..", ".")+"="+s.value)
	}
	want := strings.Replace(f.git("config", "--file", "config", "--list"), "bare", "bare=true", 1)
	if strings.Join(got, "\n") != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
