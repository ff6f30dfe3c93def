package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

const webhookSecret = "a-webhook-secret"

// A daemon is a running `jobctl sync` of a project. It polls once an hour, so
// only a webhook or the cluster can move it.
type daemon struct {
	*lab.Background
	p   *project
	url string
}

// sync pushes the project, starts a daemon and waits until it is ready.
func (p *project) sync(flags ...string) *daemon {
	p.t.Helper()
	p.repo.Commit("Sync")
	p.repo.Push()
	d := p.startSync(flags...)
	lab.Eventually(p.t, "sync is ready", func() bool { code, _ := d.get("/readyz"); return code == http.StatusOK })
	return d
}

func (p *project) startSync(flags ...string) *daemon {
	p.t.Helper()
	args := append([]string{"sync", "--repo", p.repo.Origin, "--ref", "main", "--interval", "1h", "--listen", "127.0.0.1:0"}, flags...)
	d := &daemon{p: p, Background: p.jobctl.With("JOBCTL_WEBHOOK_SECRET=" + webhookSecret).Start(args...)}
	d.url = "http://" + d.WaitFor(`listening.*(127\.0\.0\.1:\d+)\W`)[1]
	return d
}

func send(t testing.TB, method, url string, body io.Reader, header ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequest(method, url, body)
	lab.Must(t, err)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func (d *daemon) get(path string) (int, string) { return send(d.p.t, http.MethodGet, d.url+path, nil) }

func (d *daemon) hook(secret string) int {
	code, _ := send(d.p.t, http.MethodPost, d.url+"/webhook", nil, "X-Gitlab-Token", secret)
	return code
}

// push commits the jobs, pushes, and waits until the daemon follows that commit.
func (d *daemon) push(jobs ...lab.Job) {
	d.p.t.Helper()
	commit := d.p.repo.CommitJob(jobs...)
	d.p.repo.Push()
	d.wake(commit)
}

func (d *daemon) wake(commit string) {
	d.p.t.Helper()
	if code := d.hook(webhookSecret); code != http.StatusAccepted {
		d.p.t.Fatalf("the webhook got %d", code)
	}
	lab.Eventually(d.p.t, "sync follows "+commit, func() bool { return d.status().Commit == commit })
}

type syncStatus struct {
	frame
	GitError string `json:"git_error"`
	Jobs     []struct {
		frameJob
		Running bool
		Outcome string `json:"last_outcome"`
	}
}

func (d *daemon) status() (s syncStatus) {
	d.p.t.Helper()
	if code, body := d.get("/status"); code == http.StatusOK {
		lab.Must(d.p.t, json.Unmarshal([]byte(body), &s))
	}
	return s
}

// waitIdle waits until no run has the job, and "health sync outcome" matches the pattern.
func (d *daemon) waitIdle(id, pattern string) {
	d.p.t.Helper()
	want := regexp.MustCompile(pattern)
	lab.Until(d.p.t, func() error {
		for _, job := range d.status().Jobs {
			if got := fmt.Sprint(job.Health, " ", job.Sync, " ", job.Outcome); job.ID == id && (job.Running || !want.MatchString(got)) {
				return fmt.Errorf("job %s is %q, running: %v; want %q", id, got, job.Running, pattern)
			} else if job.ID == id {
				return nil
			}
		}
		return fmt.Errorf("/status lacks job %s", id)
	})
}

func (d *daemon) waitSynced(ids ...string) {
	d.p.t.Helper()
	for _, id := range ids {
		d.waitIdle(id, `^(healthy|complete) synced \w`)
	}
}

// metric returns the value of a series, or -1 if there is none.
func metric(t testing.TB, url, series string) float64 {
	t.Helper()
	_, body := send(t, http.MethodGet, url+"/metrics", nil)
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(body)
	if match == nil {
		return -1
	}
	value, err := strconv.ParseFloat(match[1], 64)
	lab.Must(t, err)
	return value
}

// series names a metric of one job.
func (p *project) series(name, id string) string {
	return fmt.Sprintf(`%s{namespace=%q,nomad_job=%q,region=""}`, name, p.cluster.Namespace, id)
}

func (d *daemon) waitMetric(series string, want float64) {
	d.p.t.Helper()
	lab.Until(d.p.t, func() error {
		if got := metric(d.p.t, d.url, series); got != want {
			return fmt.Errorf("%s is %v, want %v", series, got, want)
		}
		return nil
	})
}

func (d *daemon) stop() {
	d.p.t.Helper()
	d.Signal(syscall.SIGTERM)
	d.Wait().Want(exitDone)
}

// A chat receives notifications, and keeps each as "event job-or-subject".
type chat struct {
	t   *testing.T
	url string

	mu   sync.Mutex
	told []string
}

func newChat(t *testing.T) *chat {
	c := &chat{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m struct{ Text, Event, Job, Subject string }
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil || m.Text == "" {
			t.Errorf("a notification without text: %v", err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.told = append(c.told, m.Event+" "+m.Job+m.Subject)
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// about returns the events so far of one job or subject.
func (c *chat) about(name string) (events []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, told := range c.told {
		if event, ok := strings.CutSuffix(told, " "+name); ok {
			events = append(events, event)
		}
	}
	return events
}

// want waits for as many notifications as are given, and checks that there are no others.
func (c *chat) want(want ...string) {
	c.t.Helper()
	var got []string
	lab.Until(c.t, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if got = slices.Clone(c.told); len(got) < len(want) {
			return fmt.Errorf("told %q, want %q", got, want)
		}
		return nil
	})
	if !slices.Equal(got, want) {
		c.t.Fatalf("told %q, want %q", got, want)
	}
}
