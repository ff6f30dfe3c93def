package ledger

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

var patient = Claim{Holder: Holder{"ci", "apply"}, Waiting: func(Holder) {}}

// acquire takes a lease until the test ends.
func (s site) acquire(b *Book, id string, claim Claim) *Lease {
	s.t.Helper()
	l, err := b.Acquire(s.t.Context(), s.key(id), claim)
	lab.Must(s.t, err)
	s.t.Cleanup(func() { l.Release(s.t.Context()) })
	return l
}

func (s site) holder() Holder {
	s.t.Helper()
	holder, err := s.book().HolderOf(s.t.Context(), s.key("web"))
	lab.Must(s.t, err)
	return holder
}

func TestOneHolderAtATime(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		s := newSite(t, version)
		var requests, holders atomic.Int64
		s.proxy.Inject(lab.Fault{LoseReply: true, Match: func(lab.Request) bool { return requests.Add(1)%5 == 0 }})
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				b := s.book()
				l, err := b.Acquire(t.Context(), s.key("web"), patient)
				if err != nil {
					t.Error(err)
					return
				}
				defer l.Release(t.Context())
				defer holders.Add(-1)
				if holders.Add(1) > 1 {
					t.Error("two hold the lease")
				}
				s.edit(b, []string{"web"}, count)
			})
		}
		wg.Wait()
		if holder := s.holder(); holder != (Holder{}) {
			t.Errorf("%s has kept the lease", holder)
		}
	})
}

func TestOnlyALeaseThatStandsStillExpires(t *testing.T) {
	t.Parallel()
	s := newSite(t, lab.Latest)
	alive := s.acquire(s.book(), "alive", patient)
	var taken atomic.Bool
	go func() {
		_, err := s.book().Acquire(t.Context(), s.key("alive"), patient)
		taken.Store(err == nil)
	}()

	s.store(leasePath("web"), api.VariableItems{formatItem: "1", "holder": "dead", "purpose": "force"})
	var waitedFor Holder
	s.acquire(s.book(), "web", Claim{Waiting: func(h Holder) { waitedFor = h }})
	if want := (Holder{"dead", "force"}); waitedFor != want {
		t.Errorf("waited for %s, want %s", waitedFor, want)
	}
	lab.Consistently(t, renewEvery, "the renewed lease is held", func() bool { return !taken.Load() && alive.Check(t.Context()) == nil })
}

func TestAnOutageDoesNotExpireALease(t *testing.T) {
	t.Parallel()
	s := newSite(t, lab.Latest)
	s.store(leasePath("web"), api.VariableItems{formatItem: "1", "holder": "cut off"})
	s.proxy.Inject(lab.Fault{Match: lab.Route("^GET"), Times: 1, Delay: Expiry})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	looks := 0
	_, err := s.book().Acquire(ctx, s.key("web"), Claim{Waiting: func(Holder) {
		if looks++; looks == 3 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the claim ended with %v before the holder had a chance to renew", err)
	}
}

func TestADisplacedHolderLearnsOfItAndReleasesNothing(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		s, person := newSite(t, version), Holder{"ann", "abort"}
		first := s.acquire(s.book(), "web", patient)
		s.acquire(s.book(), "web", Claim{Holder: person, Seize: true})
		var err error
		lab.Eventually(t, "the check fails", func() bool { err = first.Check(t.Context()); return err != nil })
		if !errors.Is(err, ErrDisplaced) || !strings.Contains(err.Error(), person.String()) {
			t.Errorf("got %v", err)
		}
		first.Release(t.Context())
		if holder := s.holder(); holder != person {
			t.Errorf("the holder is %s, want %s", holder, person)
		}
	})
}

func TestALeaseOfANewerFormatIsNotSeized(t *testing.T) {
	t.Parallel()
	s := newSite(t, lab.Latest)
	s.store(leasePath("web"), api.VariableItems{formatItem: "2"})
	if _, err := s.book().Acquire(t.Context(), s.key("web"), Claim{Seize: true}); !errors.Is(err, ErrUnreadable) {
		t.Errorf("got %v", err)
	}
}

func TestAnInterruptedCheckDoesNotWaitForARenewal(t *testing.T) {
	t.Parallel()
	s := newSite(t, lab.Latest)
	l := s.acquire(s.book(), "web", patient)
	ctx, interrupt := context.WithCancel(t.Context())
	checked := make(chan struct{})
	s.proxy.Inject(lab.Fault{Times: 1, Before: func(lab.Request) { interrupt(); <-checked }})
	<-ctx.Done()
	err := l.Check(ctx)
	close(checked)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
