package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const (
	eventsPerRound = 30
	secret         = "soak-Zq81-never-shown"
)

// A job is one of the repository's, with what is known of its past.
type job struct {
	lab.Job
	tasks *lab.Watcher
	// crashing holds the version markers that cannot run, and forced counts each force.
	crashing map[string]bool
	forced   int
	// markers holds the marker of each version that Nomad has had.
	markers []string
	// mixed names three versions that ran at once in this round, and warned says that jobctl foretold it.
	mixed  string
	warned bool
}

// A world is a cluster, a repository and the runs of jobctl between them.
type world struct {
	cluster      *lab.Cluster
	binary, repo string
	random       *rand.Rand

	jobs   []*job
	pushes int
	head   string
	runs   []*run
	counts map[string]int
}

func newWorld(ctx context.Context, cluster *lab.Cluster, seed uint64) (w *world, err error) {
	w = &world{cluster: cluster, repo: filepath.Join(cluster.Dir, "repo"), random: rand.New(rand.NewPCG(seed, 0)), counts: map[string]int{broken: 0}}
	for _, j := range []lab.Job{
		{ID: "rolling", Count: 2, Linger: time.Second},
		{ID: "reverting", Count: 2, Update: lab.Update{AutoRevert: true}},
		{ID: "canary", Linger: time.Second, Update: lab.Update{Canary: 1}},
		{ID: "batch", Type: api.JobTypeBatch, RunFor: 2 * time.Second},
	} {
		j.Env, j.RescheduleSoon = map[string]string{"DB_PASSWORD": secret}, true
		w.jobs = append(w.jobs, &job{Job: j, tasks: cluster.WatchUntil(ctx, j.ID), crashing: map[string]bool{}})
	}
	if w.binary, err = lab.Build(ctx, cluster.Dir); err != nil {
		return nil, err
	}
	if _, err := lab.Git(cluster.Dir, "init", "--initial-branch=main", "--template=", w.repo); err != nil {
		return nil, err
	}
	return w, os.WriteFile(filepath.Join(w.repo, "jobctl.hcl"), []byte("project = \"soak\"\n"), 0o644)
}

// change gives a job a spec that it has never had.
func (w *world) change(j *job, crash bool) {
	w.pushes++
	j.Version, j.Crash = fmt.Sprint("v", w.pushes), crash
	j.crashing[j.Version] = crash
}

// commit writes every job as text says, and commits.
func (w *world) commit(text func(*job) string) (err error) {
	for _, j := range w.jobs {
		if err := os.WriteFile(filepath.Join(w.repo, j.ID+".nomad.hcl"), []byte(text(j)), 0o644); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--allow-empty", "--message", "Change jobs"}, {"rev-parse", "HEAD"}} {
		if w.head, err = lab.Git(w.repo, args...); err != nil {
			return err
		}
	}
	return nil
}

// round is a stretch of random events, and then a return to order.
func (w *world) round(ctx context.Context) error {
	for range eventsPerRound {
		if err := w.happen(); err != nil {
			return err
		}
		next := time.Now().Add(time.Duration(w.random.IntN(4000)) * time.Millisecond)
		if err := w.watchUntil(ctx, func() bool { return time.Now().After(next) }); err != nil {
			return err
		}
	}
	w.counts["rounds"]++
	return w.settle(ctx)
}

// watchUntil keeps checking the promises while it waits.
func (w *world) watchUntil(ctx context.Context, done func() bool) error {
	for ; !done(); time.Sleep(100 * time.Millisecond) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		w.reap()
		w.checkMix()
	}
	return w.checkVersions()
}

// settle kills every run. Whatever they leave, one apply of sound specs has to end
// well, and a second has to restart nothing.
func (w *world) settle(ctx context.Context) error {
	w.killAll()
	for _, j := range w.jobs {
		w.change(j, false)
	}
	if err := w.commit((*job).HCL); err != nil {
		return err
	}
	apply := func() error {
		r, err := w.start(never, "apply", "--promote", "--supersede", "--timeout", "4m")
		if err == nil {
			err = w.watchUntil(ctx, func() bool { return len(w.runs) == 0 })
		}
		if err == nil && r.exitCode() != 0 {
			w.breaks(4, "after the kills, apply exited %d", r.exitCode())
		}
		return err
	}
	if err := apply(); err != nil {
		return err
	}
	w.checkRunning()
	started := w.started()
	if err := apply(); err != nil {
		return err
	}
	if w.started() != started {
		w.breaks(2, "an apply with nothing to do started %d tasks", w.started()-started)
	}
	w.counts["tasks started"] = w.started()
	log.Printf("round %d is over", w.counts["rounds"])
	w.checkRound()
	return w.checkLedger()
}

func (w *world) started() (n int) {
	for _, j := range w.jobs {
		n += len(j.tasks.All())
	}
	return n
}
