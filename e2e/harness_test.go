package e2e

import (
	"context"
	"errors"
	"flag"
	"maps"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return // Every test here needs an agent.
	}
	lab.Main(m)
}

// The exit codes of jobctl.
const (
	exitDone    = 0
	exitError   = 1
	exitChanges = 2
	exitFailed  = 3
	exitBlocked = 4
	exitKilled  = -1
)

var onFirstClient = []*api.Constraint{api.NewConstraint("${node.unique.name}", "=", "client1")}

// A shape is what a test's jobs are made of. The zero value is plain.
type shape string

const (
	plainShape     shape = ""
	realisticShape shape = "realistic"
)

func (s shape) of(job lab.Job) lab.Job {
	if s == realisticShape {
		return job.Realistic()
	}
	return job
}

// eachShape runs test in parallel: with plain jobs on each of the versions, and with realistic ones on the first.
func eachShape(t *testing.T, versions []string, test func(t *testing.T, version string, shape shape)) {
	t.Helper()
	run := func(name, version string, shape shape) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, version, shape)
		})
	}
	for _, version := range versions {
		run(version, version, plainShape)
	}
	run(string(realisticShape), versions[0], realisticShape)
}

var onlyLatest = []string{lab.Latest}

// A project is a repository, and a jobctl that runs in it against a cluster.
type project struct {
	t       *testing.T
	cluster *lab.Cluster
	repo    *lab.Repo
	jobctl  lab.Runner
}

// newProject returns a project with a namespace in the shared cluster of that version.
func newProject(t *testing.T, version string) *project {
	t.Helper()
	return projectOn(t, lab.Shared(t, version))
}

// projectOn returns a project on any cluster.
func projectOn(t *testing.T, c *lab.Cluster) *project {
	t.Helper()
	repo := lab.NewRepo(t)
	p := &project{t: t, cluster: c, repo: repo, jobctl: lab.Jobctl(t, repo.Dir, c.Env()...)}
	p.settings("")
	return p
}

// settings writes jobctl.hcl: the project's name, then hcl.
func (p *project) settings(hcl string) {
	p.t.Helper()
	p.repo.Write("jobctl.hcl", "project = \""+p.name()+"\"\n"+hcl+"\n")
}

// name differs from test to test, because a project's jobs to prune are sought in every namespace.
func (p *project) name() string { return "shop-" + p.cluster.Namespace }

// proxy leads the project's later commands through a new proxy.
func (p *project) proxy() *lab.Proxy {
	p.t.Helper()
	proxy := p.cluster.Proxy(p.t)
	p.jobctl = lab.Jobctl(p.t, p.repo.Dir, proxy.Env()...)
	return proxy
}

func (p *project) run(args ...string) lab.Result {
	p.t.Helper()
	return p.jobctl.Run(args...)
}

func (p *project) start(args ...string) *lab.Background {
	p.t.Helper()
	return p.jobctl.Start(args...)
}

// runOutOfTime runs a command that cannot end, with ever more time until it gets far enough to print the pattern.
func (p *project) runOutOfTime(pattern string, args ...string) lab.Result {
	p.t.Helper()
	for timeout := time.Second; ; timeout *= 2 {
		r := p.run(append(args, "--timeout", timeout.String())...).Want(exitBlocked)
		if regexp.MustCompile(pattern).MatchString(r.Output) || timeout > lab.Patience/2 {
			return r.Says(pattern)
		}
	}
}

// apply commits the jobs and runs apply to its end.
func (p *project) apply(jobs ...lab.Job) lab.Result {
	p.t.Helper()
	p.repo.CommitJob(jobs...)
	return p.run("apply")
}

func (p *project) watch(id string) *lab.Watcher { return p.cluster.Watch(p.t, id) }

// version returns Nomad's number for the live job.
func (p *project) version(id string) uint64 {
	p.t.Helper()
	job := p.cluster.Job(p.t, id)
	if job == nil {
		p.t.Fatalf("job %q is not registered", id)
	}
	return *job.Version
}

// untouched returns a check that nobody has changed the job since this call.
func (p *project) untouched(id string) (check func()) {
	p.t.Helper()
	state := func() (index uint64) {
		if job := p.cluster.Job(p.t, id); job != nil {
			index = *job.JobModifyIndex
		}
		return index
	}
	before := state()
	return func() {
		p.t.Helper()
		if after := state(); after != before {
			p.t.Fatalf("job %q was written: its index went from %d to %d", id, before, after)
		}
	}
}

// staysUntouched gives a running jobctl time to make a wrong move.
func (p *project) staysUntouched(check func()) {
	p.t.Helper()
	lab.Consistently(p.t, 1500*time.Millisecond, "the job is untouched", func() bool {
		check()
		return true
	})
}

// keepEvaluating sends a stream of evaluations until the test ends.
func (p *project) keepEvaluating(id string) {
	ctx, stop := context.WithCancel(context.Background())
	var stream sync.WaitGroup
	stream.Go(func() {
		for ctx.Err() == nil {
			evalID, _, err := p.cluster.API.Jobs().EvaluateWithOpts(id, api.EvalOptions{}, nil)
			if err != nil {
				p.t.Errorf("evaluating the job: %v", err)
			}
			// On a busy machine they would queue up, and the scheduler would never be done with the job.
			_ = lab.Poll(ctx, func() error {
				if eval, _, err := p.cluster.API.Evaluations().Info(evalID, nil); err == nil && eval.Status == api.EvalStatusPending {
					return errors.New("it is pending")
				}
				return nil
			})
			time.Sleep(400 * time.Millisecond)
		}
	})
	p.t.Cleanup(func() {
		stop()
		stream.Wait()
	})
}

// samePIDs returns a check that the processes that run now still do, and no others.
func samePIDs(t *testing.T, tasks *lab.Watcher) (check func()) {
	before := tasks.PIDs()
	return func() {
		t.Helper()
		if after := tasks.PIDs(); !slices.Equal(before, after) {
			t.Fatalf("tasks were restarted: processes %v became %v", before, after)
		}
	}
}

// wantRegistered checks the version marker of the live job.
func wantRegistered(p *project, id, marker string) {
	p.t.Helper()
	job := p.cluster.Job(p.t, id)
	if job == nil {
		p.t.Fatalf("job %q is not registered", id)
	}
	if live := job.TaskGroups[0].Tasks[0].Env["VERSION"]; live != marker {
		p.t.Fatalf("job %q is registered as %s, want %s", id, live, marker)
	}
}

// wantStarted checks how many processes of each version ever started.
func wantStarted(t *testing.T, tasks *lab.Watcher, want lab.Counts) {
	t.Helper()
	if got := tasks.Started(); !maps.Equal(got, want) {
		t.Fatalf("started %v, want %v", got, want)
	}
}

func wantAtMostTwoVersions(t *testing.T, tasks *lab.Watcher) {
	t.Helper()
	if tasks.Peak() > 2 {
		t.Errorf("versions %v ran at once", tasks.PeakVersions())
	}
}

// A frame is the JSON of plan and of status.
type frame struct {
	Format  int
	Project string
	Commit  string
	Errors  []struct {
		File    string
		Line    int
		Message string
	}
	Jobs []frameJob
}

type frameJob struct {
	Namespace, ID, File        string
	Action, Reason             string
	Health, Sync               string
	Waits, Warnings, Placement []string
}

// frame runs plan or status with JSON output, whatever the exit code.
func (p *project) frame(args ...string) (f frame) {
	p.t.Helper()
	p.run(append(args, "--output", "json")...).JSON(&f)
	return f
}

// entry returns what plan or status says of one job.
func (p *project) entry(command, id string) frameJob {
	p.t.Helper()
	for _, job := range p.frame(command).Jobs {
		if job.ID == id {
			return job
		}
	}
	p.t.Fatalf("%s does not list job %q", command, id)
	return frameJob{}
}

// wantStatus checks the health that status gives a job.
func (p *project) wantStatus(id, health string) {
	p.t.Helper()
	if job := p.entry("status", id); job.Health != health {
		p.t.Fatalf("status gives job %q the health %q, want %q", id, job.Health, health)
	}
}

// wantAction checks the action that plan gives a job.
func (p *project) wantAction(id, action string) {
	p.t.Helper()
	if job := p.entry("plan", id); job.Action != action {
		p.t.Fatalf("plan gives job %q the action %q (%s), want %q", id, job.Action, job.Reason, action)
	}
}
