package diff_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/spec"
)

// A watching is a Watcher, and the last that it said.
type watching struct {
	*diff.Watcher
	t    *testing.T
	last diff.Snapshot
}

func (w *watching) until(what string, holds func(diff.Snapshot) bool) diff.Snapshot {
	w.t.Helper()
	for timeout := time.After(lab.Patience); w.last.Status == nil || !holds(w.last); {
		select {
		case w.last = <-w.Snapshots():
		case <-timeout:
			w.t.Fatalf("no snapshot in which %s; the last is\n%s", what, cmp.Diff(diff.Snapshot{}, w.last, cmpopts.IgnoreTypes(diff.Source{}, &spec.Spec{}), cmpopts.EquateErrors()))
		}
	}
	return w.last
}

func (w *watching) job(k diff.Key, health diff.Health, sync diff.Sync) (found *diff.Job) {
	w.t.Helper()
	w.until(fmt.Sprint(k, " is ", health, " and ", sync), func(s diff.Snapshot) bool {
		found = watched(s, k)
		return found != nil && found.Health == health && found.Sync == sync
	})
	return found
}

func watched(s diff.Snapshot, k diff.Key) *diff.Job {
	if at := slices.IndexFunc(s.Status.Jobs, func(j *diff.Job) bool { return j.Key == k }); at >= 0 {
		return s.Status.Jobs[at]
	}
	return nil
}

func watchedSource(t *testing.T, c *lab.Cluster, jobs ...lab.Job) diff.Source {
	files := fstest.MapFS{}
	for _, job := range jobs {
		files[job.ID+".nomad.hcl"] = &fstest.MapFile{Data: []byte(job.HCL())}
	}
	project, err := spec.Load(files, spec.Options{Namespace: c.Namespace})
	lab.Must(t, err)
	return diff.Source{Project: project, Name: "shop"}
}

func keyIn(c *lab.Cluster, id string) diff.Key { return diff.Key{Namespace: c.Namespace, ID: id} }

func TestWatchLooksOnlyAtWhatChanged(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{})
	proxy := c.Proxy(t)
	var jobs []lab.Job
	for i := range 12 {
		jobs = append(jobs, lab.Job{ID: fmt.Sprint("job", i), Count: lab.Zero})
		c.Register(t, jobs[i])
	}
	// An evaluation that ends changes its job's status, which is a change like any other.
	lab.Eventually(t, "every job is evaluated", func() bool {
		evals, _, err := c.API.Evaluations().List(nil)
		return err == nil && !slices.ContainsFunc(evals, func(e *api.Evaluation) bool { return e.Status != api.EvalStatusComplete })
	})
	source, planner := watchedSource(t, c, jobs[:6]...), diff.NewPlanner(proxy.API)
	key := func(id string) diff.Key { return diff.Key{Namespace: source.Project.Specs[0].Namespace, ID: id} }
	w := &watching{Watcher: planner.Watch(t.Context(), source, diff.WatchOptions{All: true}), t: t}
	other := w.job(key("job11"), diff.Healthy, diff.Untracked)
	if len(w.last.Changed) != len(jobs) {
		t.Errorf("the first snapshot has the changes %v, want every job", w.last.Changed)
	}

	proxy.Reset()
	c.Register(t, jobs[0].At("v2"))
	s := w.until("job0 has a new version", func(s diff.Snapshot) bool { return watched(s, key("job0")).Version == 1 })
	if !slices.Equal(s.Changed, []diff.Key{key("job0")}) || watched(s, key("job11")) != other {
		t.Errorf("changed: %v, want job0 alone", s.Changed)
	}
	if asked := proxy.Matching(lab.Route(`/v1/job/job[1-9]`)); len(asked) > 0 {
		t.Errorf("jobs that did not change were read: %v", asked)
	}
	status, err := planner.Status(t.Context(), source, diff.Options{})
	lab.Must(t, err)
	tracked := slices.DeleteFunc(slices.Clone(s.Status.Jobs), func(j *diff.Job) bool { return j.Spec == nil })
	if d := cmp.Diff(status.Jobs, tracked, cmpopts.IgnoreTypes(&spec.Spec{})); d != "" {
		t.Errorf("Status and Watch differ (-Status +Watch):\n%s", d)
	}

	proxy.Reset()
	w.SetSource(watchedSource(t, c, jobs[6], lab.Job{ID: "fresh"}))
	w.job(key("fresh"), diff.Absent, diff.New)
	if watched(w.last, key("job6")).Spec == nil || watched(w.last, key("job0")).Spec != nil || len(proxy.Matching(lab.Route(`/v1/job/job11`))) > 0 {
		t.Errorf("a new source gave %v after %v", w.last.Changed, proxy.Requests())
	}

	_, _, err = c.API.Jobs().Deregister("job11", true, nil)
	lab.Must(t, err)
	s = w.until("job11 is gone", func(s diff.Snapshot) bool { return watched(s, key("job11")) == nil })
	if !slices.Contains(s.Changed, key("job11")) {
		t.Errorf("changed: %v, want job11", s.Changed)
	}
}

func TestWatchOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	c := lab.SharedWith(t, lab.Options{})
	c.Register(t, lab.Job{ID: "idle", Count: lab.Zero})
	idle, proxy := keyIn(c, "idle"), c.Proxy(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stale := func(s diff.Snapshot) bool { return s.Stale != nil }

	fix := proxy.Inject(lab.Fault{Cut: true})
	w := &watching{Watcher: diff.NewPlanner(proxy.API).Watch(ctx, diff.Source{}, diff.WatchOptions{}), t: t}
	w.until("Nomad is away from the start", stale)
	fix()
	if w.until("it is back", func(s diff.Snapshot) bool { return !stale(s) }); watched(w.last, idle) == nil {
		t.Fatal("the first snapshot that is not stale lacks the job")
	}

	fix = proxy.Inject(lab.Fault{Cut: true})
	proxy.CutConnections()
	if s := w.until("Nomad is away", stale); watched(s, idle) == nil || s.Since.IsZero() {
		t.Errorf("a stale snapshot lacks the job or the time: %+v", s)
	}
	c.Register(t, lab.Job{ID: "idle", Count: lab.Zero, Version: "v2"})
	fix()
	w.until("what happened meanwhile shows", func(s diff.Snapshot) bool { return !stale(s) && watched(s, idle).Version == 1 })

	stop()
	for range w.Snapshots() { // it ends when the channel is closed
	}
}

func TestWatchDoesWithoutForbiddenLists(t *testing.T) {
	t.Parallel()
	c := lab.SharedWith(t, lab.Options{ACL: true})
	proxy := c.Proxy(t)
	proxy.API.SetSecretID(c.NewToken(t, fmt.Sprintf(`namespace %q { capabilities = ["list-jobs", "read-job"] }`, c.Namespace)))
	w := &watching{Watcher: diff.NewPlanner(proxy.API).Watch(t.Context(), diff.Source{}, diff.WatchOptions{}), t: t}
	w.until("there is a status", func(diff.Snapshot) bool { return true })
	c.Register(t, lab.Job{ID: "idle", Count: lab.Zero})
	w.job(keyIn(c, "idle"), diff.Healthy, diff.Untracked)
	if w.last.Stale != nil || len(w.last.Status.Warnings) == 0 || len(proxy.Matching(lab.Route("GET /v1/nodes"))) > 2 {
		t.Errorf("stale: %v, warnings: %v, requests: %v", w.last.Stale, w.last.Status.Warnings, proxy.Requests())
	}
}

func TestWatchAndInspectSeeARolloutStall(t *testing.T) {
	t.Parallel()
	c := lab.Shared(t, lab.Latest)
	web, key := lab.Job{ID: "web", Count: 2, Update: lab.Update{Canary: 1, MaxParallel: 2}}, keyIn(c, "web")
	c.Deploy(t, web)
	source, planner := watchedSource(t, c, web.At("v2")), diff.NewPlanner(c.API)
	// Nobody applies, so nobody promotes; only time tells that from a slow promotion.
	source.Project.Specs[0].Settings.Canary = spec.CanaryAuto
	w := &watching{Watcher: planner.Watch(t.Context(), source, diff.WatchOptions{}), t: t}
	c.Register(t, web.At("v2"))
	w.job(key, diff.Stalled, diff.Synced)

	d, err := planner.Inspect(t.Context(), source, key, diff.Options{})
	lab.Must(t, err)
	var cells []string
	for _, a := range d.Groups[0].Allocations {
		cells = append(cells, fmt.Sprint(a.Version, " ", a.Role))
	}
	slices.Sort(cells)
	versions := []diff.RunningVersion{{Number: 0, Stable: true}, {Number: 1, Live: true}}
	if !slices.Equal(cells, []string{"0 old", "0 old", "1 canary"}) || !slices.Equal(d.Versions, versions) || !d.Groups[0].Deadline.IsZero() {
		t.Errorf("allocations %q, versions %v, deadline %v", cells, d.Versions, d.Groups[0].Deadline)
	}
	if last := d.Timeline[len(d.Timeline)-1]; last.Message != "healthy" {
		t.Errorf("the timeline ends with %+v", last)
	}
}

func TestTheTimelineHasTheFailureOfADeployment(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		c := lab.Shared(t, version)
		c.Register(t, lab.Job{ID: "web"}.Crashing())
		c.WaitDeployment(t, "web", api.DeploymentStatusFailed)
		d, err := diff.NewPlanner(c.API).Inspect(t.Context(), diff.Source{}, keyIn(c, "web"), diff.Options{})
		lab.Must(t, err)
		at := slices.IndexFunc(d.Timeline, func(m diff.Moment) bool {
			return m.Trouble && m.Message == "version 0: its deployment failed on unhealthy allocations"
		})
		if at < 1 {
			t.Errorf("the failure does not follow the submission in %+v", d.Timeline)
		}
	})
}

func TestWatchListsARegionOnceAndDoesWithoutALostOne(t *testing.T) {
	t.Parallel()
	c := lab.SharedWith(t, lab.Options{})
	c.Register(t, lab.Job{ID: "other", Count: lab.Zero})
	source := watchedSource(t, c, lab.Job{ID: "a"}, lab.Job{ID: "b"}, lab.Job{ID: "c"})
	source.Project.Specs[1].Region, source.Project.Specs[2].Region = "global", "nowhere"
	w := &watching{Watcher: diff.NewPlanner(c.API).Watch(t.Context(), source, diff.WatchOptions{All: true}), t: t}
	w.job(keyIn(c, "other"), diff.Healthy, diff.Untracked)

	var ids []string
	for _, j := range w.last.Status.Jobs {
		if j.Namespace == c.Namespace {
			ids = append(ids, j.ID)
		}
	}
	errs := w.last.Status.Errors
	if !slices.Equal(ids, []string{"a", "b", "other"}) || len(errs) != 1 || errs[0].Job != "c" || w.last.Stale != nil {
		t.Errorf("jobs %q, errors %v, stale %v", ids, errs, w.last.Stale)
	}
}
