package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// wantWarnings checks that the plan has these warnings for the job "web", and no others.
func (p *project) wantWarnings(patterns ...string) {
	p.t.Helper()
	got := p.entry("plan", "web").Warnings
	if len(got) != len(patterns) {
		p.t.Fatalf("the plan warns %q, want %q", got, patterns)
	}
	for i, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(got[i]) {
			p.t.Errorf("the plan warns %q, want %q", got[i], pattern)
		}
	}
}

func jobReading(template string) string {
	return jobWith("task", fmt.Sprintf("template {\n destination = \"local/env\"\n data = %q\n}", template))
}

func putVariable(t *testing.T, c *lab.Cluster, path string) {
	t.Helper()
	_, _, err := c.API.Variables().Create(&api.Variable{Path: path, Items: api.VariableItems{"key": "value"}}, nil)
	lab.Must(t, err)
}

func TestPlanWarnsOfAMissingVariable(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	other := p.cluster.NewNamespace(t)
	putVariable(t, p.cluster, "app/db-old")
	putVariable(t, other, "shared")
	p.repo.Write("web.nomad.hcl", jobReading(`{{ nomadVar "app/db" }} {{ nomadVar "shared@`+other.Namespace+`" }}
		{{ if nomadVarExists "app/extra" }}{{ nomadVar "app/extra" }}{{ end }} {{/* nomadVar "gone" */}}`))
	const missing = `the Variable app/db in .*task\[.*does not exist.*nomad var put -namespace \S+ app/db.$`
	p.wantWarnings(missing)
	p.run("plan", "--output", "markdown").Want(exitDone).Says(`app/db`, `does not exist`)
	p.run("apply").Want(exitDone).Says(missing)

	proxy := p.proxy()
	p.wantWarnings()
	if asked := proxy.Matching(lab.Route(`GET /v1/var/app`)); len(asked) > 0 {
		t.Errorf("the plan of an unchanged job asked %v", asked)
	}

	p.repo.Write("web.nomad.hcl", jobReading(`{{ nomadVar "app/db" }} {{ nomadVar "app/db.v2" }}`))
	putVariable(t, p.cluster, "app/db")
	p.wantWarnings(`app/db.v2 .* cannot exist`)
	if asked := proxy.Matching(lab.Route(`GET /v1/var/app`)); len(asked) > 0 {
		t.Errorf("the plan read the items of a Variable: %v", asked)
	}
}

func TestPlanDoesNotTakeAHiddenVariableForAMissingOne(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.SharedWith(t, lab.Options{ACL: true}))
	for _, path := range []string{"hidden/db", "listed/db"} {
		putVariable(t, p.cluster, path)
	}
	token := p.cluster.NewToken(t, `namespace "*" {
		capabilities = ["list-jobs", "read-job", "submit-job"]
		variables {
			path "jobctl/*" { capabilities = ["read", "list"] }
			path "listed/*" { capabilities = ["list"] }
		}
	}`)
	p.repo.Write("web.nomad.hcl", jobReading(`{{ nomadVar "hidden/db" }} {{ nomadVar "listed/db" }}`))
	result := lab.Jobctl(t, p.repo.Dir, append(p.cluster.Env(), "NOMAD_TOKEN="+token)...).Run("plan")
	result.Want(exitDone).Says(`could not check the Variable hidden/db`).Omits(`does not exist`, `Variable listed/db`)
}

func TestPlanWarnsOfWhatHappensToRunningAllocations(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	job := lab.Job{ID: "web", Count: 2}
	tasks := p.watch("web")
	p.apply(job).Want(exitDone)

	changed := job
	changed.Groups = []lab.Group{{Name: "front"}}
	p.repo.WriteJob(changed)
	p.wantWarnings(`group main is renamed .*front.* stops its 2 allocations at once`)
	changed.Groups = []lab.Group{{Name: "main"}, {Name: "front"}}
	p.repo.WriteJob(changed)
	p.wantWarnings()

	changed = job
	changed.Restarts = 3
	p.repo.WriteJob(changed.At("v2"))
	p.wantWarnings()
	p.apply(changed).Want(exitDone).Says(`restart\.attempts will not reach running allocations.*jobctl force --replace \S*web`)

	// The warning is true, and so is its advice: only a new allocation restarts its task.
	restarted := func() bool {
		crashed := tasks.Live()[0]
		lab.Must(t, crashed.Kill())
		var task *api.TaskState
		lab.Eventually(t, "Nomad deals with the crash", func() bool {
			alloc, _, err := p.cluster.API.Allocations().Info(crashed.AllocID, nil)
			lab.Must(t, err)
			for _, task = range alloc.TaskStates {
				if task.Failed || task.Restarts > 0 {
					return true
				}
			}
			return false
		})
		return !task.Failed
	}
	if restarted() {
		t.Error("the change reached a running allocation")
	}
	p.run("force", "--replace", "web").Want(exitDone)
	tasks.WaitFor(lab.Counts{"v1": 2})
	if !restarted() {
		t.Error("force --replace did not apply the change")
	}
}

func TestPlanWarnsWhenAnEditBringsBackWhatWasRolledBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	good := lab.Job{ID: "web", Env: map[string]string{"MODE": "safe", "POOL": "4"}}
	bad := lab.Job{ID: "web", Env: map[string]string{"MODE": "fast", "POOL": "8"}}
	p.apply(good).Want(exitDone)
	p.apply(bad).Want(exitDone)
	p.run("rollback", "web").Want(exitDone)

	edited := bad
	edited.Env = map[string]string{"MODE": "fixed", "POOL": "8"}
	p.repo.WriteJob(edited)
	p.wantWarnings()

	edited = bad
	edited.MemoryMB = 32
	p.repo.WriteJob(edited)
	const back = `brings back what was rolled back in version 1: \S+env\.MODE, \S+env\.POOL;`
	p.wantWarnings(back)
	p.apply(edited).Want(exitDone).Says(back)

	edited.MemoryMB = 48
	p.repo.WriteJob(edited)
	p.wantWarnings()
}

func TestPlanWarnsWhenAnEditBringsBackWhatWasAborted(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	job := lab.Job{ID: "web", Update: lab.Update{Canary: 1}}
	p.apply(job).Want(exitDone)
	job.Env = map[string]string{"MODE": "fast"}
	p.cluster.Register(t, job)
	p.cluster.WaitCanaries(t, "web")
	p.run("abort", "web").Want(exitDone)

	job.MemoryMB = 32
	p.repo.WriteJob(job)
	p.wantWarnings(`brings back what was aborted in version 1: \S+env\.MODE;`)
}

func TestValidateRefusesWhatNomadRefusesAndRenderStillPrintsIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.repo.WriteJob(lab.Job{ID: "sound"})
	p.repo.Write("web.nomad.hcl", strings.Replace(jobWith("job", "priority = -5"), `"raw_exec"`, `""`, 1))
	lab.NewRunner(t, p.cluster.Program, p.repo.Dir, p.cluster.Env()...).Run("job", "validate", "web.nomad.hcl").Want(1)
	p.run("validate").Want(1).Says(`web.nomad.hcl:1.*job "web": priority is -5`, `web.nomad.hcl:\d+.*task\[\w+\]: driver is not set`, `1 valid job, 2 errors`)
	p.run("render").Want(exitDone).Says(`"Priority": -5`)
}
