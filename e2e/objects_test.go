package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const manageAll = `manage {
  namespaces = ["cluster/namespaces/*"]
  node_pools = ["cluster/pools/*"]
  policies   = ["cluster/policies/*"]
  variables  = ["vars/**"]
}
`

// An estate is a project that manages a namespace, a pool and a policy, all called name.
type estate struct {
	*project
	name     string
	requests *lab.Proxy
}

func newEstate(t *testing.T, version string) *estate {
	t.Helper()
	p := projectOn(t, lab.SharedWith(t, lab.Options{Version: version, ACL: true}))
	e := &estate{project: p, name: "e-" + p.cluster.Namespace, requests: p.proxy()}
	p.settings(manageAll + fmt.Sprintf("policy %q { job = \"%[1]s/api\" }", e.name))
	e.namespace("first")
	p.repo.Write("cluster/pools/pool.hcl", fmt.Sprintf("node_pool %q {}\n", e.name))
	p.repo.Write(e.policyFile(), fmt.Sprintf("namespace %q {\n  policy = \"read\"\n}\n", e.name))
	p.repo.Write("vars/README.md", "Not a Variable.\n")
	e.variable("db", "hunter2-one")
	return e
}

func (e *estate) policyFile() string { return "cluster/policies/" + e.name + ".policy.hcl" }

func (e *estate) namespace(description string) {
	e.repo.Write("cluster/namespaces/ns.hcl", fmt.Sprintf("name = %q\ndescription = %q\n", e.name, description))
}

func (e *estate) variable(path, value string) {
	e.repo.Write("vars/"+path+".nv.hcl", fmt.Sprintf("path = %q\nnamespace = %q\nitems {\n  password = %q\n}\n", path, e.name, value))
}

// job writes a job with no allocations, which needs the namespace, the pool and a Variable.
func (e *estate) job(id, reads string) {
	e.repo.Write(id+".nomad.hcl", fmt.Sprintf(`job %q {
  namespace = %q
  node_pool = %[2]q
  group "g" {
    count = 0
    task "t" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      template {
        destination = "local/env"
        data        = "{{ with nomadVar \"%s\" }}{{ .password }}{{ end }}"
      }
    }
  }
}
`, id, e.name, reads))
}

// value returns "" if there is no such Variable.
func (e *estate) value(path string) string {
	e.t.Helper()
	v, _, err := e.cluster.API.Variables().Peek(path, &api.QueryOptions{Namespace: e.name})
	lab.Must(e.t, err)
	if v == nil {
		return ""
	}
	return v.Items["password"]
}

func (e *estate) wantValue(path, want string) {
	e.t.Helper()
	if got := e.value(path); got != want {
		e.t.Fatalf("the Variable %s holds %q, want %q", path, got, want)
	}
}

func (e *estate) put(path, value string) {
	e.t.Helper()
	v := &api.Variable{Namespace: e.name, Path: path, Items: api.VariableItems{"password": value}}
	_, _, err := e.cluster.API.Variables().Update(v, &api.WriteOptions{Namespace: e.name})
	lab.Must(e.t, err)
}

func (e *estate) description() string {
	e.t.Helper()
	ns, _, err := e.cluster.API.Namespaces().Info(e.name, nil)
	if err != nil {
		return err.Error()
	}
	return ns.Description
}

func (e *estate) describeByHand(description string) {
	e.t.Helper()
	_, err := e.cluster.API.Namespaces().Register(&api.Namespace{Name: e.name, Description: description}, nil)
	lab.Must(e.t, err)
}

func (e *estate) hasJob(id string) bool {
	_, _, err := e.cluster.API.Jobs().Info(id, &api.QueryOptions{Namespace: e.name})
	return err == nil
}

// wantObjects checks each object of a plan, as "kind action sync".
func (e *estate) wantObjects(want string, flags ...string) {
	e.t.Helper()
	var plan struct {
		Objects []struct{ Kind, Action, Sync string }
	}
	e.run(append([]string{"plan", "--output", "json"}, flags...)...).JSON(&plan)
	var got []string
	for _, o := range plan.Objects {
		got = append(got, o.Kind+" "+o.Action+" "+o.Sync)
	}
	if strings.Join(got, ", ") != want {
		e.t.Fatalf("the plan's objects are\n%s, want\n%s", strings.Join(got, ", "), want)
	}
}

// writesOf returns the paths that a successful command writes to, in order.
func (e *estate) writesOf(args ...string) (paths []string) {
	e.t.Helper()
	e.requests.Reset()
	e.run(args...).Want(exitDone)
	for _, r := range e.requests.Matching(lab.Writes) {
		paths = append(paths, r.Path)
	}
	return paths
}

func outsideLedger(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(path, "/v1/var/jobctl/") })
}

const allSynced = "namespace none synced, node_pool none synced, policy none synced, variable none synced"

func TestObjectsComeBeforeTheirJobsAndAreWrittenOnce(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Oldest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			e := newEstate(t, version)
			e.job("api", "db")
			e.repo.Commit("All")
			e.run("validate").Want(exitDone).Says(`1 valid job, 4 valid objects\.`)
			e.run("plan", "--detailed-exitcode").Want(exitChanges).
				Says(`create namespace e-`, `create Variable db in e-`, `waits: namespace .* to be applied`, `Plan: 5 to create\.`).
				Omits(`hunter2`, `warning`, `error`)

			writes := outsideLedger(e.writesOf("apply"))
			if len(writes) != 5 || !strings.HasPrefix(writes[0], "/v1/n") || !strings.HasPrefix(writes[4], "/v1/job") {
				t.Fatalf("apply wrote to %v, want four objects and then the job", writes)
			}
			e.wantObjects(allSynced)
			if writes := e.writesOf("apply"); len(writes) > 0 {
				t.Fatalf("a second apply wrote to %v", writes)
			}

			e.variable("db", "hunter2-two")
			e.describeByHand("edited")
			e.repo.Commit("Rotate")
			e.wantObjects("namespace update drifted, node_pool none synced, policy none synced, variable update changed")
			e.run("status", "--detailed-exitcode").Want(exitChanges).Says(`drifted: edited in Nomad`, `4 objects: 1 changed, 1 drifted, 2 synced`)
			e.run("plan", "--output", "markdown", "--show-secrets").Says(`- description = edited`, `restarts e-.*/api`).Omits(`hunter2`)
			e.run("apply", "--output", "json").Want(exitDone).Says(`"object":\{"kind":"variable"`).Omits(`hunter2`)
			e.wantValue("db", "hunter2-two")
			e.wantObjects(allSynced)
		})
	}
}

func TestAProjectWithoutManageAsksNothingAboutObjects(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.settings("")
	e.repo.CommitJob(lab.Job{ID: "web", Count: lab.Zero})
	for _, command := range []string{"validate", "plan", "apply", "status"} {
		e.run(command, "--output", "json").Want(exitDone).Omits(`"objects?"`)
	}
	for _, r := range e.requests.Requests() {
		if text := r.String() + r.Query.Encode(); strings.Contains(text, "objects-") || strings.Contains(r.Path, "namespaces") || strings.Contains(r.Path, "/acl/") {
			t.Errorf("it asked for %s", r)
		}
	}
}

func TestAFailedObjectHoldsBackOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.variable("cache", "hunter2-cache")
	e.job("api", "db")
	e.job("web", "cache")
	e.repo.WriteJob(lab.Job{ID: "apart", Count: lab.Zero})
	e.repo.Commit("All")
	refuse := func(path string) (remove func()) {
		return e.requests.Inject(lab.Fault{Status: http.StatusBadRequest, Match: func(r lab.Request) bool { return lab.Writes(r) && strings.HasPrefix(r.Path, path) }})
	}

	remove := refuse("/v1/namespace")
	e.run("apply").Want(exitError).Says(`web +blocked .*it needs namespace e-`, `Variable db in \S+ +blocked`, `apart +succeeded`, `node pool \S+ +succeeded`)
	remove()
	remove = refuse("/v1/var/db")
	e.run("apply").Want(exitError).Says(`api +blocked .*it needs Variable db`, `web +succeeded`)
	remove()

	// The record tells which Variable a file that no longer loads was for.
	e.repo.Write("vars/db.nv.hcl", "path = \n")
	e.repo.Commit("Break it")
	e.run("apply", "--job", "api").Want(exitError).Says(`vars/db\.nv\.hcl`, `it needs Variable db`)
	if e.hasJob("api") {
		t.Fatal("api was submitted without its Variable")
	}
}

func TestANarrowedRunBringsTheObjectsThatItsJobsNeed(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.variable("cache", "hunter2-cache")
	e.variable("nomad/jobs/web/g", "hunter2-own")
	e.job("api", "db")
	e.job("web", "cache")
	e.repo.Commit("All")
	e.wantObjects("namespace create new, variable create new", "vars/db.nv.hcl")
	e.wantObjects("node_pool create new", "cluster/pools")
	e.wantObjects("namespace create new, node_pool create new, policy create new, variable create new", "api.nomad.hcl")
	e.run("apply", "--job", "web").Want(exitDone).Omits(`policy`)
	e.wantValue("cache", "hunter2-cache")
	e.wantValue("nomad/jobs/web/g", "hunter2-own")
	e.wantValue("db", "")
}

func TestObjectsKeepTheRulesOfOwnersAndCommits(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.describeByHand("first")
	e.put("db", "hunter2-one")
	older := e.repo.Commit("All")
	if writes := outsideLedger(e.writesOf("apply")); len(writes) != 2 {
		t.Fatalf("apply wrote to %v, want the namespace and the Variable adopted as they are", writes)
	}
	e.variable("db", "hunter2-two")
	e.repo.Commit("Rotate")
	e.run("apply").Want(exitDone)
	e.run("apply", "--ref", older).Want(exitBlocked).Says(`is older`)
	e.wantValue("db", "hunter2-two")

	e.repo.Write("jobctl.hcl", "project = \"other-"+e.name+"\"\n"+manageAll)
	e.variable("db", "hunter2-three")
	e.repo.Commit("Rename")
	e.run("plan").Want(exitError).Says(`Variable db in \S+ it belongs to project "shop-`)
	e.run("apply").Want(exitError)
	e.wantValue("db", "hunter2-two")
	e.run("apply", "--adopt").Want(exitDone)
	e.wantValue("db", "hunter2-three")
}

func TestPruneDeletesOnlyRecordedVariablesAndPolicies(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.variable("kept", "hunter2-kept")
	e.variable("anew", "hunter2-anew")
	e.job("api", "db")
	e.repo.WriteJob(lab.Job{ID: "stays", Count: lab.Zero})
	before := e.repo.Commit("All")
	e.run("apply").Want(exitDone)
	e.put("by-hand", "theirs")
	_, err := e.cluster.API.Variables().Delete("anew", &api.WriteOptions{Namespace: e.name})
	lab.Must(t, err)
	e.put("anew", "theirs")

	for _, name := range []string{"api.nomad.hcl", "vars/db.nv.hcl", "vars/anew.nv.hcl", "cluster"} {
		e.repo.Remove(name)
	}
	e.settings(manageAll)
	e.run("apply", "--prune").Want(exitError).Says(`dirty`)
	e.repo.Commit("Remove")
	e.run("plan").Want(exitDone).Says("never deletes a namespace; to delete it, run `nomad namespace delete", "`nomad node pool delete", `3 to prune \(with --prune\)`)
	e.run("apply").Want(exitDone)
	e.run("apply", "--prune", "--max-prune", "2").Want(exitError).Says(`1 job and 2 objects were removed from Git, and the limit is 2`)
	e.wantValue("db", "hunter2-one")

	writes := outsideLedger(e.writesOf("apply", "--prune"))
	if want := []string{"/v1/job/api", "/v1/acl/policy/" + e.name, "/v1/var/db"}; !slices.Equal(writes, want) {
		t.Fatalf("pruning wrote to %v, want %v", writes, want)
	}
	e.wantObjects("namespace none removed, node_pool none removed, variable none synced", "--prune")
	e.run("plan", "--detailed-exitcode").Want(exitDone)
	e.run("apply", "--ref", before).Want(exitBlocked)
	e.wantValue("db", "")
	e.wantValue("anew", "theirs")
}

func TestASavedPlanHoldsObjectsToWhatItShowed(t *testing.T) {
	t.Parallel()
	e, saved := newEstate(t, lab.Latest), filepath.Join(t.TempDir(), "saved.plan")
	e.repo.Commit("All")
	e.run("plan", "--out", saved).Want(exitDone)
	e.variable("db", "hunter2-unreviewed")
	e.run("apply", "--plan", saved).Want(exitBlocked).Says(`Variable db in \S+ its file is not that of the plan`)
	e.repo.Git("checkout", ".")
	e.run("apply", "--plan", saved).Want(exitDone)
	e.run("apply", "--plan", saved).Want(exitDone).Says(`4 unchanged`)

	e.variable("db", "hunter2-two")
	e.repo.Commit("Rotate")
	e.run("plan", "--out", saved).Want(exitDone)
	if data, err := os.ReadFile(saved); err != nil || strings.Contains(string(data), "hunter2") {
		t.Fatalf("the saved plan: %v\n%s", err, data)
	}
	// Someone writes after the plan was checked, while the run stores its commit.
	e.requests.Inject(lab.Fault{Match: lab.Writes, Times: 1, Before: func(lab.Request) { e.put("db", "theirs") }})
	e.run("apply", "--plan", saved).Want(exitBlocked).Says(`changed since the plan was made`)
	e.run("apply", "--plan", saved).Want(exitBlocked).Says(`it has changed in Nomad`)
	e.wantValue("db", "theirs")
}

func TestAnObjectThatAKilledRunCreatedIsStillPruned(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.repo.Commit("All")
	started := make(chan *lab.Background, 1)
	e.requests.Inject(lab.Fault{
		Match: func(r lab.Request) bool { return lab.Writes(r) && r.Path == "/v1/var/db" },
		Times: 1, After: func(lab.Request) { (<-started).Kill() },
	})
	run := e.start("apply")
	started <- run
	run.Wait()
	e.wantValue("db", "hunter2-one")
	e.repo.Remove("vars/db.nv.hcl")
	e.repo.Commit("Remove")
	e.run("apply", "--prune").Want(exitDone)
	e.wantValue("db", "")
}

func TestSyncKeepsAProjectOfObjectsAlone(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.variable("old", "hunter2-old")
	d := e.sync("--prune")
	d.waitMetric(`jobctl_objects{kind="variable",sync="synced"}`, 2)

	e.put("db", "drift")
	e.describeByHand("drift")
	lab.Eventually(t, "the drift is corrected", func() bool { return e.value("db") == "hunter2-one" && e.description() == "first" })
	d.WaitFor(`updated, since it was edited in Nomad.*object.name=db`)

	e.repo.Remove("vars/old.nv.hcl")
	e.variable("new", "hunter2-new")
	e.job("api", "new")
	d.push()
	lab.Eventually(t, "the commit is applied", func() bool { return e.value("old") == "" && e.hasJob("api") })
	e.wantValue("new", "hunter2-new")
	if writes := e.requests.Matching(func(r lab.Request) bool { return lab.Writes(r) && r.Path == "/v1/var/new" }); len(writes) != 1 {
		t.Errorf("the new Variable was written %d times", len(writes))
	}
	if _, status := d.get("/status"); strings.Contains(status+d.Output(), "hunter2") || !strings.Contains(status, `"objects"`) {
		t.Errorf("the status or the log shows a value, or no objects:\n%s", status)
	}
}

func TestTheFirstReleasePrunesBesideTheRecordsOfObjects(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.job("api", "db")
	e.job("old", "db")
	e.push().Want(exitDone)

	e.repo.Write("jobctl.hcl", fmt.Sprintf("project = %q\ninclude = [\"*.nomad.hcl\"]\n", e.project.name()))
	e.repo.Remove("old.nomad.hcl")
	e.repo.Commit("Go back")
	e.firstRelease().Run("apply", "--prune").Want(exitDone).Says(`1 pruned, 1 unchanged\.`).Omits(`warning`)
	e.wantValue("db", "hunter2-one")
}

func TestTheMonitorShowsTheDriftOfAnObject(t *testing.T) {
	t.Parallel()
	e := newEstate(t, lab.Latest)
	e.push().Want(exitDone)
	screen := onTerminal(t, e.jobctl, 120, 30, "watch")
	screen.sees(`4 objects synced`)
	e.put("db", "drift")
	screen.sees(`1 of 4 objects not synced`)
	screen.press("o")
	screen.sees(`drifted +Variable db`)
}
