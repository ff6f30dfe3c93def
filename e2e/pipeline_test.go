package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

// removeAJob leaves a commit that adds the job web and removes the job old.
func (ci *pipelines) removeAJob() {
	ci.t.Helper()
	ci.repo.CommitJob(lab.Job{ID: "old", Count: lab.Zero})
	ci.run("apply").Want(exitDone)
	ci.repo.Remove("old.nomad.hcl")
	ci.repo.CommitJob(lab.Job{ID: "web", Count: lab.Zero})
}

func (ci *pipelines) wantTheJobReplaced() {
	ci.t.Helper()
	if ci.cluster.Job(ci.t, "web") == nil || !*ci.cluster.Job(ci.t, "old").Stop {
		ci.t.Error("the pipeline did not create web and stop old")
	}
}

func TestTheGitHubPipelines(t *testing.T) {
	t.Parallel()
	ci := newPipelines(t)
	ci.removeAJob()
	ci.set("env.CAN_PLAN != 'true'", "false", "github.event.pull_request.number", "7", "inputs.job", "web", "inputs.replace", "false")

	succeed(t, ci.github("ci/github/plan.yml", "plan")).Says(`gh pr comment 7`, `sent: <!-- jobctl plan -->`, `sent: .*web`, `sent: .*prune`)
	ci.set("COMMENT_ID", "42")
	succeed(t, ci.github("ci/github/plan.yml", "plan")).Says(`PATCH \S+/comments/42`, `sent: .*web`).Omits(`pr comment`)
	succeed(t, ci.github("ci/github/apply.yml", "plan"))
	succeed(t, ci.github("ci/github/apply.yml", "apply"))
	ci.wantTheJobReplaced()
	succeed(t, ci.github("ci/github/force.yml", "force")).Says(`web`)

	ci.repo.Write("web.nomad.hcl", `job "web" {`)
	ci.repo.Commit("Break the file")
	steps := ci.github("ci/github/plan.yml", "plan")
	steps[0].Want(exitError)
	steps[1].Want(exitDone).Says(`sent: .*web\.nomad\.hcl`)
}

func TestTheGitLabPipeline(t *testing.T) {
	t.Parallel()
	const file = "ci/gitlab-ci.yml"
	ci := newPipelines(t)
	ci.removeAJob()
	ci.set("COMMENT_TOKEN", "t", "CI_MERGE_REQUEST_IID", "7", "JOB", "web", "REPLACE", "false")

	script, after := ci.gitlab(file, "plan")
	script.Want(exitDone)
	after.Want(exitDone).Says(`curl .*/merge_requests/7/notes`, `sent: .*web`, `sent: .*prune`)
	for _, job := range []string{"save-plan", "apply", "force"} {
		script, _ = ci.gitlab(file, job)
		script.Want(exitDone)
	}
	ci.wantTheJobReplaced()

	ci.repo.Write("web.nomad.hcl", `job "web" {`)
	ci.repo.Commit("Break the file")
	script, after = ci.gitlab(file, "plan")
	script.Want(exitError)
	after.Says(`sent: .*web\.nomad\.hcl`)
}

// withTargets gives staging and prod a namespace each, and the job web with the variable image.
func (ci *pipelines) withTargets() (staging, prod *lab.Cluster) {
	ci.t.Helper()
	staging, prod = ci.cluster, ci.cluster.NewNamespace(ci.t)
	ci.set("NOMAD_TOKEN", prod.Token, "secrets.NOMAD_TOKEN", prod.Token)
	ci.settings(fmt.Sprintf("target \"staging\" { namespace = %q }\ntarget \"prod\" { namespace = %q }", staging.Namespace, prod.Namespace))
	job := strings.Replace(lab.Job{ID: "web", Count: lab.Zero}.HCL(), `job "web" {`, "job \"web\" {\nmeta { image = var.image }", 1)
	ci.repo.Write("web.nomad.hcl", "variable \"image\" { default = \"web:1\" }\n"+job)
	ci.repo.Commit("Add the targets")
	return staging, prod
}

func TestAnImageGoesThroughStagingToProd(t *testing.T) {
	t.Parallel()
	for host, step := range map[string]func(ci *pipelines, name string){
		"GitHub": func(ci *pipelines, name string) {
			file := name
			if name == "staging" || name == "prod" {
				file = "apply"
			}
			succeed(ci.t, ci.github("environments/ci/github/"+file+".yml", name))
		},
		"GitLab": func(ci *pipelines, name string) {
			script, _ := ci.gitlab("environments/ci/gitlab-ci.yml", name)
			script.Want(exitDone)
		},
	} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			ci := newPipelines(t)
			staging, prod := ci.withTargets()
			ci.repo.Git("-C", ci.repo.Origin, "config", "receive.advertisePushOptions", "true")
			ci.set("inputs.job", "web", "inputs.image", "web:2", "matrix.target", "staging",
				"JOB", "web", "IMAGE", "web:2", "TARGET", "staging", "CI_DEFAULT_BRANCH", "main", "CI_JOB_ID", "1-1",
				"GITLAB_USER_NAME", "ann", "GITLAB_USER_EMAIL", "ann@example.com",
				"CI_SERVER_PROTOCOL", "https", "PUSH_TOKEN", "t", "CI_SERVER_HOST", "127.0.0.1", "CI_SERVER_PORT", "1", "CI_PROJECT_PATH", "jobs",
				"GIT_CONFIG_COUNT", "1", "GIT_CONFIG_KEY_0", "url."+ci.repo.Origin+".insteadOf", "GIT_CONFIG_VALUE_0", "https://oauth2:t@127.0.0.1:1/jobs.git")
			applyAndWant := func(inStaging, inProd string) {
				t.Helper()
				step(ci, "staging")
				step(ci, "prod")
				if s, p := staging.Job(t, "web").Meta["image"], prod.Job(t, "web").Meta["image"]; s != inStaging || p != inProd {
					t.Errorf("staging has %s and prod %s, want %s and %s", s, p, inStaging, inProd)
				}
			}

			step(ci, "plan")
			step(ci, "bump")
			ci.repo.Git("pull", "--ff-only", "origin", "main")
			applyAndWant("web:2", "web:1")
			step(ci, "promote")
			ci.repo.Git("pull", "--ff-only", "origin", "promote-1-1")
			applyAndWant("web:2", "web:2")
		})
	}
}
