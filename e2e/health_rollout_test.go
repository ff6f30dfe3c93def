package e2e

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/ptr"
)

// shortDeadline is the healthy deadline of a spec that can never be healthy.
const shortDeadline = 10 * time.Second

const saysMainTask = `\b` + lab.MainTask + `\b`

var (
	logShipper    = lab.Task{Name: "shipper"}
	endlessHook   = lab.Task{Name: "migrate", Kind: lab.Prestart, RunFor: time.Hour}
	noDeployments = lab.Update{MaxParallel: lab.Zero}
)

// A placedJob is a job, and the version of Nomad to run it on.
type placedJob struct {
	version string
	job     lab.Job
}

// unjudgedJobs are jobs "web" of one allocation that get no deployment, so that only jobctl judges them.
var unjudgedJobs = map[string]placedJob{
	"service": {lab.Latest, lab.Job{ID: "web", Update: noDeployments}},
	"system":  {lab.Middle, lab.Job{ID: "web", Type: api.JobTypeSystem, Constraints: onFirstClient}},
}

// waitRestartDelay waits until Nomad knows that a main task is down, before its nth restart.
func (p *project) waitRestartDelay(id string, n uint64) {
	p.t.Helper()
	lab.Eventually(p.t, "the main task waits for its restart", func() bool {
		return slices.ContainsFunc(p.cluster.Allocs(p.t, id), func(a *api.AllocationListStub) bool {
			task := a.TaskStates[lab.MainTask]
			return task != nil && task.State == "pending" && task.Restarts == n
		})
	})
}

func TestAMainTaskThatIsDownFailsARolloutWithoutADeployment(t *testing.T) {
	t.Parallel()
	for kind, placed := range unjudgedJobs {
		job := placed.job
		job.Update.HealthyDeadline = shortDeadline
		job.Restarts, job.RestartDelay = 1, 10*time.Minute
		for shape, tc := range map[string]struct {
			job   lab.Job
			blame string
		}{
			"endless prestart task":  {job.With(endlessHook), endlessHook.Name},
			"crash beside a sidecar": {job.With(logShipper).Crashing(), saysMainTask},
		} {
			t.Run(kind+", "+shape, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, placed.version)
				p.settings(`rollout "edge" { depends_on = ["web"] }`)
				p.apply(tc.job, lab.Job{ID: "edge", Count: lab.Zero}).Want(exitFailed).Says(tc.blame)
				p.watch("web").WaitFor(nil)
				if p.cluster.Job(t, "edge") != nil {
					t.Error("the job that depends on it was submitted")
				}
				p.run("status", "web", "--detailed-exitcode").Want(exitChanges)
			})
		}
	}
}

func TestAFailingCheckFailsARolloutWithoutADeployment(t *testing.T) {
	t.Parallel()
	for kind, placed := range unjudgedJobs {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, placed.version)
			tasks, job := p.watch("web"), placed.job
			job.Checks = []lab.Check{{Name: "reaches-database", FailWhile: lab.NewFlag(t).Set().Path}}
			// The check has no say while the update block goes by task states.
			p.apply(job).Want(exitDone)
			tasks.Want(lab.Counts{"v1": 1})

			job.HealthByChecks, job.Update.HealthyDeadline = true, shortDeadline
			p.apply(job.At("v2")).Want(exitFailed).Says("reaches-database")
		})
	}
}

func TestStrictPacingTurnsBackWhenTheMainTaskNeverStarts(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Middle} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, lab.Shared(t, version), ingressOn(2), 2)
			before := f.tasks.PIDs()
			next := f.job.At("v2").With(endlessHook)
			next.Update.HealthyDeadline = shortDeadline
			f.apply(next).Want(exitFailed).Says(endlessHook.Name)

			if hit := f.tasks.Task(endlessHook.Name).All(); slices.ContainsFunc(hit, func(p lab.Process) bool { return p.Node != hit[0].Node }) {
				t.Errorf("the new spec reached more than one node: %+v", hit)
			}
			f.wantOnly(f.job.At("v1"))
			if !slices.ContainsFunc(f.tasks.PIDs(), func(pid int) bool { return slices.Contains(before, pid) }) {
				t.Error("the main task was stopped on every node")
			}
			f.wantAction("ingress", "hold")
		})
	}
}

// After the failure Nomad places a replacement that nothing judges, and whose sidecar makes it "running".
func TestAFailedDeploymentOfASystemJobIsAFailureWhateverReplacesIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	job := lab.Job{ID: "agent", Type: api.JobTypeSystem, Constraints: onFirstClient, Restarts: 1, RestartDelay: 10 * time.Second}
	p.apply(job.With(logShipper).Crashing()).Want(exitFailed).Says(saysMainTask)

	untouched := p.untouched("agent")
	p.run("apply").Want(exitFailed)
	p.run("status", "--detailed-exitcode").Want(exitChanges)
	untouched()
	p.watch("agent").WaitFor(nil)
}

func TestTheGateWaitsForTheLastTaskOfAFailedCanary(t *testing.T) {
	t.Parallel()
	s := newGateScene(t, lab.Latest)
	slow := lab.Task{Name: "shipper", Kind: lab.PrestartSidecar, LingerWhile: s.linger.Path}
	s.cluster.Deploy(t, lab.Job{ID: "web"})
	// While a client stops the other tasks, it tells of the crash only with its verdict on health.
	v2 := lab.Job{ID: "web", Version: "v2", Update: lab.Update{Canary: 1, MinHealthy: 10 * time.Second}}
	s.cluster.Register(t, v2.With(slow))
	lab.Eventually(t, "Nomad sees the canary's main task run", func() bool {
		return slices.ContainsFunc(s.cluster.Allocs(t, "web"), func(a *api.AllocationListStub) bool {
			return a.JobVersion == 1 && ptr.Value(a.TaskStates[lab.MainTask]).State == "running"
		})
	})
	s.tasks.WaitFor(lab.Counts{"v1": 1, "v2": 1})
	lab.Must(t, s.tasks.Live()[1].Kill())
	lab.Eventually(t, "the canary has failed", func() bool {
		return slices.ContainsFunc(s.cluster.Allocs(t, "web"), func(a *api.AllocationListStub) bool { return a.ClientStatus == api.AllocClientStatusFailed })
	})
	s.tasks.Task(slow.Name).Want(lab.Counts{"v2": 1})

	untouched := s.untouched("web")
	s.repo.CommitJob(gateV3)
	apply := s.start("apply")
	apply.WaitFor(saysWaiting + "|submitted")
	s.staysUntouched(untouched)
	s.linger.Clear()
	apply.Wait().Want(exitDone)
	s.wantThird()
}

// No tested Nomad has max_run_duration, so a proxy says what 2.0.3 does of a run that it has killed.
func TestABatchJobThatRanOutOfTimeHasFailed(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.proxy().Inject(lab.Fault{
		Match: lab.Route(`^GET /v1/(job/.+/allocations|allocations|allocation/[^/]+)$`),
		Rewrite: func(body []byte) []byte {
			return bytes.ReplaceAll(body, []byte("All tasks have completed"), []byte("allocation exceeded max_run_duration"))
		},
	})
	p.apply(lab.Job{ID: "report", Type: api.JobTypeBatch}).Want(exitFailed).Says("max_run_duration")
	p.wantStatus("report", "failed")
	wantStarted(t, p.watch("report"), lab.Counts{"v1": 1})
}
