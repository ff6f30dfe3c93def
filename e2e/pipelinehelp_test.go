package e2e

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/jobctl/jobctl/internal/lab"
)

// hostCLI stands in for gh and curl. It prints its arguments and the file that it would send,
// and lists the comment $COMMENT_ID.
const hostCLI = `#!/bin/sh
case "$*" in *--paginate*) echo "${COMMENT_ID:-}"; exit ;; esac
echo "called: ${0##*/} $*"
for arg; do case $arg in *.md) sed 's/^/sent: /' "${arg#*@}" ;; esac; done
`

// pipelines runs the shell steps of the example pipelines, each job in a fresh clone of main.
type pipelines struct {
	*project
	// vars holds GitLab's variables by name, and GitHub's by their expression.
	vars           map[string]string
	bin, artifacts string
}

func newPipelines(t *testing.T) *pipelines {
	t.Helper()
	p := secureProject(t, lab.Latest)
	plan, apply := p.cluster.NewToken(t, p.examplePolicy("plan")), p.cluster.NewToken(t, p.examplePolicy("apply"))
	ci := &pipelines{project: p, bin: t.TempDir(), artifacts: t.TempDir(), vars: map[string]string{
		"NOMAD_PLAN_TOKEN": plan, "secrets.NOMAD_PLAN_TOKEN": plan,
		"NOMAD_TOKEN": apply, "secrets.NOMAD_TOKEN": apply,
		"vars.NOMAD_ADDR": p.cluster.Addr,
	}}
	lab.Must(t, os.Symlink(lab.Binary(t), filepath.Join(ci.bin, "jobctl")))
	for _, name := range []string{"gh", "curl"} {
		lab.Must(t, os.WriteFile(filepath.Join(ci.bin, name), []byte(hostCLI), 0o755))
	}
	return ci
}

// set takes pairs of a name and a value.
func (ci *pipelines) set(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		ci.vars[pairs[i]] = pairs[i+1]
	}
}

func (ci *pipelines) checkout() *lab.Repo {
	ci.t.Helper()
	clone := ci.repo.Clone()
	clone.Git("checkout", "--detach")
	return clone
}

// shell runs a script with --prune added to each plan, which a dirty checkout refuses.
func (ci *pipelines) shell(dir, script string, env map[string]string) lab.Result {
	ci.t.Helper()
	bash := lab.NewRunner(ci.t, "bash", dir, ci.cluster.Env()...).With("NOMAD_TOKEN=", "PATH="+ci.bin+":"+os.Getenv("PATH"))
	for name, value := range env {
		bash = bash.With(name + "=" + value)
	}
	script = regexp.MustCompile(`jobctl plan (--\w)`).ReplaceAllString(script, "jobctl plan --prune $1")
	return bash.Run("-e", "-o", "pipefail", "-c", script)
}

func (ci *pipelines) load(file string, into any) {
	ci.t.Helper()
	lab.Must(ci.t, yaml.Unmarshal([]byte(readFile(ci.t, lab.Root(), "examples", file)), into))
}

type githubStep struct {
	Run, If string
	Env     map[string]string
}

// github runs one job of a workflow, and returns the results of its steps that are not skipped.
func (ci *pipelines) github(file, name string) (results []lab.Result) {
	ci.t.Helper()
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct {
			Env   map[string]string
			Steps []githubStep
		}
	}
	ci.load(file, &workflow)
	job, dir := workflow.Jobs[name], ci.checkout().Dir
	for _, step := range job.Steps {
		if step.Run == "" || strings.HasPrefix(step.Run, "go install") || ci.vars[step.If] == "false" {
			continue
		}
		env := map[string]string{"RUNNER_TEMP": ci.artifacts, "GITHUB_ACTIONS": "true", "GITHUB_ACTOR": "ann", "GITHUB_RUN_ID": "1", "GITHUB_RUN_ATTEMPT": "1", "COMMENT_ID": ci.vars["COMMENT_ID"]}
		for _, given := range []map[string]string{workflow.Env, job.Env, step.Env} {
			for name, value := range given {
				env[name] = ci.vars[strings.Trim(value, "${} ")]
			}
		}
		results = append(results, ci.shell(dir, step.Run, env))
	}
	return results
}

type gitlabJob struct {
	Extends      string
	BeforeScript []yaml.Node `yaml:"before_script"`
	Script       []string
	AfterScript  []string `yaml:"after_script"`
	Needs        []string
	Artifacts    struct{ Paths []string }
}

// gitlab runs one job, and returns the results of its script and its after_script.
func (ci *pipelines) gitlab(file, name string) (script, after lab.Result) {
	ci.t.Helper()
	var jobs map[string]gitlabJob
	ci.load(file, &jobs)
	job, dir := jobs[name], ci.checkout().Dir
	for _, needed := range job.Needs {
		for _, artifact := range jobs[needed].Artifacts.Paths {
			lab.Must(ci.t, os.Rename(filepath.Join(ci.artifacts, artifact), filepath.Join(dir, artifact)))
		}
	}
	var lines []string
	for _, line := range jobs[cmp.Or(job.Extends, name)].BeforeScript {
		lines = append(lines, line.Value) // empty for a !reference
	}
	text := strings.ReplaceAll(strings.Join(append(lines, job.Script...), "\n"), "/tmp/", ci.t.TempDir()+"/")
	env := maps.Clone(ci.vars)
	script, after = ci.shell(dir, text, env), ci.shell(dir, strings.Join(job.AfterScript, "\n"), env)
	for _, artifact := range job.Artifacts.Paths {
		lab.Must(ci.t, os.Rename(filepath.Join(dir, artifact), filepath.Join(ci.artifacts, artifact)))
	}
	return script, after
}

// succeed wants every step to exit 0, and returns the last.
func succeed(t *testing.T, steps []lab.Result) lab.Result {
	t.Helper()
	if len(steps) == 0 {
		t.Fatal("no step ran")
	}
	for _, step := range steps {
		step.Want(exitDone)
	}
	return steps[len(steps)-1]
}
