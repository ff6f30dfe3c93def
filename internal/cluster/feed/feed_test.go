package feed

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func waitForJob(t *testing.T, f *Feed, c *lab.Cluster, id string) {
	t.Helper()
	c.Register(t, lab.Job{ID: id, Count: lab.Zero})
	lab.Eventually(t, "the survey has job "+id, func() bool {
		reading, ok := f.Read()
		return ok && reading.Surveys[""].Jobs[job.Key{Namespace: c.Namespace, ID: id}] != nil
	})
}

// A tripwire panics in every request while it is armed.
type tripwire struct{ armed, trippedCheck atomic.Bool }

func (w *tripwire) RoundTrip(r *http.Request) (*http.Response, error) {
	if !w.armed.Load() {
		return http.DefaultTransport.RoundTrip(r)
	}
	if r.URL.Query().Has("per_page") {
		w.trippedCheck.Store(true)
	}
	panic("on purpose")
}

func TestAPanicIsAFailureThatPasses(t *testing.T) {
	t.Parallel()
	c, wire := lab.SharedWith(t, lab.Options{}), &tripwire{}
	config := c.Config()
	config.HttpClient = &http.Client{Transport: wire}
	client, err := api.NewClient(config)
	lab.Must(t, err)
	wire.armed.Store(true)
	f := New(cluster.New(client))
	f.Follow(t.Context(), []cluster.Subject{{}})

	lab.Eventually(t, "a list and a check have panicked", func() bool { return f.Failure() != nil && wire.trippedCheck.Load() })
	if err := f.Failure(); !strings.Contains(err.Error(), "a fault in jobctl: on purpose") {
		t.Errorf("the failure is %v", err)
	}
	wire.armed.Store(false)
	waitForJob(t, f, c, "web")
}

func TestANomadThatFallsSilentIsNoticed(t *testing.T) {
	t.Parallel()
	c := lab.SharedWith(t, lab.Options{})
	proxy := c.Proxy(t)
	f := New(cluster.New(proxy.API))
	f.Follow(t.Context(), []cluster.Subject{{}})
	waitForJob(t, f, c, "before")

	// What is sent from now on is never answered, also after Nomad is back.
	fix := proxy.Inject(lab.Fault{Before: func(lab.Request) { <-t.Context().Done() }})
	c.Register(t, lab.Job{ID: "meanwhile", Count: lab.Zero})
	lab.Eventually(t, "the silence is noticed", func() bool { return f.Failure() != nil })
	fix()
	waitForJob(t, f, c, "after")
}

func TestARegionThatFailsLeavesTheOthers(t *testing.T) {
	t.Parallel()
	c := lab.SharedWith(t, lab.Options{})
	f := New(cluster.New(c.API))
	f.Follow(t.Context(), []cluster.Subject{{}, {Region: "nowhere"}})
	waitForJob(t, f, c, "web")
	if reading, _ := f.Read(); reading.Failures["nowhere"] == nil || f.Failure() != nil {
		t.Errorf("the regions fail with %v, and the feed with %v", reading.Failures, f.Failure())
	}
}

func TestATokenThatStopsWorkingIsNoticedInAQuietCluster(t *testing.T) {
	t.Parallel()
	c := lab.SharedWith(t, lab.Options{ACL: true})
	token, _, err := c.API.ACLTokens().Create(&api.ACLToken{Type: "management"}, nil)
	lab.Must(t, err)
	config := c.Config()
	config.SecretID = token.SecretID
	client, err := api.NewClient(config)
	lab.Must(t, err)
	f := New(cluster.New(client))
	f.Follow(t.Context(), []cluster.Subject{{}})
	lab.Eventually(t, "there is a survey", func() bool { _, ok := f.Read(); return ok })

	_, err = c.API.ACLTokens().Delete(token.AccessorID, nil)
	lab.Must(t, err)
	lab.Eventually(t, "the feed is refused", func() bool { return errors.Is(f.Failure(), nomad.ErrForbidden) })
}
