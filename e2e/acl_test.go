package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// secureProject returns a project on a cluster with ACLs and mutual TLS.
func secureProject(t *testing.T, version string) *project {
	t.Helper()
	return projectOn(t, lab.SharedWith(t, lab.Options{Version: version, Clients: 1, ACL: true, MTLS: true}))
}

// examplePolicy returns a policy of examples/acl, narrowed to the project's namespace as its comment asks.
func (p *project) examplePolicy(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(lab.Root(), "examples", "acl", name+".policy.hcl"))
	lab.Must(p.t, err)
	return strings.Replace(string(text), `namespace "*"`, `namespace "`+p.cluster.Namespace+`"`, 1)
}

// usePolicy gives the project's later commands a token with only that policy.
func (p *project) usePolicy(hcl string) (token string) {
	p.t.Helper()
	token = p.cluster.NewToken(p.t, hcl)
	p.jobctl = p.jobctl.With("NOMAD_TOKEN=" + token)
	return token
}

func TestApplyPolicyIsEnough(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := secureProject(t, version)
		token := p.usePolicy(p.examplePolicy("apply"))
		tasks := p.watch("web")
		done := func(args ...string) {
			t.Helper()
			p.run(args...).Want(exitDone).Omits(token, `(?i)permission denied|could not check`)
		}
		p.repo.CommitJob(canaryJob, lab.Job{ID: "ingress", Type: api.JobTypeSystem}, lab.Job{ID: "migrate", Type: api.JobTypeBatch})
		done("apply")
		p.repo.CommitJob(canaryJob.At("v2"))
		done("plan")
		done("apply")
		for _, command := range []string{"pause", "resume", "promote", "status", "history"} {
			done(command, "web")
		}
		tasks.WaitFor(lab.Counts{"v2": 1})
		p.apply(canaryJob.At("v3").Crashing()).Want(exitFailed).Says(saysWhyItCrashed...)
		done("rollback", "web")
		wantRegistered(p, "web", "v2")
	})
}

func TestPlanAndReadPoliciesCanPlanButNotApply(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ policy, version string }{{"plan", lab.Latest}, {"read", lab.Latest}, {"read", lab.Oldest}} {
		t.Run(tc.policy+" on "+tc.version, func(t *testing.T) {
			t.Parallel()
			p := secureProject(t, tc.version)
			web := lab.Job{ID: "web", Count: lab.Zero}
			p.apply(web, lab.Job{ID: "ingress", Type: api.JobTypeSystem}).Want(exitDone)
			untouched := p.untouched("web")

			// Each run has a token of its own, as in CI.
			p.usePolicy(p.examplePolicy(tc.policy))
			p.run("plan", "--detailed-exitcode").Want(exitDone)
			p.run("status", "--detailed-exitcode").Want(exitDone)
			p.run("history", "web").Want(exitDone)

			web.Version, web.Count, web.MemoryMB = "v2", 1, 1<<20
			p.repo.CommitJob(web)
			plan := p.run("plan", "--detailed-exitcode").Want(exitChanges).Says(`VERSION.*v1.*v2`)
			if tc.policy == "read" {
				plan.Says("plan-job|submit-job")
			} else if len(p.entry("plan", "web").Placement) == 0 {
				t.Error("the plan lacks the result of Nomad's dry run")
			}
			p.run("apply").Want(exitError)
			untouched()
		})
	}
}

func TestTokenWithoutVariables(t *testing.T) {
	t.Parallel()
	p := secureProject(t, lab.Latest)
	p.repo.CommitJob(lab.Job{ID: "web"})
	untouched := p.untouched("web")

	p.usePolicy(`namespace "*" { capabilities = ["list-jobs", "read-job"] }`)
	p.run("plan", "--detailed-exitcode").Want(exitChanges)
	p.run("status").Want(exitDone)

	p.usePolicy(`namespace "*" { capabilities = ["list-jobs", "read-job", "submit-job"] }`)
	p.run("apply").Want(exitError).Says(`variables \{`, `path "jobctl/\*"`)
	untouched()
}

func TestAnotherTokenMakesNoNewVersion(t *testing.T) {
	t.Parallel()
	p := secureProject(t, lab.Latest)
	job := lab.Job{ID: "web", Count: lab.Zero}
	p.cluster.Register(t, job)
	untouched := p.untouched("web")
	p.usePolicy(p.examplePolicy("apply"))
	p.apply(job).Want(exitDone)
	untouched()
}

func TestWrongCredentials(t *testing.T) {
	t.Parallel()
	const wrongToken = "00000000-1111-2222-3333-444444444444"
	for name, tc := range map[string]struct {
		env   []string
		cause string
	}{
		"wrong token":           {[]string{"NOMAD_TOKEN=" + wrongToken}, `(?i)token`},
		"no token":              {[]string{"NOMAD_TOKEN="}, `(?i)token`},
		"unknown authority":     {[]string{"NOMAD_CACERT="}, `(?i)certificate`},
		"no client certificate": {[]string{"NOMAD_CLIENT_CERT=", "NOMAD_CLIENT_KEY="}, `(?i)certificate`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := secureProject(t, lab.Latest)
			p.repo.CommitJob(lab.Job{ID: "web"})
			untouched := p.untouched("web")
			for _, command := range []string{"plan", "apply", "status"} {
				p.jobctl.With(tc.env...).Run(command).Want(exitError).Says(tc.cause).Omits(wrongToken)
			}
			untouched()
		})
	}
}

func TestConnectionFlagsWorkWithOneDash(t *testing.T) {
	t.Parallel()
	p := secureProject(t, lab.Latest)
	c := p.cluster
	p.repo.CommitJob(lab.Job{ID: "web", Count: lab.Zero})
	lab.Jobctl(t, p.repo.Dir).Run("apply", "-address", c.Addr, "-namespace="+c.Namespace, "-token", c.Token,
		"-ca-cert", c.TLS.CA, "-client-cert", c.TLS.Cert, "-client-key", c.TLS.Key).Want(exitDone)
	wantRegistered(p, "web", "v1")
}

func TestNoAnswerRestsOnALedgerThatTheTokenCannotRead(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Oldest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			p := secureProject(t, version)
			p.apply(lab.Job{ID: "web", Count: lab.Zero}).Want(exitDone)
			p.run("suspend", "web").Want(exitDone)
			untouched := p.untouched("web")
			p.usePolicy(`namespace "*" { capabilities = ["list-jobs", "read-job", "submit-job"] }`)
			for _, command := range []string{"unsuspend", "suspend", "force", "force --dry-run", "rollback", "abort"} {
				p.run(append(strings.Fields(command), "web")...).Want(exitError).Says(`permission denied`, `path \\?"jobctl/\*`)
			}

			// Nomad shows such a token that a page is there, and none of its items.
			p.usePolicy(`namespace "*" {
  capabilities = ["list-jobs", "read-job", "submit-job"]
  variables {
    path "jobctl/*" { capabilities = ["write"] }
  }
}`)
			p.run("apply").Want(exitError).Says(`permission denied`).Omits("purge")
			untouched()
		})
	}
}
