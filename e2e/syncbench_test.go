package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// syncBench is a daemon that looks after many jobs, through a proxy that sees
// its requests. The jobs have count 0, so that the machine runs no tasks.
type syncBench struct {
	*testing.B
	repo   *lab.Repo
	proxy  *lab.Proxy
	url    string
	jobs   int
	pushes int
}

func benchJob(i int) lab.Job { return lab.Job{ID: fmt.Sprintf("job%d", i), Count: lab.Zero} }

func newSyncBench(b *testing.B, jobs int) *syncBench {
	s := &syncBench{B: b, repo: lab.NewRepo(b), proxy: lab.New(b, lab.Options{}).Proxy(b), jobs: jobs}
	for i := range jobs {
		s.repo.WriteJob(benchJob(i))
	}
	s.repo.Commit("Add the jobs")
	s.repo.Push()
	daemon := lab.Jobctl(b, b.TempDir(), append(s.proxy.Env(), "JOBCTL_WEBHOOK_SECRET="+webhookSecret)...).
		Start("sync", "--repo", serveGit(b, s.repo.Origin), "--cache-dir", b.TempDir(), "--listen", "127.0.0.1:0")
	s.url = "http://" + daemon.WaitFor(`listening.*(127\.0\.0\.1:\d+)\W`)[1]
	s.settle()
	return s
}

func serveGit(b *testing.B, dir string) string {
	git, err := exec.LookPath("git")
	lab.Must(b, err)
	server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(dir), "GIT_HTTP_EXPORT_ALL=1"}})
	b.Cleanup(server.Close)
	return server.URL + "/" + filepath.Base(dir)
}

func (s *syncBench) metric(series string) float64 { return metric(s, s.url, series) }

// settle waits until every job is synced, and no run is under way or due.
func (s *syncBench) settle() {
	ctx, cancel := context.WithTimeout(s.Context(), 10*time.Minute)
	defer cancel()
	lab.Must(s, lab.Poll(ctx, func() error {
		time.Sleep(400 * time.Millisecond) // /status is large
		_, status := send(s, http.MethodGet, s.url+"/status", nil)
		if synced := strings.Count(status, `"sync":"synced"`); synced < s.jobs || strings.Contains(status, `"running":true`) || strings.Contains(status, "next_run") {
			return fmt.Errorf("sync is still busy, with %d jobs synced", synced)
		}
		return nil
	}))
}

// push changes one job, and returns the time from the webhook to Nomad's answer to the registration.
func (s *syncBench) push() time.Duration {
	s.pushes++
	s.repo.CommitJob(benchJob(s.pushes % s.jobs).At(fmt.Sprint("push", s.pushes)))
	s.repo.Push()
	registered := make(chan time.Time, 1)
	s.proxy.Reset()
	s.proxy.Inject(lab.Fault{Match: lab.JobWrites, Times: 1, After: func(lab.Request) { registered <- time.Now() }})
	start := time.Now()
	send(s, http.MethodPost, s.url+"/webhook", nil, "X-Gitlab-Token", webhookSecret)
	select {
	case at := <-registered:
		return at.Sub(start)
	case <-time.After(lab.Patience):
		s.Fatal("the job was not registered")
		return 0
	}
}

func BenchmarkSync100Jobs(b *testing.B) {
	s := newSyncBench(b, 100)
	b.Run("webhook", s.webhook)
	b.Run("growth", s.growth)
}

func BenchmarkSync1000Jobs(b *testing.B) {
	s := newSyncBench(b, 1000)
	b.Run("webhook", s.webhook)
	b.Run("idle", s.idle)
}

func (s *syncBench) webhook(b *testing.B) {
	var times []time.Duration
	for range 20 {
		times = append(times, s.push())
		s.settle()
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[len(times)/2].Milliseconds()), "median-ms")
	b.ReportMetric(float64(times[len(times)-1].Milliseconds()), "max-ms")
}

func (s *syncBench) idle(b *testing.B) {
	// Long enough for every blocking query to time out once.
	const period = 6 * time.Minute
	s.settle()
	s.proxy.Reset()
	cpu := s.metric("process_cpu_seconds_total")
	time.Sleep(period)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(s.proxy.Requests()))/period.Minutes(), "requests/min")
	b.ReportMetric(100*(s.metric("process_cpu_seconds_total")-cpu)/period.Seconds(), "%core")
	b.ReportMetric(s.metric("process_resident_memory_bytes")/(1<<20), "MiB")
}

func (s *syncBench) growth(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	// The first hundred pushes change every job once, and fill the caches.
	for _, pushes := range []int{100, 600} {
		for s.pushes < pushes {
			s.push()
		}
		s.settle()
		time.Sleep(35 * time.Second) // idle connections close, and take their goroutines with them
		b.ReportMetric(s.metric("go_goroutines"), fmt.Sprint("goroutines@", pushes))
		b.ReportMetric(s.metric("process_open_fds"), fmt.Sprint("files@", pushes))
		b.ReportMetric(s.metric("process_resident_memory_bytes")/(1<<20), fmt.Sprint("MiB@", pushes))
		b.ReportMetric(s.metric("go_memstats_next_gc_bytes")/(1<<20), fmt.Sprint("heap-goal-MiB@", pushes))
	}
}
