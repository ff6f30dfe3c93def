package nomad

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func connect(t *testing.T, config *api.Config) *Client {
	t.Helper()
	client, err := Connect(*config, nil)
	lab.Must(t, err)
	return New(client)
}

func server(t *testing.T, version string) *lab.Cluster {
	t.Helper()
	return lab.SharedWith(t, lab.Options{Version: version})
}

// The kinds rest on Nomad's wording, so each version has to show them.
func TestKindsOfRealAnswers(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		cluster, ctx := server(t, version), t.Context()
		c, k := connect(t, cluster.Config()), job.Key{Namespace: cluster.Namespace, ID: "web"}
		want := func(what string, err, kind error) {
			t.Helper()
			if err == nil || !errors.Is(kindOf(err), kind) {
				t.Errorf("%s: %v is of kind %v, want %v", what, err, kindOf(err), kind)
			}
		}
		register := func(job lab.Job, index uint64) error {
			_, err := c.Register(ctx, k, job.API(), index, nil)
			return err
		}
		web := lab.Job{ID: "web", Update: lab.Update{Canary: 1}}
		want("updating no job", register(web, 5), ErrConflict)
		want("an invalid job", register(lab.Job{ID: "web", Groups: []lab.Group{{Name: "keyring"}}, MemoryMB: 1}, 0), nil)

		// Without a client, the deployment stays active.
		stored := cluster.Register(t, web)
		d := cluster.WaitDeployment(t, "web", api.DeploymentStatusRunning)
		want("creating it again", register(web, 0), ErrConflict)
		want("an old index", register(web.At("v2"), *stored.JobModifyIndex-1), ErrConflict)
		want("scaling in a deployment", c.Rescale(ctx, k, "main", 1, *stored.JobModifyIndex), ErrConflict)
		lab.Must(t, c.Fail(ctx, k, d.ID))
		want("failing twice", c.Fail(ctx, k, d.ID), ErrConflict)
		want("pausing too late", c.Pause(ctx, k, d.ID, true), ErrConflict)
		want("promoting too late", c.Promote(ctx, k, d.ID), ErrConflict)
		cluster.Register(t, web.At("v2"))
		want("reverting another version", c.Revert(ctx, k, 2, 0), ErrConflict)
		want("reverting to the live one", c.Revert(ctx, k, 1, 1), ErrConflict)
		_, _, err := c.ListJobs(ctx, Selection{Scope: job.Scope{Region: "nowhere"}}, 0)
		want("an unknown region", err, nil)

		servers, err := c.Servers(ctx, "")
		if err != nil || fmt.Sprint(servers.Oldest) != version {
			t.Errorf("the oldest server is %v, want %s (%v)", servers.Oldest, version, err)
		}
	})
}

func TestReadsAreRepeatedAndJobWritesAreNot(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]lab.Fault{
		"cut":        {Cut: true},
		"lost reply": {LoseReply: true},
		"429":        {Status: http.StatusTooManyRequests},
		"500":        {Status: http.StatusInternalServerError},
		"503":        {Status: http.StatusServiceUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := server(t, lab.Latest)
			proxy, k := cluster.Proxy(t), job.Key{Namespace: cluster.Namespace, ID: "web"}
			c := connect(t, proxy.Config())
			cluster.Register(t, lab.Job{ID: "web", Count: lab.Zero})
			fault.Skip, fault.Times = 1, 4
			proxy.Inject(fault)
			for range 2 {
				if job, err := c.Job(t.Context(), k); job == nil {
					t.Fatalf("no job was read: %v", err)
				}
			}

			proxy.Reset()
			fault.Skip = 0
			proxy.Inject(fault)
			if err := c.Evaluate(t.Context(), k, false); !errors.Is(err, ErrUnavailable) && !Doubtful(err) {
				t.Errorf("the write gave %v, want a reason to look again", err)
			}
			if sent := proxy.Requests(); len(sent) != 1 {
				t.Errorf("one write sent %v", sent)
			}
		})
	}
}

func TestARefusalRightAfterAnOutageIsAskedAgain(t *testing.T) {
	t.Parallel()
	cluster := server(t, lab.Latest)
	proxy, k := cluster.Proxy(t), job.Key{Namespace: cluster.Namespace, ID: "web"}
	c := connect(t, proxy.Config())
	read := func() error {
		_, err := c.Job(t.Context(), k)
		return err
	}
	lab.Must(t, read())
	outage := lab.Fault{Status: http.StatusBadGateway, Times: 1}
	proxy.Inject(outage)
	proxy.Inject(lab.Fault{Status: http.StatusForbidden, Times: 2})
	lab.Must(t, read())

	proxy.Inject(outage)
	proxy.Inject(lab.Fault{Status: http.StatusForbidden})
	if err := read(); !errors.Is(err, ErrForbidden) {
		t.Errorf("a refusal that lasts gave %v", err)
	}
	proxy.Reset()
	proxy.Inject(lab.Fault{Status: http.StatusForbidden})
	if err := read(); !errors.Is(err, ErrForbidden) || len(proxy.Requests()) != 1 {
		t.Errorf("the next refusal gave %v after %v", err, proxy.Requests())
	}
}

func TestSwapVariable(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		cluster := server(t, version)
		proxy, scope := cluster.Proxy(t), job.Scope{Namespace: cluster.Namespace}
		c := connect(t, proxy.Config())
		swap := func(value string, index uint64, wantWon bool) *api.Variable {
			t.Helper()
			stored, won, err := c.SwapVariable(t.Context(), scope, "some/path", api.VariableItems{"a": value}, index)
			if err != nil || won != wantWon {
				t.Fatalf("writing %q at index %d: won is %t (%v)", value, index, won, err)
			}
			return stored
		}
		if stored := swap("over nothing", 7, false); stored != nil {
			t.Errorf("found %v where nothing is stored", stored)
		}
		first := swap("first", 0, true)
		if stored := swap("second", 0, false); stored.Items["a"] != "first" {
			t.Errorf("the loser found %v", stored.Items)
		}
		proxy.Inject(lab.Fault{LoseReply: true, Times: 1})
		swap("unanswered", first.ModifyIndex, true)
		if left, err := c.DeleteVariable(t.Context(), scope, "some/path", first.ModifyIndex); left == nil {
			t.Errorf("a Variable that had changed was deleted (%v)", err)
		}
	})
}

func TestAClosedPortNamesTheAddress(t *testing.T) {
	t.Parallel()
	c := connect(t, &api.Config{Address: fmt.Sprintf("http://me:hunter2@127.0.0.1:%d", lab.FreePort(t))})
	_, err := c.Job(t.Context(), job.Key{ID: "web"})
	if !errors.Is(err, ErrUnavailable) || !mentions(err.Error(), []string{c.Address()}) || mentions(err.Error(), []string{"hunter2"}) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyNewerServersCheckTheIndexOfAScale(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		cluster, web := server(t, version), lab.Job{ID: "web", Count: lab.Zero}
		old := cluster.Register(t, web)
		cluster.Register(t, web.At("v2"))
		err := connect(t, cluster.Config()).Rescale(t.Context(), job.Key{Namespace: cluster.Namespace, ID: "web"}, "main", 0, *old.JobModifyIndex)
		if checked := version != lab.Oldest; errors.Is(err, ErrConflict) != checked || (err != nil) != checked {
			t.Errorf("scaling at an old index gave %v", err)
		}
	})
}
