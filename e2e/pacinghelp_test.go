package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const pacedStagger = 2 * time.Second

// A fleet is a project with one system job, "ingress", that runs as v1 under strict pacing.
type fleet struct {
	*project
	job   lab.Job
	tasks *lab.Watcher
	// processes is how many the job has.
	processes int
}

// ingressOn returns a system job for the first clients.
func ingressOn(clients int) lab.Job {
	return lab.Job{
		ID: "ingress", Type: "system", Update: lab.Update{Stagger: pacedStagger},
		Constraints: []*api.Constraint{api.NewConstraint("${node.unique.name}", "<=", fmt.Sprint("client", clients))},
	}
}

func newFleet(t *testing.T, c *lab.Cluster, job lab.Job, processes int) *fleet {
	t.Helper()
	p := projectOn(t, c.NewNamespace(t))
	p.settings(`rollout "*" { pacing = "strict" }`)
	f := &fleet{p, job, p.watch(job.ID), processes}
	p.apply(job).Want(exitDone)
	f.tasks.Want(lab.Counts{"v1": processes})
	t.Cleanup(func() {
		wantAtMostTwoVersions(t, f.tasks)
		lab.Must(t, c.Survived())
	})
	return f
}

func (f *fleet) fenced() bool { return f.cluster.Version != lab.Latest }

func (f *fleet) evaluate() { f.keepEvaluating(f.job.ID) }

// killOnceStarted runs a command until n processes of a version have started, and kills
// it as it is about to write to the job again.
func (f *fleet) killOnceStarted(version string, n int, args ...string) {
	f.t.Helper()
	run, _ := f.startWith(func(run func() *lab.Background) lab.Fault {
		return lab.Fault{
			Match:  func(r lab.Request) bool { return lab.JobWrites(r) && f.tasks.Started()[version] >= n },
			Before: func(lab.Request) { run().Kill() }, Cut: true,
		}
	}, args...)
	run.Wait().Want(exitKilled)
	f.dropLeases()
}

// nodesThatRan returns the nodes on which a version ever started.
func (f *fleet) nodesThatRan(version string) (nodes []string) {
	for _, p := range f.tasks.All() {
		if p.Version == version && !slices.Contains(nodes, p.Node) {
			nodes = append(nodes, p.Node)
		}
	}
	return nodes
}

// wantPaced checks that, from each start of a version, every other node was left alone for the stagger.
func (f *fleet) wantPaced(version string, except ...string) {
	f.t.Helper()
	all := slices.DeleteFunc(f.tasks.All(), func(p lab.Process) bool { return slices.Contains(except, p.Node) })
	for _, moved := range all {
		for _, other := range all {
			for _, at := range []time.Time{other.Started, other.Ended} {
				if gap := at.Sub(moved.Started); moved.Version == version && other.Node != moved.Node && gap >= 0 && gap < f.job.Update.Stagger {
					f.t.Errorf("%s of group %s on %s started or ended %s after %s started on %s", other.Version, other.Group, other.Node, gap, version, moved.Node)
				}
			}
		}
	}
}

// wantOnly checks that a version runs everywhere under a real spec, which is the one in Git.
func (f *fleet) wantOnly(job lab.Job) {
	f.t.Helper()
	f.tasks.WaitFor(lab.Counts{job.Version: f.processes})
	for _, p := range f.tasks.Live() {
		if strings.Contains(p.Group, "jobctl") {
			f.t.Errorf("%s still runs group %s", p.Node, p.Group)
		}
	}
	// Nomad's own comparison is the judge.
	plan, _, err := f.cluster.API.Jobs().Plan(job.API(), true, nil)
	lab.Must(f.t, err)
	renewal := func(field *api.FieldDiff) bool { return field.Name == "Meta[jobctl_renewed]" }
	if d := plan.Diff; d.Type != "None" && (len(d.Objects) > 0 || len(d.Fields) != 1 || !renewal(d.Fields[0])) {
		f.t.Errorf("the live job is not the spec of %s: %d fields and %d blocks differ, or its groups", job.Version, len(d.Fields), len(d.Objects))
	}
}

// killAfterEachWrite runs a command again and again, and kills it at its first write to
// the job or its record, until it gets to its end.
func (f *fleet) killAfterEachWrite(args ...string) (last lab.Result, kills int) {
	f.t.Helper()
	for ; kills < 60; kills++ {
		run, _ := f.startWith(func(run func() *lab.Background) lab.Fault {
			return lab.Fault{Match: otherWrites, Times: 1, After: func(lab.Request) { run().Kill() }}
		}, args...)
		if last = run.Wait(); last.Code != exitKilled {
			return last, kills
		}
		f.dropLeases()
	}
	f.t.Fatalf("jobctl %v gets nowhere", args)
	return last, kills
}

// together runs subtests in parallel, and returns when all have ended.
func together(t *testing.T, group string, c *lab.Cluster, tests map[string]func(*testing.T, *lab.Cluster)) {
	t.Run(group, func(t *testing.T) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, c)
			})
		}
	})
}
