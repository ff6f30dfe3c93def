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
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestInstancesAndRestartsDoNotRepeatANotice(t *testing.T) {
	c := lab.New(t, lab.Options{})
	posted := make(chan Kind, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m message
		_ = json.NewDecoder(r.Body).Decode(&m)
		posted <- m.Kind
	}))
	defer receiver.Close()
	// Each step is told by three new instances at once.
	for _, step := range []Notice{web(Failed, "a"), web(Failed, "a"), web(Failed, "b"), web(Recovered, ""), web(Recovered, ""), web(Failed, "b")} {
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
	var got []Kind
	for kind := range posted {
		got = append(got, kind)
	}
	if want := []Kind{Failed, Failed, Recovered, Failed}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
