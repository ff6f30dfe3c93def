package nomad

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/lab"
)

func TestAPatternMatchesEachIDAndFitsARequest(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 1)), []rune("ab-/.`\"\\|$(\nü日")
	for _, n := range []int{1, 2, 50, 200, 1000, 10000} {
		ids := make([]string, n)
		for i := range ids {
			for range 1 + random.IntN(128) {
				ids[i] += string(letters[random.IntN(len(letters))])
			}
		}
		quoted := anyOf(ids)
		text := quoted[1 : len(quoted)-1]
		if len(url.QueryEscape(quoted)) > longestPattern || strings.ContainsAny(text, "`\"\n") {
			t.Fatalf("the pattern is %s", quoted)
		}
		pattern := regexp.MustCompile(text)
		if at := slices.IndexFunc(ids, func(id string) bool { return !pattern.MatchString(id) }); at >= 0 {
			t.Fatalf("%s does not match %q", quoted, ids[at])
		}
	}
}

func TestListsHaveWhatIsSelected(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		cluster, ctx := lab.Shared(t, version), t.Context()
		c, scope := connect(t, cluster.Config()), job.Scope{Namespace: cluster.Namespace}
		const odd = "w`e\"b.*"
		for _, id := range []string{odd, "web", "web2"} {
			cluster.Register(t, lab.Job{ID: id, Count: lab.Zero})
		}
		cluster.Register(t, lab.Job{ID: "task", Type: "batch", Parameterized: true, RunWhile: lab.NewFlag(t).Set().Path})
		dispatched, _, err := cluster.API.Jobs().Dispatch("task", nil, nil, "named", nil)
		lab.Must(t, err)
		child := dispatched.DispatchedJobID
		lab.Eventually(t, "the child is placed", func() bool { return len(cluster.Allocs(t, child)) > 0 })

		evals, err := c.Evaluations(ctx, job.Key{Namespace: scope.Namespace, ID: "web"})
		if len(evals) == 0 || slices.ContainsFunc(evals, func(e *api.Evaluation) bool { return e.JobID != "web" }) {
			t.Errorf("web has the evaluations of %q (%v)", idsOf(evals, func(e *api.Evaluation) string { return e.JobID }), err)
		}
		for _, test := range []struct {
			of                  Selection
			jobs, evals, allocs []string
		}{
			{of: Selection{}, jobs: []string{"task", odd, "web", "web2"}},
			{of: Selection{Dispatched: true}, jobs: []string{"task", child, odd, "web", "web2"}, allocs: []string{child}},
			{of: Selection{IDs: []string{odd}}, jobs: []string{odd}, evals: []string{odd}},
			{of: Selection{IDs: []string{child}}, jobs: []string{child}, evals: []string{child}, allocs: []string{child}},
			{of: Selection{IDs: []string{odd, "web", child}}, jobs: []string{child, odd, "web"}, evals: []string{child, odd, "web"}, allocs: []string{child}},
		} {
			test.of.Scope = scope
			want := func(what string, got, want []string, err error) {
				if slices.Sort(got); err != nil || !slices.Equal(slices.Compact(got), want) {
					t.Errorf("%+v has the %s of %q, want %q (%v)", test.of, what, got, want, err)
				}
			}
			jobs, _, err := c.ListJobs(ctx, test.of, 0)
			want("jobs", idsOf(jobs, func(j *api.JobListStub) string { return j.ID }), test.jobs, err)
			allocs, _, err := c.ListAllocations(ctx, test.of, 0)
			want("allocations", idsOf(allocs, func(a *api.AllocationListStub) string { return a.JobID }), test.allocs, err)
			if test.of.IDs != nil {
				evals, _, err := c.ListEvaluations(ctx, test.of, 0)
				want("evaluations", idsOf(evals, func(e *api.Evaluation) string { return e.JobID }), test.evals, err)
			}
		}
	})
}

func idsOf[T any](list []T, id func(T) string) (ids []string) {
	for _, entry := range list {
		ids = append(ids, id(entry))
	}
	return ids
}

func TestBlockingQueriesLeaveTheOtherRequestsTheirConnections(t *testing.T) {
	t.Parallel()
	cluster := server(t, lab.Latest)
	proxy, scope := cluster.Proxy(t), job.Scope{Namespace: cluster.Namespace}
	c := connect(t, proxy.Config())
	lab.Must(t, errorOf(c.Index(t.Context(), "", JobTable)))
	released := make(chan struct{})
	proxy.Inject(lab.Fault{Before: func(lab.Request) { <-released }, Status: http.StatusNotFound})
	var requests sync.WaitGroup
	defer requests.Wait()
	defer close(released)
	for range 2 * maxConnections {
		requests.Go(func() { _, _, _ = c.ListVariables(t.Context(), scope, "", 1) })
		requests.Go(func() { _, _ = c.Variable(t.Context(), scope, "a") })
	}
	arrived := func() bool {
		return len(proxy.Matching(lab.Route("/v1/vars"))) == 2*maxConnections && len(proxy.Matching(lab.Route("/v1/var/"))) == maxConnections
	}
	lab.Eventually(t, "every blocking query and a pool's worth of the others have arrived", arrived)
	lab.Consistently(t, 300*time.Millisecond, "no more arrive", arrived)
}
