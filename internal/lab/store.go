package lab

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/hashicorp/nomad/api"
)

// ConsulURL returns the address of a stand-in that accepts the configuration entry which
// a server writes when it is given a gateway. It lasts as long as the process.
var ConsulURL = sync.OnceValue(func() string {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, "true")
	})).URL
})

// Storage is [Shared] for a server that stores and plans any job, and schedules none.
func Storage(t testing.TB, version string) *Cluster {
	t.Helper()
	return SharedWith(t, Options{Version: version, ServerHCL: fmt.Sprintf(`
		server { num_schedulers = 0 }
		consul { address = %q }`, ConsulURL())})
}

// Parse returns a jobspec as Nomad's own parser reads it.
func Parse(t testing.TB, source string) *api.Job {
	t.Helper()
	job, err := Storage(t, Latest).API.Jobs().ParseHCL(source, false)
	Must(t, err)
	return job
}
