package nomad

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/lab"
)

func errorOf[T any](_ T, err error) error { return err }

func TestOnlyNomadSaysThatAThingIsGone(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		cluster, ctx := server(t, version), t.Context()
		proxy, k := cluster.Proxy(t), job.Key{Namespace: cluster.Namespace, ID: "gone"}
		c := connect(t, proxy.Config())
		readAll := func() map[string]error {
			return map[string]error{
				"job":         errorOf(c.Job(ctx, k)),
				"versions":    errorOf(c.Versions(ctx, k)),
				"submission":  errorOf(c.Submission(ctx, k, 0)),
				"deployments": errorOf(c.Deployments(ctx, k)),
				"evaluations": errorOf(c.Evaluations(ctx, k)),
				"node":        errorOf(c.Node(ctx, "", "00000000-1111-2222-3333-444444444444")),
				"Variable":    errorOf(c.Variable(ctx, k.Scope(), "gone")),
			}
		}
		for read, err := range readAll() {
			if err != nil {
				t.Errorf("%s: %v", read, err)
			}
		}
		proxy.Inject(lab.Fault{Status: http.StatusNotFound})
		for read, err := range readAll() {
			if err == nil || errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "proxy") {
				t.Errorf("%s: a proxy's 404 gave %v", read, err)
			}
		}
	})
}

func TestWaitingForAnotherCallersRequestCanBeCancelled(t *testing.T) {
	t.Parallel()
	proxy := server(t, lab.Latest).Proxy(t)
	c := connect(t, proxy.Config())
	lab.Must(t, errorOf(c.Index(t.Context(), "", JobTable))) // once it has answered, Nomad is waited for
	proxy.Inject(lab.Fault{Cut: true})

	retrying, stop := context.WithCancel(t.Context())
	var first sync.WaitGroup
	first.Go(func() {
		if _, err := c.Servers(retrying, ""); !errors.Is(err, context.Canceled) {
			t.Errorf("the second caller waited until the first had failed: %v", err)
		}
	})
	lab.Eventually(t, "the first caller asks", func() bool { return len(proxy.Matching(lab.Route("members"))) > 0 })
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Servers(cancelled, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("the second caller got %v", err)
	}
	stop()
	first.Wait()
}

func TestIndexIsThatOfTheWholeList(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		cluster, ctx := lab.Shared(t, version), t.Context()
		c, all := connect(t, cluster.Config()), job.Scope{Namespace: AllNamespaces}
		for _, id := range []string{"a", "b"} {
			cluster.Deploy(t, lab.Job{ID: id})
			_, _, err := c.SwapVariable(ctx, job.Scope{Namespace: cluster.Namespace}, id, map[string]string{"id": id}, 0)
			lab.Must(t, err)
		}
		indexOf := func(_ any, index uint64, err error) uint64 { lab.Must(t, err); return index }
		for table, listed := range map[Table]uint64{
			VariableTable:   indexOf(c.ListVariables(ctx, all, "b", 0)),
			JobTable:        indexOf(c.ListJobs(ctx, Selection{Scope: all}, 0)),
			DeploymentTable: indexOf(c.ListDeployments(ctx, Selection{Scope: all}, 0)),
			AllocationTable: indexOf(c.ListAllocations(ctx, Selection{Scope: all}, 0)),
			EvaluationTable: indexOf(c.ListEvaluations(ctx, Selection{Scope: all}, 0)),
			NodeTable:       indexOf(c.ListNodes(ctx, "", 0)),
		} {
			if index, err := c.Index(ctx, "", table); err != nil || index < listed {
				t.Errorf("%s: the list has index %d, and a later check %d (%v)", table, listed, index, err)
			}
		}
	})
}
