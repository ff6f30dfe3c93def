//go:build unix

package source

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/source/git"
)

func jobspec(label, attributes string) string {
	return fmt.Sprintf(`
variable "env" { default = "dev" }
variable "tag" { default = "0" }
variable "token" { default = "" }
locals { name = "%s-${var.env}" }
job %[1]q {
  %s
  meta { tag = var.tag }
}`, label, attributes)
}

// applied returns the record that a run leaves for the job in web.nomad.
func applied(t *testing.T, dir string, o Options) (job.Key, record.Record) {
	o.Git.Dir = dir
	s := open(t, o)
	for _, want := range s.Project.Specs {
		if want.File == "web.nomad" {
			r := record.Record{Applied: record.Applied{Commit: s.Commit}}
			key := job.Key{Region: want.Region, Namespace: want.Namespace, ID: want.ID}
			return key, NewGoals(s, decide.Goal{}).For(decide.Apply, want.ID, want, r).Cover(r, want.File)
		}
	}
	t.Fatal(s.Project.Errors)
	return job.Key{}, record.Record{}
}

const (
	pruned = "pruned"
	kept   = "kept"
)

// verdict returns pruned, kept, or the doubt.
func verdict(t *testing.T, dir string, o Options, key job.Key, r record.Record) string {
	o.Git.Dir = dir
	switch got := NewGoals(open(t, o), decide.Goal{}).Removal(key, r); {
	case got.Proven:
		return pruned
	case got.Doubt != "":
		return got.Doubt
	}
	return kept
}

func shallowClone(t *testing.T, repo *lab.Repo) string {
	dir := filepath.Join(t.TempDir(), "clone")
	repo.Git("clone", "--depth=1", "--template=", "file://"+repo.Dir, dir)
	return dir
}

func TestRemoval(t *testing.T) {
	t.Parallel()
	vars := func(pairs ...string) Options { return Options{Vars: pairs} }
	prod, staging := vars("env=prod", "tag=1"), vars("env=staging", "tag=2")
	const byVariable, unshallow = "namespace = var.env", "unshallow"
	type files map[string]string
	for name, tc := range map[string]struct {
		before          string
		after           files
		applier, pruner Options
		// want is for a full clone and a depth-1 one, and then for both without the note.
		want [4]string
	}{
		"another --var":             {byVariable, files{"web.nomad": jobspec("web", byVariable)}, prod, staging, [4]string{kept, kept, kept, unshallow}},
		"another NOMAD_VAR_, moved": {"id = local.name", files{"b.nomad": jobspec("web", "id = local.name")}, Options{Environ: []string{"NOMAD_VAR_env=prod"}}, Options{}, [4]string{kept, kept, kept, unshallow}},
		"the whole ID, moved":       {"id = var.env", files{"b.nomad": jobspec("shop", `id = var["env"]`)}, prod, staging, [4]string{kept, kept, kept, unshallow}},
		"another namespace, moved":  {"", files{"b.nomad": jobspec("web", "")}, Options{Namespace: "prod"}, Options{}, [4]string{kept, kept, kept, unshallow}},
		"made variable":             {`namespace = "prod"`, files{"b.nomad": jobspec("web", byVariable)}, prod, staging, [4]string{"may still", "may still", "may still", unshallow}},
		"renamed, with a new tag":   {byVariable, files{"web.nomad": jobspec("shop", byVariable)}, prod, vars("env=prod", "tag=2"), [4]string{pruned, pruned, pruned, unshallow}},
		"renamed, seen by staging":  {byVariable, files{"web.nomad": jobspec("shop", byVariable)}, prod, staging, [4]string{"value for env", "value for env", "does not define", unshallow}},
		"renamed by its own values": {"id = var.env", files{"web.nomad": jobspec("web", "id = var.env"), "web.vars.hcl": `env = "shop"`}, vars("tag=1"), vars("tag=2"), [4]string{pruned, pruned, pruned, unshallow}},
		"deleted":                   {"", files{"db.nomad": jobspec("db", "")}, prod, staging, [4]string{pruned, pruned, pruned, pruned}},
		"deleted with its variable": {byVariable, files{"db.nomad": `job "db" {}`}, prod, Options{}, [4]string{"NOMAD_VAR_env", "NOMAD_VAR_env", "does not define", unshallow}},
		"and given its value":       {byVariable, files{"db.nomad": `job "db" {}`}, prod, Options{Environ: []string{"NOMAD_VAR_env=prod"}}, [4]string{pruned, pruned, pruned, unshallow}},
		"deleted in another region": {"", files{"db.nomad": `job "db" {}`}, Options{Region: "eu"}, Options{Region: "us"}, [4]string{"--region eu", "--region eu", "does not define", unshallow}},
		"named by a secret":         {`id = var.token == "" ? "a" : "b"`, files{"db.nomad": jobspec("db", "")}, vars("token=hunter2"), vars("token=hunter2"), [4]string{pruned, "secret.*unshallow", pruned, pruned}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := lab.NewRepo(t)
			repo.Write("web.nomad", jobspec("web", tc.before))
			repo.Commit("Before")
			key, noted := applied(t, repo.Dir, tc.applier)
			unnoted := noted
			unnoted.Notes = record.Notes{}
			repo.Remove("web.nomad")
			for name, text := range tc.after {
				repo.Write(name, text)
			}
			repo.Commit("After")
			shallow := shallowClone(t, repo)
			for i, got := range []string{
				verdict(t, repo.Dir, tc.pruner, key, noted), verdict(t, shallow, tc.pruner, key, noted),
				verdict(t, repo.Dir, tc.pruner, key, unnoted), verdict(t, shallow, tc.pruner, key, unnoted),
			} {
				if !regexp.MustCompile(tc.want[i]).MatchString(got) || (got == pruned) != (tc.want[i] == pruned) {
					t.Errorf("case %d: got %q, want %q", i, got, tc.want[i])
				}
			}
		})
	}
}

func TestAJobThatWasNeverCommittedIsNotPruned(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	repo.Commit("Empty")
	repo.Write("web.nomad", jobspec("web", ""))
	key, r := applied(t, repo.Dir, Options{})
	repo.Remove("web.nomad")
	repo.Commit("Another change")
	for _, dir := range []string{repo.Dir, shallowClone(t, repo)} {
		if got := verdict(t, dir, Options{}, key, r); !strings.Contains(got, "not committed") {
			t.Errorf("got %q", got)
		}
	}
}

func TestARunFromAnotherBranchDoesNotShieldAJobFromItsOwn(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	repo.Write("web.nomad", jobspec("web", ""))
	first := repo.Commit("Add web")
	repo.Git("checkout", "-b", "feature")
	repo.Commit("Try something")
	key, r := applied(t, repo.Dir, Options{})
	r.Applied.Commit = first
	repo.Git("checkout", "main")
	repo.Remove("web.nomad")
	repo.Commit("Remove web")
	if got := verdict(t, repo.Dir, Options{}, key, r); got != pruned {
		t.Errorf("got %q", got)
	}
}

func TestTheNoteIsSmallAndSaysNothingOfSecrets(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	repo.Commit("Empty")
	for _, attributes := range []string{"namespace = var.env", `id = var.token == "" ? "a" : "b"`} {
		repo.Write("web.nomad", jobspec("web", attributes))
		repo.Commit("Change web")
		_, one := applied(t, repo.Dir, Options{Vars: []string{"env=prod", "token=one", "tag=1"}})
		_, two := applied(t, repo.Dir, Options{Vars: []string{"env=prod", "token=two", "tag=2"}})
		text, err := json.Marshal(one.Notes.Origin)
		lab.Must(t, err)
		if one.Notes.Origin != two.Notes.Origin || len(text) > 100 || strings.Contains(string(text), "prod") {
			t.Errorf("got %s and %+v", text, two.Notes.Origin)
		}
	}
}

func TestTheBranchOfASnapshot(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	repo.Commit("First")
	repo.Commit("Second")
	repo.Git("tag", "v1")
	detached := repo.Clone()
	detached.Git("checkout", "--detach")
	for want, all := range map[string][]git.Options{
		"main": {{Dir: repo.Dir}, {Dir: detached.Dir}, {Dir: detached.Dir, Ref: "origin/main"}, {Repo: repo.Origin}},
		"":     {{Dir: repo.Dir, Ref: "v1"}, {Dir: repo.Dir, Ref: "HEAD~"}},
	} {
		for _, where := range all {
			if got := open(t, Options{Git: where}).Ancestry.snapshot.Branch; got != want {
				t.Errorf("%+v: got %q, want %q", where, got, want)
			}
		}
	}
}

func TestATipOverrulesOnlyACommitThatItsRepositoryHasShown(t *testing.T) {
	t.Parallel()
	repo, mirror := lab.NewRepo(t), t.TempDir()
	repo.Write("db.nomad", jobspec("db", ""))
	first := repo.Commit("Add db")
	repo.Git("clone", "--bare", repo.Dir, mirror)
	repo.Write("web.nomad", jobspec("web", ""))
	repo.Commit("Add web")
	repo.Push()
	fromOrigin, fromMirror := Options{Git: git.Options{Repo: repo.Origin}}, Options{Git: git.Options{Repo: mirror}}
	key, byCI := applied(t, repo.Dir, Options{})
	_, bySync := applied(t, "", fromOrigin)
	unnoted := byCI
	unnoted.Notes = record.Notes{}
	repo.Git("reset", "--hard", first)
	repo.Push()

	for name, tc := range map[string]struct {
		run        Options
		record     record.Record
		allowOlder bool
		overrules  bool
	}{
		"a force-push":                      {fromOrigin, bySync, false, true},
		"a force-push, with no note":        {fromOrigin, unnoted, false, true},
		"a commit that it never saw there":  {fromOrigin, byCI, false, false},
		"a mirror behind CI":                {fromMirror, byCI, false, false},
		"a mirror behind another sync":      {fromMirror, bySync, false, false},
		"a mirror behind the first release": {fromMirror, unnoted, false, false},
		"--allow-older":                     {fromMirror, byCI, true, true},
	} {
		goals := NewGoals(open(t, tc.run), decide.Goal{Owner: tc.record.Owner})
		goals.Owner, goals.AllowOlder = tc.record.Owner, tc.allowOlder
		behind, removal := goals.BehindRecord(tc.record), goals.Removal(key, tc.record)
		if (behind == "") != tc.overrules || removal.Proven != tc.overrules {
			t.Errorf("%s: behind %q, removal %+v", name, behind, removal)
		}
	}
}

func TestAFileThatIsRenamedOutOfIncludeRemovesNoJob(t *testing.T) {
	t.Parallel()
	const hidden = "excludes attic/shop.nomad"
	for name, tc := range map[string]struct {
		before, after string
		// want is for a full clone and a depth-1 one.
		want [2]string
	}{
		"as it was":             {jobspec("web", ""), jobspec("web", ""), [2]string{hidden, hidden}},
		"and edited":            {jobspec("web", ""), jobspec("web", "priority = 60"), [2]string{hidden, hidden}},
		"with a variable ID":    {jobspec("web", "id = local.name"), jobspec("web", "id = local.name\npriority = 60"), [2]string{hidden, hidden}},
		"with an ID of its own": {jobspec("x", `id = "web"`), jobspec("x", `id = "web"`), [2]string{hidden, hidden}},
		"another job":           {jobspec("web", ""), jobspec("shop", ""), [2]string{pruned, pruned}},
	} {
		repo := lab.NewRepo(t)
		repo.Write("jobctl.hcl", `include = ["*.nomad"]`)
		repo.Write("web.nomad", tc.before)
		repo.Commit("Before")
		key, r := applied(t, repo.Dir, Options{})
		repo.Remove("web.nomad")
		repo.Write("attic/shop.nomad", tc.after)
		repo.Commit("After")
		for i, dir := range []string{repo.Dir, shallowClone(t, repo)} {
			if got := verdict(t, dir, Options{}, key, r); !strings.Contains(got, tc.want[i]) {
				t.Errorf("%s, case %d: got %q, want %q", name, i, got, tc.want[i])
			}
		}
	}
}

func TestARenameInAVarFileWarns(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	repo.Write("web.nomad", jobspec("web", "id = local.name"))
	repo.Write("prod.vars", `env = "prod"`)
	repo.Write("staging.vars", `env = "staging"`)
	repo.Commit("Before")
	prod, staging := Options{VarFiles: []string{"prod.vars"}}, Options{VarFiles: []string{"staging.vars"}}
	key, r := applied(t, repo.Dir, prod)
	repo.Write("prod.vars", `env = "live"`)
	repo.Commit("Rename the job")
	for _, dir := range []string{repo.Dir, shallowClone(t, repo)} {
		if got := verdict(t, dir, prod, key, r); !strings.Contains(got, "--var-file") {
			t.Errorf("with the same file: got %q", got)
		}
		if got := verdict(t, dir, staging, key, r); got != kept {
			t.Errorf("with another file: got %q", got)
		}
	}
}
