package lab

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/nomad/api"
)

// SharedClients is the number of clients in a [Shared] cluster.
const SharedClients = 2

var (
	sharedClusters sync.Map // options as text → func() (*Cluster, error)

	atExitMu sync.Mutex
	atExit   []func() error

	names atomic.Int64
)

// Main is the body of TestMain in a package that uses [Shared] or [Jobctl].
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run is [Main] without the exit: it runs the tests, cleans up and returns the exit code.
func Run(m *testing.M) int {
	// A test keeps about a quarter of a core busy, and more at once only slow each other
	// down. The flags are yet to be parsed, and -parallel still overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(min(4*runtime.GOMAXPROCS(0), 32)))
	code := m.Run()
	for _, cleanup := range atExit {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	return code
}

func onExit(cleanup func() error) {
	atExitMu.Lock()
	defer atExitMu.Unlock()
	atExit = append(atExit, cleanup)
}

// EachVersion runs test in parallel, once for each of [Versions].
func EachVersion(t *testing.T, test func(t *testing.T, version string)) {
	t.Helper()
	for _, version := range Versions() {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, version)
		})
	}
}

// forTests lifts the limit on connections. Parallel tests and their proxies all connect
// from one address, and would use up each other's allowance.
func forTests(o Options) Options {
	o.ServerHCL = "limits {\n  http_max_conns_per_client = 0\n}\n" + o.ServerHCL
	return o
}

// SkipIfShort skips a test that needs Nomad, Consul or Gitea under -short. Asking for a cluster does so too.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short runs no Nomad, Consul or Gitea")
	}
}

// New starts a cluster for one test, which fails if an agent dies on its own.
func New(t testing.TB, o Options) *Cluster {
	t.Helper()
	SkipIfShort(t)
	c, err := Start(t.Context(), forTests(o))
	Must(t, err)
	t.Cleanup(func() {
		c.logIfFailed(t)
		if err := errors.Join(c.Survived(), c.Close()); err != nil {
			t.Error(err)
		}
	})
	return c
}

// Shared returns a new namespace in this process's cluster of that version,
// which starts on first use. The test must leave agents and nodes alone and
// must not collect garbage: use [New] for that.
func Shared(t testing.TB, version string) *Cluster {
	t.Helper()
	return SharedWith(t, Options{Version: version, Clients: SharedClients})
}

// SharedWith is [Shared] for any options. Tests that give equal ones get the same cluster.
func SharedWith(t testing.TB, o Options) *Cluster {
	t.Helper()
	SkipIfShort(t)
	o.Version = cmp.Or(o.Version, Latest)
	start, _ := sharedClusters.LoadOrStore(fmt.Sprintf("%#v", o), sync.OnceValues(func() (*Cluster, error) {
		c, err := Start(context.Background(), forTests(o))
		if err == nil {
			onExit(c.Close)
		}
		return c, err
	}))
	c, err := start.(func() (*Cluster, error))()
	Must(t, err)
	return c.NewNamespace(t)
}

// NewNamespace returns the same cluster as seen from a new namespace, whose
// jobs are stopped when the test ends.
func (c *Cluster) NewNamespace(t testing.TB) *Cluster {
	t.Helper()
	view := *c
	view.Namespace = uniqueName()
	_, err := c.API.Namespaces().Register(&api.Namespace{Name: view.Namespace}, nil)
	Must(t, err)
	view.API, err = api.NewClient(view.Config())
	Must(t, err)
	t.Cleanup(func() {
		defer view.API.Close()
		view.logIfFailed(t)
		if err := c.Survived(); err != nil {
			t.Error(err)
		}
		// An error here costs only idle tasks, which end with the cluster. A purge
		// would crash a 1.11 leader that is still evaluating the job.
		jobs, _, _ := view.API.Jobs().List(nil)
		for _, job := range jobs {
			_, _, _ = view.API.Jobs().Deregister(job.ID, false, nil)
		}
	})
	return &view
}

// uniqueName is valid for a namespace or a policy. It leaves the test's name
// out, lest a search of the output for a word should find it there.
func uniqueName() string { return fmt.Sprintf("lab-%d", names.Add(1)) }
