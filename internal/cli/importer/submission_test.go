package importer

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const submitted = `variable "image" {}
variable "zones" { type = list(string) }
variable "replicas" { default = 1 }
variable "motd" { default = "" }
variable "db_password" { type = string }

job "web" { # the shop's front
  datacenters = var.zones
  group "web" {
    count = var.replicas
    task "app" {
      driver = "docker"
      config { image = var.image }
      env {
        MOTD        = var.motd
        DB_PASSWORD = var.db_password
        FORCE       = uuidv4()
      }
    }
  }
}
`

// submit runs the job as a person would, and returns what the server then has.
func submit(t *testing.T, c *lab.Cluster) (*api.Job, *api.JobSubmission) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"web.hcl": submitted, "base.hcl": "image = \"web:1\"\nreplicas = 9\n", "prod.hcl": "db_password = \"hunter2\"\nimage = \"web:2\"\n",
	} {
		lab.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	cmd := exec.Command(c.Program, "job", "run", "-detach", "-var-file=base.hcl", "-var-file=prod.hcl",
		"-var=replicas=2", `-var=zones=["west"]`, "-var=motd=100% \"sure\" ${x}+\nyes", "web.hcl")
	cmd.Dir, cmd.Env = dir, append(c.Env(), "NOMAD_VAR_of_another_job=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	sub, _, err := c.API.Jobs().Submission("web", 0, nil)
	lab.Must(t, err)
	return c.Job(t, "web"), sub
}

func TestSubmittedJobspecIsKept(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		c := lab.Storage(t, version)
		live, sub := submit(t, c)
		result := roundTrip(t, live, sub)
		if !result.FromSubmission {
			t.Fatalf("generated, with warnings %q, from %+v", result.Warnings, sub)
		}
		want := []File{
			{c.Namespace + "/web.nomad.hcl", []byte(strings.Replace(submitted, "front\n", "front\n  namespace = \""+c.Namespace+"\"\n\n", 1))},
			{c.Namespace + "/web.vars.hcl", []byte(`db_password = "hunter2"
image       = "web:2"
motd        = "100% \"sure\" $${x}+\nyes"
replicas    = 2
zones       = ["west"]
`)},
		}
		if !slices.EqualFunc(result.Files, want, func(a, b File) bool { return a.Path == b.Path && string(a.Data) == string(b.Data) }) {
			t.Errorf("got %s", result.Files)
		}
		wantWarnings(t, result, "variable db_password in", "env.DB_PASSWORD looks secret")
	})
}

func TestSubmissionThatNoLongerMatches(t *testing.T) {
	t.Parallel()
	c := lab.Storage(t, lab.Latest)
	live, sub := submit(t, c)
	live.TaskGroups[0].Tasks[0].Config["image"] = "web:3"
	c.Store(t, live)
	_, _, err := c.API.Jobs().Deregister("web", false, nil)
	lab.Must(t, err)

	result := roundTrip(t, c.Job(t, "web"), sub)
	if result.FromSubmission || len(result.Files) != 1 {
		t.Errorf("got %s", result.Files)
	}
	wantWarnings(t, result, "differs from it in group[web].task[app].config.image", "env.DB_PASSWORD looks secret", "it is stopped")
}

func TestSubmissionWithAFieldThatTheServerDropped(t *testing.T) {
	t.Parallel()
	const source = `job "web" {
  group "web" {
    max_client_disconnect = "1h"
    task "app" { driver = "exec" }
  }
}
`
	lab.EachVersion(t, func(t *testing.T, version string) {
		result, err := Render(lab.Storage(t, version).Store(t, lab.Parse(t, source)), &api.JobSubmission{Source: source}, nil)
		if err != nil || !result.FromSubmission {
			t.Errorf("got %v, and warnings %q", err, result.Warnings)
		}
	})
}

func TestSubmissionThatCannotBeLoaded(t *testing.T) {
	t.Parallel()
	for name, sub := range map[string]api.JobSubmission{
		"HCL1":                {Source: `job "web" { meta { "a.b" = 1 } }`, Format: "hcl1"},
		"a file that is gone": {Source: "job \"web\" {\n  name = file(\"name\")\n}\n"},
		"a withheld variable": {Source: "variable \"x\" {}\njob \"web\" {}\n"},
		"broken variables":    {Source: `job "web" {}`, Variables: `password = "hunter2`},
		"no job":              {Source: "a = 1"},
	} {
		t.Run(name, func(t *testing.T) {
			wantWarnings(t, roundTrip(t, withTask("web", api.Task{}), &sub), "the submitted jobspec was not used")
		})
	}
}

func TestChildIsRefused(t *testing.T) {
	t.Parallel()
	child := withTask("report/periodic-1", api.Task{})
	child.ParentID = new("report")
	if _, err := Render(child, nil, nil); err == nil || !strings.Contains(err.Error(), `is a run of job "report"`) {
		t.Errorf("got %v", err)
	}
}

func wantWarnings(t *testing.T, result Result, want ...string) {
	t.Helper()
	if !slices.EqualFunc(result.Warnings, want, strings.Contains) || strings.Contains(strings.Join(result.Warnings, ""), "hunter2") {
		t.Errorf("got warnings %q, want %q", result.Warnings, want)
	}
}
