package cluster

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
)

// A silence counts requests, and answers none.
type silence struct{ requests atomic.Int64 }

func (s *silence) RoundTrip(r *http.Request) (*http.Response, error) {
	s.requests.Add(1)
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestASilentNodeTakesFewConnectionsHoweverManyJobsAskIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := &silence{}
		client, err := api.NewClient(&api.Config{Address: "http://nomad.invalid", HttpClient: &http.Client{Transport: wire}})
		if err != nil {
			t.Fatal(err)
		}
		c := New(client)
		group := &api.TaskGroup{Services: []*api.Service{{Name: "web", Provider: "nomad", Checks: []api.ServiceCheck{{}}}}}
		read := func() {
			s := &state.State{}
			for i := range checkReaders {
				stub := &api.AllocationListStub{ID: fmt.Sprint(i), NodeID: "n1", NodeName: "client1"}
				s.Allocs = append(s.Allocs, health.Alloc{AllocationListStub: stub, Group: group})
			}
			c.ReadChecks(t.Context(), s, func(health.Alloc) bool { return true })
			if got := s.UnseenChecks(); got != "node client1 did not answer" {
				t.Errorf("the checks are unseen because %q", got)
			}
		}

		var jobs sync.WaitGroup
		for range 3 {
			jobs.Go(read)
		}
		jobs.Wait()
		if got := wire.requests.Swap(0); got != checkReaders {
			t.Errorf("three jobs made %d requests, want %d", got, checkReaders)
		}
		if read(); wire.requests.Load() == 0 {
			t.Error("a later look did not ask the node again")
		}
	})
}
