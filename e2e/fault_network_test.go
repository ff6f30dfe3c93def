package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// spoil disturbs a fifth of all requests, and loses the reply to each write the first
// time that it reaches Nomad.
func spoil(proxy *lab.Proxy) {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	for _, fault := range []lab.Fault{
		{Cut: true}, {Status: http.StatusTooManyRequests}, {Status: http.StatusInternalServerError}, {Delay: 300 * time.Millisecond},
	} {
		fault.Match = func(lab.Request) bool {
			mu.Lock()
			defer mu.Unlock()
			return random.IntN(20) == 0
		}
		proxy.Inject(fault)
	}
	var lost sync.Map
	name := func(r lab.Request) string { return fmt.Sprint(r, r.Query, string(r.Body)) }
	proxy.Inject(lab.Fault{
		Match: func(r lab.Request) bool {
			_, once := lost.Load(name(r))
			return lab.Writes(r) && !once
		},
		After: func(r lab.Request) { lost.Store(name(r), true) }, LoseReply: true,
	})
}

func TestOneRunFinishesOverABadNetwork(t *testing.T) {
	t.Parallel()
	for name, arrange := range faultScenes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newFaultScene(t, lab.Oldest, arrange)
			proxy := s.cluster.Proxy(t)
			spoil(proxy)
			s.jobctl.With(proxy.Env()...).Run(s.command...).Want(exitDone)
			s.verify()
			if held := leases(s.project); len(held) > 0 {
				t.Errorf("the lease %s is left", held[0].Path)
			}
		})
	}
}

// A heldRollout is an apply from v1 to v2, whose one task cannot start yet.
type heldRollout struct {
	*project
	tasks    *lab.Watcher
	pending  lab.Flag
	applying *lab.Background
}

func holdRollout(p *project) *heldRollout {
	p.t.Helper()
	r := &heldRollout{project: p, tasks: p.watch("web"), pending: lab.NewFlag(p.t).Set()}
	p.cluster.Deploy(p.t, lab.Job{ID: "web"})
	p.repo.CommitJob(lab.Job{ID: "web", Version: "v2", PendingWhile: r.pending.Path})
	r.applying = p.start("apply")
	lab.Eventually(p.t, "v2 is placed", func() bool {
		return slices.ContainsFunc(p.cluster.Allocs(p.t, "web"), func(a *api.AllocationListStub) bool {
			return a.TaskStates["prepare"] != nil && a.TaskStates["prepare"].State == "running"
		})
	})
	return r
}

// finishes lets the task start, and checks that the one run has seen it through.
func (r *heldRollout) finishes() {
	r.t.Helper()
	r.pending.Clear()
	r.applying.Wait().Want(exitDone)
	r.tasks.Want(lab.Counts{"v2": 1})
	wantStarted(r.t, r.tasks, lab.Counts{"v1": 1, "v2": 1})
	r.run("plan", "--detailed-exitcode").Want(exitDone)
}

func TestRolloutOutlivesAServerRestart(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{Clients: 1}))
	proxy, server := p.proxy(), p.cluster.Servers[0]
	r := holdRollout(p)
	server.Kill()
	proxy.Reset()
	lab.Eventually(t, "the run has met the outage", func() bool { return len(proxy.Requests()) > 5 })
	lab.Must(t, server.Start())
	r.finishes()
}

func TestRolloutOutlivesAChangeOfLeader(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{Servers: 3, Clients: 1}))
	leader, err := p.cluster.Leader()
	lab.Must(t, err)
	follower := p.cluster.Servers[slices.IndexFunc(p.cluster.Servers, func(a *lab.Agent) bool { return a != leader })]
	p.jobctl = p.jobctl.With("NOMAD_ADDR=" + follower.Addr)
	r := holdRollout(p)
	leader.Kill()
	r.finishes()
}

func TestRolloutOutlivesItsClient(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{Clients: 1, QuickHeartbeat: true}))
	r := holdRollout(p)
	p.cluster.Clients[0].PowerOff()
	p.cluster.WaitNode(t, p.cluster.Clients[0], api.NodeStatusDown)
	_, err := p.cluster.AddClient(lab.Node{})
	lab.Must(t, err)
	r.finishes()
}
