package ledger

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
)

// A tripwire, once armed, panics in the next goroutine that reads or writes a Variable.
type tripwire struct{ armed atomic.Bool }

func (w *tripwire) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasPrefix(r.URL.Path, "/v1/var/") && w.armed.Swap(false) {
		panic("on purpose")
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestABookAndALeaseGoOnAfterAPanic(t *testing.T) {
	t.Parallel()
	s, wire, ctx := newSite(t, lab.Latest), &tripwire{}, t.Context()
	config := s.Config()
	config.HttpClient = &http.Client{Transport: wire}
	client, err := api.NewClient(config)
	lab.Must(t, err)
	b, k := NewBook(nomad.New(client)), s.key("web")
	wantFault := func(where string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "a fault in jobctl: on purpose") {
			t.Errorf("a panic in %s gave %v", where, err)
		}
	}
	create := Replace(record.Record{}, record.Record{File: "web"})

	wantFault("an edit", b.Update(ctx, k, func(record.Record) (record.Record, error) { panic("on purpose") }))
	wire.armed.Store(true)
	wantFault("a write", b.Update(ctx, k, create))
	lab.Must(t, b.Update(ctx, k, create))

	s.edit(s.book(), []string{"other"}, count)
	wire.armed.Store(true)
	_, _, err = b.Load(ctx, k.Scope(), 0)
	wantFault("a read", err)

	lease, err := b.Acquire(ctx, k, Claim{})
	lab.Must(t, err)
	wire.armed.Store(true)
	lab.Eventually(t, "a renewal panics", func() bool { return !wire.armed.Load() })
	counter := s.items(leasePath(k.ID))["counter"]
	lab.Eventually(t, "the lease is renewed again", func() bool { return s.items(leasePath(k.ID))["counter"] != counter })
	lease.Release(ctx)
	if holder, err := b.HolderOf(ctx, k); err != nil || holder != (Holder{}) {
		t.Errorf("the lease is left to %v (%v)", holder, err)
	}
}
