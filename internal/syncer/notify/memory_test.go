package notify

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/policy"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestInstancesAndRestartsDoNotRepeatANotice(t *testing.T) {
	c := lab.New(t, lab.Options{})
	posted := make(chan policy.Alert, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m message
		_ = json.NewDecoder(r.Body).Decode(&m)
		posted <- m.Kind
	}))
	defer receiver.Close()
	// Each step is told by three new instances at once.
	for _, step := range []Notice{web(policy.AlertFailed, "a"), web(policy.AlertFailed, "a"), web(policy.AlertFailed, "b"), web(policy.AlertRecovered, ""), web(policy.AlertRecovered, ""), web(policy.AlertFailed, "b")} {
		var instances sync.WaitGroup
		for range 3 {
			n, err := New(receiver.URL, slog.Default())
			lab.Must(t, err)
			n.Share(t.Context(), nomad.New(c.API), "shop")
			instances.Go(func() { n.Tell(step); n.Close(); n.Run(t.Context()) })
		}
		instances.Wait()
	}
	close(posted)
	var got []policy.Alert
	for kind := range posted {
		got = append(got, kind)
	}
	if want := []policy.Alert{policy.AlertFailed, policy.AlertFailed, policy.AlertRecovered, policy.AlertFailed}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
