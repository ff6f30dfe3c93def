package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

var idleWeb = lab.Job{ID: "web", Count: lab.Zero}

func intentWrites(r lab.Request) bool {
	return lab.Writes(r) && strings.Contains(string(r.Body), `\"intent\"`)
}

// A frozenRun is a command that was stopped with a request held back from Nomad.
type frozenRun struct {
	*lab.Background
	proxy *lab.Proxy
	thaw  chan struct{}
}

// freeze runs a command up to the first request that matches.
func (p *project) freeze(match lab.Matcher, args ...string) *frozenRun {
	p.t.Helper()
	f, frozen := &frozenRun{thaw: make(chan struct{})}, make(chan struct{})
	f.Background, f.proxy = p.startWith(func(run func() *lab.Background) lab.Fault {
		return lab.Fault{Match: match, Times: 1, Before: func(lab.Request) {
			run().Signal(syscall.SIGSTOP)
			close(frozen)
			select {
			case <-f.thaw:
			case <-p.t.Context().Done():
			}
		}}
	}, args...)
	select {
	case <-frozen:
	case <-time.After(lab.Patience):
		p.t.Fatal("the request to freeze at has not come")
	}
	return f
}

func (f *frozenRun) wake() lab.Result {
	close(f.thaw)
	f.Signal(syscall.SIGCONT)
	return f.Wait()
}

func TestAFrozenHolderChangesNothingOnceReplaced(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		version  string
		at       lab.Matcher
		prepared int
	}{
		"at its intent":              {lab.Latest, intentWrites, 0},
		"at its registration":        {lab.Latest, lab.JobWrites, 1},
		"at its registration on 1.6": {lab.Oldest, lab.JobWrites, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, tc.version)
			p.apply(idleWeb).Want(exitDone)
			// Neither spec is committed, so the order of commits cannot help.
			p.repo.WriteJob(idleWeb.At("v2"))
			holder := p.freeze(tc.at, "apply")
			p.repo.WriteJob(idleWeb.At("v3"))
			p.run("apply").Want(exitDone).Says("waiting for the lease")
			untouched := p.untouched("web")

			holder.wake().Want(exitBlocked).Says("lease was taken")
			untouched()
			wantRegistered(p, "web", "v3")
			if sent := holder.proxy.Matching(lab.JobWrites); len(sent) != tc.prepared {
				t.Errorf("the holder sent %v, want %d", sent, tc.prepared)
			}
			p.run("plan", "--detailed-exitcode").Want(exitDone)
		})
	}
}

func TestSuspendDisplacesAHolderAtOnce(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.apply(idleWeb).Want(exitDone)
	untouched := p.untouched("web")
	p.repo.CommitJob(idleWeb.At("v2"))
	holder := p.freeze(intentWrites, "apply")
	p.run("suspend", "web").Want(exitDone).Omits("waiting")
	holder.wake().Want(exitBlocked)
	untouched()
}

// The newer run finds the job as it wants it, while the older one's write is on its way.
func TestAWriteUnderWayDoesNotUndoANewerRun(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*lab.Repo){
		"update": func(r *lab.Repo) { r.WriteJob(idleWeb.At("v2")) },
		"prune":  func(r *lab.Repo) { r.Remove("web.nomad.hcl") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := serverProject(t)
			p.apply(idleWeb, lab.Job{ID: "kept", Count: lab.Zero}).Want(exitDone)
			change(p.repo)
			p.repo.Commit("Change web")
			older := p.freeze(lab.JobWrites, "apply", "--prune")
			p.repo.CommitJob(idleWeb)
			newer := p.start("apply")
			lab.Eventually(t, "the newer run ends or waits", func() bool { return !newer.Running() || strings.Contains(newer.Output(), "waiting") })
			older.wake()
			newer.Wait().Want(exitDone)
			p.run("plan", "--detailed-exitcode").Want(exitDone)
		})
	}
}

// Other runs settle the record before and after the write that reruns the job.
func TestABystanderDoesNotMakeForceRunABatchJobTwice(t *testing.T) {
	t.Parallel()
	s := newFaultScene(t, lab.Latest, (*faultScene).batchRerun)
	bystander := func() {
		run := s.start("apply")
		lab.Eventually(t, "the bystander ends or waits", func() bool { return !run.Running() || strings.Contains(run.Output(), "waiting") })
		run.Kill()
	}
	force := s.freeze(lab.Route("/scale$"), s.command...)
	bystander()
	close(force.thaw)
	lab.Eventually(t, "the job has run again", func() bool { return s.tasks.Started()["v1"] == 2 && *s.cluster.Job(t, "web").Status == "dead" })
	bystander()
	force.Signal(syscall.SIGCONT)
	force.Wait().Want(exitDone)
	s.verify()
}
