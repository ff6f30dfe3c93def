package main

import (
	"log"
	"slices"
)

// maxRuns bounds the load: the oldest run is killed to make room.
const maxRuns = 4

type event struct {
	name   string
	weight int
	do     func(*world, *job) error
}

var events = []event{
	{"push", 8, func(w *world, j *job) error { return w.push(j, false) }},
	{"push of a crashing spec", 3, func(w *world, j *job) error { return w.push(j, true) }},
	{"push of broken files, with --prune", 1, (*world).pushBroken},
	{"apply again", 2, func(w *world, _ *job) error { return w.launch("apply") }},
	{"apply --supersede", 1, func(w *world, _ *job) error { return w.launch("apply", "--supersede") }},
	{"promote", 3, func(w *world, _ *job) error { return w.launch("promote", "canary") }},
	{"abort", 3, (*world).abort},
	{"force", 2, func(w *world, j *job) error { j.forced++; return w.launch("force", j.ID) }},
	{"kill of jobctl", 2, (*world).killRun},
	{"crash of a task", 2, (*world).crashTask},
}

// happen picks an event and a job for it.
func (w *world) happen() error {
	var lots []event
	for _, e := range events {
		lots = append(lots, slices.Repeat([]event{e}, e.weight)...)
	}
	e, j := pick(w, lots), pick(w, w.jobs)
	w.counts["event: "+e.name]++
	log.Printf("%s (%s)", e.name, j.ID)
	return e.do(w, j)
}

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

// launch starts a run. One in three is killed after one of its first writes.
func (w *world) launch(args ...string) error {
	if len(w.runs) >= maxRuns {
		w.runs[0].kill()
	}
	lastWrite := never
	if n := 1 + w.random.IntN(18); n <= 6 {
		lastWrite = n
	}
	_, err := w.start(lastWrite, args...)
	return err
}

func (w *world) push(j *job, crash bool) error {
	w.change(j, crash)
	if err := w.commit((*job).HCL); err != nil {
		return err
	}
	return w.launch("apply", "--prune")
}

// pushBroken applies a commit in which one file does not parse and the others are empty.
func (w *world) pushBroken(unparsed *job) error {
	if err := w.commit(func(j *job) string { return map[*job]string{unparsed: "job {"}[j] }); err != nil {
		return err
	}
	if _, err := w.start(never, "apply", "--prune"); err != nil {
		return err
	}
	return w.commit((*job).HCL)
}

// abort prefers a job that has a rollout under way.
func (w *world) abort(j *job) error {
	if i := slices.IndexFunc(w.jobs, func(j *job) bool { return len(j.tasks.Running()) > 1 }); i >= 0 {
		j = w.jobs[i]
	}
	return w.launch("abort", j.ID)
}

func (w *world) killRun(*job) error {
	if len(w.runs) > 0 {
		w.runs[len(w.runs)-1].kill()
	}
	return nil
}

func (w *world) crashTask(j *job) error {
	if live := j.tasks.Live(); len(live) > 0 && j.Type == "" {
		_ = live[len(live)-1].Kill() // it may just have ended
		w.counts["tasks killed"]++
	}
	return nil
}
