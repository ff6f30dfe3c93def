package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// A world is a cluster, a project and the runs of jobctl between them.
// Other goroutines than the main one use only the recorder and what never changes.
type world struct {
	options
	recorder
	ctx     context.Context
	began   time.Time
	cluster *lab.Cluster
	// prometheus is nil with -basic.
	prometheus *lab.Prometheus
	flags      flagsDir
	random     *rand.Rand
	project    *project

	jobs []job
	// hot are the jobs that most of this round's events are about, so that those meet.
	hot       []job
	pipelines []*child
	daemons   []*daemon
	receiver  *httptest.Server
	// prometheusIsDown lasts until a timer starts it again.
	prometheusIsDown bool
	timers           []timer

	stopObserving func()
	// told holds the breaches that have been found, and broken counts them by promise.
	told   map[breach]bool
	broken map[int]int
}

// A job is a shape in one target.
type job struct {
	shape
	target string
}

func (j job) name() string { return j.target + "/" + j.ID }

// A timer is something left for the main goroutine to do.
type timer struct {
	due time.Time
	do  func() error
}

func newWorld(ctx context.Context, cluster *lab.Cluster, o options) (w *world, err error) {
	if o.jobctl, err = o.program(ctx, cluster.Dir); err != nil {
		return nil, err
	}
	w = &world{
		options: o, ctx: ctx, began: time.Now(), cluster: cluster, told: map[breach]bool{}, broken: map[int]int{},
		flags: flagsDir(filepath.Join(cluster.Dir, "flags")), random: rand.New(rand.NewPCG(o.seed, 0)),
	}
	w.h = newHistory()
	if err := errors.Join(os.Mkdir(string(w.flags), 0o755), os.MkdirAll(filepath.Join(o.evidence, "runs"), 0o755)); err != nil {
		return nil, err
	}
	if err := w.createProject(); err != nil {
		return nil, err
	}
	if !o.basic {
		if w.prometheus, err = cluster.StartPrometheus(ctx); err != nil {
			return nil, err
		}
	}
	w.receiver = httptest.NewServer(http.HandlerFunc(w.receiveNotification))
	var observers sync.WaitGroup
	observing, cancel := context.WithCancel(ctx)
	observers.Go(func() { w.observeProcesses(observing) })
	observers.Go(func() { w.observeNomad(observing) })
	w.stopObserving = func() {
		cancel()
		observers.Wait()
	}
	return w, nil
}

func (w *world) createProject() error {
	w.project = &project{dir: filepath.Join(w.cluster.Dir, "repo"), basic: w.basic, tags: map[string]string{}, shapes: drawShapes(w.random, w.flags, w.basic)}
	for _, s := range w.project.shapes {
		w.h.shapes[s.ID] = s
		for _, target := range targets {
			w.jobs = append(w.jobs, job{s, target})
			w.newRelease(job{s, target}, sound)
		}
	}
	prepare := w.createSecret
	if w.basic {
		prepare = w.createNamespaces
	}
	if err := prepare(); err != nil {
		return err
	}
	if _, err := lab.Git(w.cluster.Dir, "init", "--initial-branch=main", "--template=", w.project.dir); err != nil {
		return err
	}
	return w.project.push("Add the jobs")
}

func (w *world) createSecret() (err error) {
	if w.project.sops, err = lab.MakeSopsKey(w.ctx); err != nil {
		return err
	}
	return w.project.rotateSecret(w.ctx)
}

// createNamespaces does by hand what the first release cannot.
func (w *world) createNamespaces() error {
	for _, target := range targets {
		if _, err := w.cluster.API.Namespaces().Register(&api.Namespace{Name: target}, nil); err != nil {
			return err
		}
	}
	return nil
}

// newRelease gives a job a tag that none has had, for the next push.
func (w *world) newRelease(j job, f flaw) (tag string) {
	w.with(func(h *history) {
		tag = fmt.Sprint("v", len(h.releases)+1)
		h.releases[tag] = release{job: j.name(), tag: tag, flaw: f, pushed: time.Now()}
	})
	w.project.tags[j.name()] = tag
	return tag
}

// record notes a fault that has taken effect, now unless it says when.
func (w *world) record(f fault) {
	if f.from.IsZero() {
		f.span = at(time.Now())
	}
	w.with(func(h *history) { h.faults = append(h.faults, f) })
}

func (w *world) find(b breach) { w.with(func(h *history) { h.findings = append(h.findings, b) }) }

// after has the main goroutine do something later, or at the end of the storm if that comes first.
func (w *world) after(d time.Duration, do func() error) {
	w.timers = append(w.timers, timer{time.Now().Add(d), do})
}

func (w *world) fireTimers(until time.Time) error {
	for {
		i := slices.IndexFunc(w.timers, func(t timer) bool { return t.due.Before(until) })
		if i < 0 {
			return nil
		}
		do := w.timers[i].do
		w.timers = slices.Delete(w.timers, i, i+1)
		if err := do(); err != nil {
			return err
		}
	}
}

func (w *world) sleep(d time.Duration) error {
	select {
	case <-w.ctx.Done():
		return context.Cause(w.ctx)
	case <-time.After(d):
		return nil
	}
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) stop() {
	for _, c := range w.children() {
		c.kill()
		<-c.exited
	}
	w.stopObserving()
	w.receiver.Close()
	if w.prometheus != nil {
		w.prometheus.Close()
	}
}
