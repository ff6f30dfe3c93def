package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/jobctl/jobctl/internal/lab"
)

// unplaceable returns n services for which no node has the memory.
func unplaceable(n int) (jobs []lab.Job) {
	for i := range n {
		jobs = append(jobs, lab.Job{ID: fmt.Sprint("huge", i), MemoryMB: 1 << 24})
	}
	return jobs
}

func blocking(r lab.Request) bool { return r.Query.Has("index") }

func TestJobsThatWaitForRoomAreNotPolled(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		onePort := lab.Job{ID: "squatter", Port: lab.FreePort(t), Constraints: onFirstClient}
		p.cluster.Deploy(t, onePort)
		onePort.ID = "late"
		jobs := append(unplaceable(5), onePort)
		p.repo.CommitJob(jobs...)
		proxy := p.proxy()
		apply := p.start("apply")
		for _, job := range jobs {
			apply.WaitFor(job.ID + `.*cannot be placed`)
		}

		ofOneJob := lab.Route(`^GET /v1/job/`)
		lab.Eventually(t, "no job is read for three seconds", func() bool {
			reads := proxy.Matching(ofOneJob)
			return time.Since(reads[len(reads)-1].Time) > 3*time.Second
		})
		_, _, err := p.cluster.API.Jobs().Deregister("squatter", false, nil)
		lab.Must(t, err)
		apply.WaitFor(`late.*version 0 is healthy`)
	})
}

func TestAProxysIdleTimeoutDoesNotMakeRolloutsPoll(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.repo.CommitJob(unplaceable(1)...)
	proxy := p.proxy()
	proxy.Inject(lab.Fault{Match: blocking, Delay: 1500 * time.Millisecond, Status: http.StatusGatewayTimeout})
	p.start("apply").WaitFor(`cannot be placed`)

	lab.Eventually(t, "the job is not read for four seconds", func() bool {
		reads := proxy.Matching(lab.Route(`^GET /v1/job/huge0$`))
		return time.Since(reads[len(reads)-1].Time) > 4*time.Second
	})
}

func TestAPlanOfManyJobsSaysWhatAPlanOfEachSays(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		grown, shrunk := lab.Job{ID: "grown"}, lab.Job{ID: "a`b\"c.(ü)", Count: lab.Zero}
		p.repo.Write("odd.nomad.hcl", shrunk.HCL())
		p.apply(grown, lab.Job{ID: "scaled", Count: lab.Zero}, lab.Job{ID: "crashing"}.Crashing()).Want(exitFailed)
		grown.MemoryMB = 1 << 24
		waiting := append(unplaceable(3), lab.Job{ID: "scaled", MemoryMB: 1 << 24}, lab.Job{ID: "report", Type: "batch", MemoryMB: 1 << 24})
		p.repo.CommitJob(append(waiting, grown)...)
		apply := p.start("apply")
		for _, job := range append(waiting, grown) {
			apply.WaitFor(job.ID + `.*cannot be placed`)
		}
		apply.Kill()
		p.dropLeases()
		p.repo.Write("odd.nomad.hcl", shrunk.At("v2").HCL())
		p.repo.CommitJob(lab.Job{ID: "new"})

		proxy := p.proxy()
		together := p.frame("plan").Jobs
		if reads := proxy.Matching(lab.Route(`/v1/job/(huge|scaled|report|.*/(allocations|evaluations|deployments))`)); len(reads) > 0 {
			t.Errorf("jobs were read one by one: %v", reads)
		}
		for _, job := range together {
			if d := cmp.Diff(p.frame("plan", job.File).Jobs, []frameJob{job}); d != "" {
				t.Errorf("the plans of %s differ (-alone +together):\n%s", job.ID, d)
			}
		}
		if len(together) != 9 {
			t.Errorf("the plan has %d jobs, want 9", len(together))
		}
	})
}

func TestARolloutIsNotConcludedFromTheFeed(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	held := lab.NewFlag(t).Set()
	p.repo.CommitJob(lab.Job{ID: "web", PendingWhile: held.Path})
	proxy := p.proxy()
	proxy.Inject(lab.Fault{
		Match: func(r lab.Request) bool { return r.Query.Has("all") && strings.HasSuffix(r.Path, "/deployments") },
		Rewrite: func(body []byte) []byte {
			return bytes.ReplaceAll(body, []byte(`"Status":"running"`), []byte(`"Status":"failed"`))
		},
	})
	apply := p.start("apply")
	lab.Eventually(t, "the feed waits for news", func() bool { return len(proxy.Matching(blocking)) >= 5 })
	lab.Consistently(t, 2*time.Second, "apply goes on", apply.Running)
	held.Clear()
	apply.Wait().Want(exitDone).Omits("failed")
}

func TestARolloutEndsWithoutTheFeed(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]int{"forbidden": http.StatusForbidden, "broken": http.StatusBadGateway} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			p.proxy().Inject(lab.Fault{Status: status, Match: func(r lab.Request) bool { return blocking(r) || r.Query.Has("filter") }})
			p.apply(lab.Job{ID: "web"}).Want(exitDone).Says("version 0 is healthy")
		})
	}
}
