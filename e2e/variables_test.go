package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// Every value in these tests starts with this, and has a name that does not look secret.
const secretWord = "plumtree"

// A secretsProject manages Variables. Its jobctl has the key, and keyless has neither key nor sops.
type secretsProject struct {
	*project
	key     lab.SopsKey
	sops    lab.CountedSops
	keyless lab.Runner
	through *lab.Proxy
	// disk is the home and the temporary folder of its jobctl.
	disk string
}

func newSecretsProject(t *testing.T, c *lab.Cluster) *secretsProject {
	t.Helper()
	p := &secretsProject{project: projectOn(t, c), key: lab.NewSopsKey(t), disk: t.TempDir()}
	p.settings(`manage { variables = ["secrets/**"] }`)
	p.repo.Write("secrets/.sops.yaml", "creation_rules: []\n")
	var err error
	p.sops, err = p.key.Counted(t.TempDir())
	lab.Must(t, err)
	p.through = p.proxy()
	p.keyless = p.jobctl.With("HOME="+p.disk, "TMPDIR="+p.disk)
	p.jobctl = p.keyless.With(p.sops.Env...)
	return p
}

// reviewer is the jobctl of a pull request: it has no key, and may read no Variable but the ledger.
func (p *secretsProject) reviewer() lab.Runner {
	p.t.Helper()
	policy, err := os.ReadFile(filepath.Join(lab.Root(), "examples/acl/plan.policy.hcl"))
	lab.Must(p.t, err)
	return p.keyless.With("NOMAD_TOKEN=" + p.cluster.NewToken(p.t, string(policy)))
}

// seal writes a SOPS file in which the path and the namespace are encrypted too.
func (p *secretsProject) seal(name, path, value string) string {
	p.t.Helper()
	name = "secrets/" + name + ".sops.yaml"
	text := p.key.Encrypt(p.t, name, fmt.Sprintf("path: %s\nnamespace: %s\nitems:\n  word: %s-%s\n", path, p.cluster.Namespace, secretWord, value))
	p.repo.Write(name, text)
	return text
}

func (p *secretsProject) plain(name, value string) {
	p.t.Helper()
	p.repo.Write("secrets/"+name+".hcl", fmt.Sprintf("path = %q\nitems {\n  word = \"%s-%s\"\n}\n", name, secretWord, value))
}

func (p *secretsProject) wantValue(path, value string) {
	p.t.Helper()
	v, _, err := p.cluster.API.Variables().Read(path, nil)
	lab.Must(p.t, err)
	if got := v.Items["word"]; got != secretWord+"-"+value {
		p.t.Errorf("%s holds %q, want %q", path, got, value)
	}
}

// wantActions checks a plan's objects that have something to do, as FILE=ACTION without folder and extension.
func (p *secretsProject) wantActions(jobctl lab.Runner, want string, flags ...string) {
	p.t.Helper()
	var plan struct {
		Objects []struct{ File, Action string }
	}
	code := map[bool]int{true: exitDone, false: exitChanges}[want == ""]
	jobctl.Run(append([]string{"plan", "--detailed-exitcode", "--show-secrets", "--output", "json"}, flags...)...).Want(code).Omits(secretWord).JSON(&plan)
	var actions []string
	for _, o := range plan.Objects {
		if name, _, _ := strings.Cut(filepath.Base(o.File), "."); o.Action != "none" {
			actions = append(actions, name+"="+o.Action)
		}
	}
	slices.Sort(actions)
	if got := strings.Join(actions, " "); got != want {
		p.t.Errorf("the plan has %q, want %q", got, want)
	}
}

func (p *secretsProject) variableWrites() int {
	return len(p.through.Matching(func(r lab.Request) bool {
		return lab.Writes(r) && strings.Contains(r.String(), "/v1/var/") && !strings.Contains(r.String(), "/v1/var/jobctl/")
	}))
}

// wantNoValueStored looks through the ledger and all files that jobctl has written.
func (p *secretsProject) wantNoValueStored() {
	p.t.Helper()
	pages, _, err := p.cluster.API.Variables().PrefixList("jobctl/", nil)
	lab.Must(p.t, err)
	for _, page := range pages {
		v, _, err := p.cluster.API.Variables().Read(page.Path, nil)
		lab.Must(p.t, err)
		if strings.Contains(v.AsJSON(), secretWord) {
			p.t.Errorf("%s holds a value", page.Path)
		}
	}
	lab.Must(p.t, filepath.WalkDir(p.disk, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secretWord)) {
			p.t.Errorf("%s holds a value", path)
		}
		return err
	}))
}

func TestAPlanWithoutKeyOrRightsSaysWhichVariablesChanged(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.SharedWith(t, lab.Options{ACL: true}))
	reviewer := p.reviewer()
	p.seal("db", "db", "1")
	p.seal("mail", "mail", "1")
	p.plain("flags", "1")
	p.plain("limits", "1")
	p.repo.Commit("Add secrets")
	p.run("apply", "--show-secrets").Want(exitDone).Omits(secretWord)
	p.wantActions(reviewer, "")

	p.seal("db", "db", "2")
	p.seal("cache", "cache", "1")
	p.plain("flags", "2")
	p.repo.Commit("Change secrets")
	saved := filepath.Join(p.disk, "plan.json")
	p.wantActions(reviewer, "cache=create db=update flags=update", "--out", saved)
	p.wantActions(p.jobctl, "cache=create db=update flags=update")
	reviewer.Run("plan").Want(exitDone).Says("secrets/cache.sops.yaml", "Variable db")

	// What was reviewed without the key is applied with it.
	p.run("apply", "--plan", saved).Want(exitDone).Omits(secretWord)
	p.wantValue("db", "2")
	p.wantValue("cache", "1")
	p.wantValue("flags", "2")
	p.wantActions(reviewer, "")
	p.wantNoValueStored()
}

func TestAVariableIsWrittenOnlyWhenItsValuesDiffer(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.Storage(t, lab.Latest))
	for i := range 12 {
		p.seal(fmt.Sprint("s", i), fmt.Sprint("s", i), "1")
		p.plain(fmt.Sprint("p", i), "1")
	}
	p.repo.Commit("Add secrets")
	p.run("apply").Want(exitDone)

	p.repo.Write("README.md", "Another commit.\n")
	p.repo.Commit("Change nothing")
	p.through.Reset()
	runs := p.sops.Runs()
	p.wantActions(p.jobctl, "")
	if requests := p.through.Requests(); len(requests) >= 12 || p.sops.Runs() != runs {
		t.Errorf("a plan of no changes ran sops %d times, and asked for %v", p.sops.Runs()-runs, requests)
	}

	p.seal("s0", "s0", "1")
	p.repo.Commit("Encrypt anew")
	p.run("apply").Want(exitDone)
	if n := p.variableWrites(); n > 0 {
		t.Errorf("%d Variables were written", n)
	}
	p.wantActions(p.keyless, "")

	_, _, err := p.cluster.API.Variables().Update(&api.Variable{Path: "s1", Items: api.VariableItems{"word": secretWord + "-by-hand"}}, nil)
	lab.Must(t, err)
	for _, jobctl := range []lab.Runner{p.keyless, p.jobctl} {
		jobctl.Run("plan", "--detailed-exitcode", "--show-secrets").Want(exitChanges).Says("Variable s1", "edited in Nomad").Omits(secretWord)
	}
}

func TestAVariableThatCannotBeDecryptedOrTrustedStaysAsItIs(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.Storage(t, lab.Latest))
	p.seal("db", "db", "1")
	p.repo.Commit("Add a secret")
	p.run("apply").Want(exitDone)

	text := p.seal("db", "db", "2")
	p.plain("flags", "1")
	p.repo.Commit("Change it")
	p.keyless.With(p.key.Path()).Run("apply").Want(exitError).Says("secrets/db.sops.yaml", "no key")
	p.wantValue("flags", "1")

	p.repo.Write("secrets/db.sops.yaml", strings.Replace(text, "items:\n", "items:\n    more: "+secretWord+"\n", 1))
	p.repo.Commit("Edit it by hand")
	p.run("apply", "--show-secrets").Want(exitError).Says("MAC").Omits(secretWord)

	// Without the key, a renamed file cannot be told from a removed one.
	p.repo.Remove("secrets/db.sops.yaml")
	p.seal("renamed", "db", "2")
	p.repo.Commit("Rename it")
	p.keyless.Run("apply", "--prune").Want(exitError).Says("secrets/renamed.sops.yaml")

	p.seal("copy", "db", "3")
	p.seal("ledger", "jobctl/records", "1")
	p.repo.Commit("Make two mistakes")
	for _, command := range []string{"plan", "apply"} {
		p.run(command).Want(exitError).Says("declared in both", "jobctl/records is refused").Omits(secretWord)
	}
	p.wantValue("db", "1")
	p.wantNoValueStored()
}

func TestAPlanNamesTheJobsThatAVariableRestarts(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.Shared(t, lab.Latest))
	for id, mode := range map[string]string{"bounced": "restart", "calm": "noop"} {
		p.repo.Write(id+".nomad.hcl", fmt.Sprintf(`job %q {
  group "main" {
    count = 0
    task "main" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      template {
        destination = "secrets/word"
        change_mode = %q
        data        = "{{ with nomadVar \"db\" }}{{ .word }}{{ end }}"
      }
    }
  }
}`, id, mode))
	}
	p.seal("db", "db", "1")
	p.repo.Commit("Add two jobs and their secret")
	p.run("apply").Want(exitDone).Omits("restarts:")
	p.seal("db", "db", "2")
	p.repo.Commit("Change it")
	p.keyless.Run("plan").Want(exitDone).Says(`restarts: .*bounced`).Omits("calm")
}

func TestAPlanInAShallowCloneDoesNotGuessAboutAVariableInTheClear(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.SharedWith(t, lab.Options{ACL: true}))
	p.plain("flags", "1")
	p.repo.Commit("Add a Variable")
	p.run("apply").Want(exitDone)
	p.repo.Write("README.md", "Another commit.\n")
	p.repo.Commit("Change nothing")
	clone := t.TempDir()
	p.repo.Git("clone", "--depth", "1", "file://"+p.repo.Dir, clone)
	p.wantActions(p.keyless.In(clone), "")
	p.reviewer().In(clone).Run("plan").Want(exitDone).Says("may have changed in Git")
}

func TestATaskThatPrintsItsVariableIsMasked(t *testing.T) {
	t.Parallel()
	p := newSecretsProject(t, lab.Shared(t, lab.Latest))
	p.repo.Write("leaky.nomad.hcl", `job "leaky" {
  type = "batch"
  group "main" {
    restart { attempts = 0 }
    reschedule { attempts = 0 }
    task "main" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", "echo cannot log in with $WORD >&2; exit 1"]
      }
      template {
        destination = "secrets/env"
        env         = true
        data        = "WORD={{ with nomadVar \"nomad/jobs/leaky\" }}{{ .word }}{{ end }}"
      }
      resources { memory = 16 }
    }
  }
}`)
	p.seal("leaky", "nomad/jobs/leaky", "1")
	p.repo.Commit("Add a job and its secret")
	p.run("plan").Want(exitDone).Omits("warning")
	p.keyless.Run("plan").Want(exitDone).Says("it may be in secrets/leaky.sops.yaml").Omits("does not exist")
	p.run("apply", "--show-secrets").Want(exitFailed).Says(`cannot log in with \(redacted\)`).Omits(secretWord)
}
