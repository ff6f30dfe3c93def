package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
)

var everyKill = flag.Bool("every-kill", false, "also try each kill on its own, which takes some minutes")

func (p *project) record(id string) record.Record {
	p.t.Helper()
	r, _, err := ledger.NewBook(nomad.New(p.cluster.API)).Fetch(p.t.Context(), job.Key{Namespace: p.cluster.Namespace, ID: id})
	lab.Must(p.t, err)
	return r
}

func leaseWrites(r lab.Request) bool { return lab.Writes(r) && strings.Contains(r.Path, "/leases/") }

func otherWrites(r lab.Request) bool { return lab.Writes(r) && !leaseWrites(r) }

// startWith starts a command behind a proxy of its own, with a fault that may signal it.
func (p *project) startWith(fault func(run func() *lab.Background) lab.Fault, args ...string) (*lab.Background, *lab.Proxy) {
	p.t.Helper()
	var run *lab.Background
	proxy, started := p.cluster.Proxy(p.t), make(chan struct{})
	proxy.Inject(fault(func() *lab.Background { <-started; return run }))
	run = p.jobctl.With(proxy.Env()...).Start(args...)
	close(started)
	return run, proxy
}

// killAfter runs a command until Nomad has made the nth write that matches, and returns
// that write. A command that makes fewer has to succeed.
func (p *project) killAfter(n int, match lab.Matcher, args ...string) *lab.Request {
	p.t.Helper()
	var last atomic.Pointer[lab.Request]
	run, _ := p.startWith(func(run func() *lab.Background) lab.Fault {
		return lab.Fault{Match: match, Skip: n - 1, Times: 1, After: func(r lab.Request) { last.Store(&r); run().Kill() }}
	}, args...)
	if result := run.Wait(); last.Load() == nil {
		result.Want(exitDone)
	}
	return last.Load()
}

// dropLeases spares the next run the wait for a dead run's lease.
func (p *project) dropLeases() {
	p.t.Helper()
	for _, lease := range leases(p) {
		_, err := p.cluster.API.Variables().Delete(lease.Path, nil)
		lab.Must(p.t, err)
	}
}

// over reports whether the kill came after the command's last write, so that to run it
// again would be to ask for more.
func (s *faultScene) over(last *lab.Request) bool {
	return last == nil || (s.asksAnew && !leaseWrites(*last) && s.record("web").Step.Kind == "")
}

// Each run is killed after its first write, so each state that the command passes
// through is one that a run without any memory has to go on from.
func TestKilledAfterEachWrite(t *testing.T) {
	t.Parallel()
	for name, arrange := range faultScenes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newFaultScene(t, lab.Latest, arrange)
			var writes []*lab.Request
			for n := 1; ; {
				last := s.killAfter(n, otherWrites, s.command...)
				if s.over(last) {
					break
				}
				if writes = append(writes, last); len(writes) > 20 {
					t.Fatalf("the runs get nowhere: %v", writes)
				}
				s.dropLeases()
				// An evaluation may leave no trace, and then each run begins with it.
				if n = 1; len(writes) > 1 && writes[len(writes)-2].Path == last.Path && strings.HasSuffix(last.Path, "/evaluate") {
					n = 2
				}
			}
			if len(writes) == 0 {
				t.Error("no run was killed")
			}
			t.Logf("killed after %v", writes)
			s.verify()
		})
	}
}

// Here one run is killed, and the next outlasts its lease and goes all the way.
func TestKilledOnce(t *testing.T) {
	t.Parallel()
	killOnce := func(t *testing.T, arrange func(*faultScene), n int, match lab.Matcher) (killed bool) {
		s := newFaultScene(t, lab.Latest, arrange)
		last := s.killAfter(n, match, s.command...)
		if !s.over(last) {
			s.run(s.command...).Want(exitDone)
		}
		s.verify()
		return last != nil
	}
	if !*everyKill {
		killOnce(t, (*faultScene).batchRerun, 1, lab.JobWrites)
		return
	}
	for name, arrange := range faultScenes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for n, killed := 1, true; killed; n++ {
				killed = false
				t.Run(fmt.Sprint(n), func(t *testing.T) { killed = killOnce(t, arrange, n, unlessRenewal) })
			}
		})
	}
}

// unlessRenewal matches writes but for those of a lease that is already held.
func unlessRenewal(r lab.Request) bool {
	return lab.Writes(r) && (!leaseWrites(r) || r.Method == http.MethodDelete || r.Query.Get("cas") == "0")
}

func TestAJobWhoseFirstRunWasKilledIsStillPruned(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.repo.CommitJob(lab.Job{ID: "web", Count: lab.Zero})
	p.killAfter(1, lab.JobWrites, "apply")
	p.dropLeases()
	p.repo.Remove("web.nomad.hcl")
	p.repo.CommitJob(lab.Job{ID: "kept", Count: lab.Zero})
	p.run("apply", "--prune").Want(exitDone)
	if !*p.cluster.Job(t, "web").Stop {
		t.Error("the job was removed from Git and is not stopped")
	}
}

func TestAJobThatTookTheNameOfAKilledRunsJobIsNotPruned(t *testing.T) {
	t.Parallel()
	for name, before := range map[string][]lab.Job{"a new job": nil, "an update": {{ID: "web", Count: lab.Zero}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := serverProject(t)
			p.apply(append(before, lab.Job{ID: "kept", Count: lab.Zero})...).Want(exitDone)
			web := lab.Job{ID: "web", Count: lab.Zero}
			p.repo.CommitJob(web.At("v2"))
			p.killAfter(1, lab.JobWrites, "apply")
			p.dropLeases()
			p.nomadCLI("job", "stop", "-purge", "-detach", "web")
			_, _, err := p.cluster.API.Jobs().Register(web.At("theirs").API(), nil)
			lab.Must(t, err)
			check := p.untouched("web")
			p.repo.Remove("web.nomad.hcl")
			p.repo.Commit("remove web")
			p.run("apply", "--prune").Want(exitDone)
			check()
		})
	}
}

func TestAJobThatReturnsAfterAKilledPruneStartsAnew(t *testing.T) {
	t.Parallel()
	migrate := lab.Job{ID: "back", Type: api.JobTypeBatch}
	pruneWrites := func(r lab.Request) bool { return lab.Writes(r) && strings.Contains(string(r.Body), `\"pruning\"`) }
	for name, tc := range map[string]struct {
		job    lab.Job
		kill   lab.Matcher
		nth    int
		starts bool
	}{
		"a batch job, killed before the stop": {migrate, pruneWrites, 1, false},
		"a batch job, killed after the stop":  {migrate, lab.JobWrites, 1, true},
		"a batch job, killed after the purge": {migrate, lab.JobWrites, 2, true},
		"a service whose drift is reported":   {lab.Job{ID: "back"}, lab.JobWrites, 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			p.settings(`rollout "*" { drift = "report" }`)
			p.apply(tc.job, lab.Job{ID: "kept", Count: lab.Zero}).Want(exitDone)
			p.repo.Remove("back.nomad.hcl")
			p.repo.Commit("remove")
			p.killAfter(tc.nth, tc.kill, "apply", "--prune", "--purge")
			p.dropLeases()
			proxy := p.proxy()
			p.apply(tc.job).Want(exitDone)
			if started := len(proxy.Matching(lab.JobWrites)) > 0; started != tc.starts || *p.cluster.Job(t, "back").Stop {
				t.Errorf("the job was submitted: %v, want %v; or it is stopped", started, tc.starts)
			}
			if r := p.record("back"); r.Notes.Pruning != "" || r.Applied.Outcome != record.Succeeded {
				t.Errorf("the record has unfinished work: %+v", r)
			}
		})
	}
}

func TestAJobWhoseReturnWasKilledIsPrunedAgain(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	web := lab.Job{ID: "web", Count: lab.Zero}
	remove := func() {
		p.repo.Remove("web.nomad.hcl")
		p.repo.Commit("remove web")
		p.run("apply", "--prune").Want(exitDone)
		if !*p.cluster.Job(t, "web").Stop {
			t.Fatal("the job was removed from Git and is not stopped")
		}
	}
	p.apply(web, lab.Job{ID: "kept", Count: lab.Zero}).Want(exitDone)
	remove()
	p.repo.CommitJob(web)
	p.killAfter(1, lab.JobWrites, "apply")
	p.dropLeases()
	remove()
}

// A version with another count has the same tasks, and must not pass for the spec in Git.
func TestApplyAfterAKilledForceSubmitsANewCount(t *testing.T) {
	t.Parallel()
	for name, noReschedule := range map[string]bool{"with reschedules": false, "without": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			tasks, broken := p.watch("web"), lab.NewFlag(t).Set()
			web := lab.Job{ID: "web", CrashWhile: broken.Path, NoReschedule: noReschedule}
			p.apply(web).Want(exitFailed)
			broken.Clear()
			p.killAfter(1, lab.JobWrites, "force", "web")
			p.dropLeases()
			web.Count = 2
			p.apply(web).Want(exitDone)
			tasks.Want(lab.Counts{"v1": 2})
			p.wantAction("web", "none")
		})
	}
}

func TestApplyEndsAKilledForceOfABatchJobThatWasEditedSince(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.apply(lab.Job{ID: "migrate", Type: api.JobTypeBatch}).Want(exitDone)
	p.killAfter(1, intentWrites, "force", "migrate")
	p.dropLeases()
	edited := p.cluster.Job(t, "migrate")
	edited.Priority = new(60)
	_, _, err := p.cluster.API.Jobs().Register(edited, nil)
	lab.Must(t, err)
	p.run("apply").Want(exitDone)
	if r := p.record("migrate"); r.Step != (record.Step{}) || r.Intent != (record.Intent{}) {
		t.Errorf("the record has unfinished work: %+v", r)
	}
}
