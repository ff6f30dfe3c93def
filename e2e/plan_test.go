package e2e

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestPlanReportsAndWritesNothing(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		changed := lab.Job{ID: "changed", Env: map[string]string{"DB_PASSWORD": "first-secret"}}
		p.apply(changed, lab.Job{ID: "same", Count: lab.Zero}).Want(exitDone)
		changed.Version, changed.Env = "v2", map[string]string{"DB_PASSWORD": "second-secret"}
		commit := p.repo.CommitJob(changed, lab.Job{ID: "new"})
		proxy := p.proxy()

		p.run("plan").Want(exitDone).Says(`VERSION.*v1.*v2`, "DB_PASSWORD").Omits("first-secret", "second-secret", "\x1b")
		p.run("plan", "--detailed-exitcode").Want(exitChanges)
		p.run("plan", "--detailed-exitcode", "same.nomad.hcl").Want(exitDone)
		p.run("plan", "--detailed-exitcode", "--job", "sa*").Want(exitDone)
		p.run("plan", "--output", "json").Want(exitDone).Omits("first-secret", "second-secret").
			Says(`"format"`, `"project"`, `"commit"`, `"errors"`, `"jobs"`, `"namespace"`, `"id"`, `"file"`, `"action"`, `"reason"`)

		plan := p.frame("plan")
		if plan.Format != 1 || plan.Project != p.name() || plan.Commit != commit || len(plan.Errors) > 0 {
			t.Errorf("wrong frame: %+v", plan)
		}
		actions := map[string]string{}
		for _, job := range plan.Jobs {
			actions[job.ID] = job.Action
			if job.Namespace != p.cluster.Namespace || job.File != job.ID+".nomad.hcl" || job.Reason == "" {
				t.Errorf("wrong entry: %+v", job)
			}
		}
		if diff := cmp.Diff(map[string]string{"changed": "update", "new": "create", "same": "none"}, actions); diff != "" {
			t.Error(diff)
		}
		if writes := proxy.Matching(lab.Writes); len(writes) > 0 {
			t.Errorf("plan wrote: %v", writes)
		}
	})
}

func TestPlanCountsAllocationsToTheRolloutsEnd(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		p.apply(lab.Job{ID: "web", Count: 2}).Want(exitDone)
		for want, job := range map[string]lab.Job{
			`2 replaced`:            {Count: 2, Version: "v2"},
			`1 created, 2 replaced`: {Count: 3, Version: "v2"},
			`1 created, 2 replaced \(1 canary first\)`: {Count: 3, Version: "v2", Update: lab.Update{Canary: 1}},
			`1 replaced, 1 stopped`:                    {Count: 1, Version: "v2"},
			`1 created, 2 updated in place`:            {Count: 3},
			`2 stopped`:                                {Count: lab.Zero},
		} {
			job.ID = "web"
			p.repo.WriteJob(job)
			p.run("plan").Want(exitDone).Says(`allocations: ` + want + `$`)
		}
	})
}

// jobWith returns an idle job with more HCL in its job, group or task block.
func jobWith(block, hcl string) string {
	text := lab.Job{ID: "web", Count: lab.Zero}.HCL()
	at := strings.Index(text, block+` "`)
	at += strings.Index(text[at:], "\n") + 1
	return text[:at] + hcl + "\n" + text[at:]
}

func TestPlanSeesWhatNomadsDiffMisses(t *testing.T) {
	t.Parallel()
	spread := func(weight string) string {
		return "spread {\n attribute = \"${node.datacenter}\"\n weight = " + weight + "\n}"
	}
	template := func(line string) string {
		return "template {\n destination = \"local/app.conf\"\n data = \"one\\ntwo\\n" + line + "\\nfour\\n\"\n}"
	}
	for name, tc := range map[string]struct {
		block, before, after string
		says                 []string
	}{
		"job spread":   {"job", spread("31"), spread("77"), []string{`31.*77`}},
		"group spread": {"group", spread("31"), spread("77"), []string{`31.*77`}},
		"priority":     {"job", "priority = 31", "priority = 77", []string{`(?i)priority.*31.*77`}},
		"restart":      {"task", "restart { attempts = 31 }", "restart { attempts = 77 }", []string{`31.*77`}},
		"scaling":      {"group", "scaling { max = 31 }", "scaling { max = 77 }", []string{`31.*77`}},
		"template":     {"task", template("three"), template("drei"), []string{`@@`, `-three$`, `\+drei$`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			p.repo.Write("web.nomad.hcl", jobWith(tc.block, tc.before))
			lab.NewRunner(t, p.cluster.Program, p.repo.Dir, p.cluster.Env()...).Run("job", "run", "-detach", "web.nomad.hcl").Want(0)
			p.run("plan", "--detailed-exitcode").Want(exitDone)

			p.repo.Write("web.nomad.hcl", jobWith(tc.block, tc.after))
			p.run("plan", "--detailed-exitcode").Want(exitChanges).Says(tc.says...)
			p.run("apply").Want(exitDone)
			p.run("plan", "--detailed-exitcode").Want(exitDone)
		})
	}
}

func TestStatusShowsHealthAndSync(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	job := lab.Job{ID: "web", NoReschedule: true}
	p.apply(job).Want(exitDone)
	proxy := p.proxy()
	p.run("status", "--detailed-exitcode").Want(exitDone).Says("web")
	sound := p.entry("status", "web")

	p.repo.CommitJob(job.At("v2"))
	p.run("status", "--detailed-exitcode").Want(exitChanges)
	if behind := p.entry("status", "web"); behind.Sync == sound.Sync || behind.Health != sound.Health {
		t.Errorf("a new commit turned %+v into %+v", sound, behind)
	}

	p.repo.CommitJob(job)
	lab.Must(t, p.watch("web").Live()[0].Kill())
	lab.Eventually(t, "Nomad knows of the crash", func() bool { return p.cluster.Allocs(t, "web")[0].ClientStatus == "failed" })
	p.run("status", "--detailed-exitcode").Want(exitChanges)
	if dead := p.entry("status", "web"); dead.Health == sound.Health {
		t.Errorf("a job that runs nowhere is %q", dead.Health)
	}
	if writes := proxy.Matching(lab.Writes); len(writes) > 0 {
		t.Errorf("status wrote: %v", writes)
	}
}
