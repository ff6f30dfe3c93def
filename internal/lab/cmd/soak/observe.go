package main

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// observerLag is how long the history may take to learn of something.
const observerLag = 5 * time.Second

func every(ctx context.Context, interval time.Duration, do func()) {
	for ; ctx.Err() == nil; time.Sleep(interval) {
		do()
	}
}

// observeProcesses asks the kernel which tasks run.
func (w *world) observeProcesses(ctx context.Context) {
	lists := map[string]func() []lab.Process{}
	for _, target := range targets {
		lists[target] = w.cluster.Processes(target)
	}
	every(ctx, 150*time.Millisecond, func() {
		var all []process
		for _, target := range targets {
			for _, p := range lists[target]() {
				all = append(all, process{p, target + "/" + p.Job})
			}
		}
		w.with(func(h *history) { h.processes = all })
	})
}

// An observer notes what Nomad says. A request that fails is made again a second later.
type observer struct {
	*world
	query *api.QueryOptions
	// tags holds the tag of each version that was seen, by its JobModifyIndex.
	tags   map[uint64]string
	failed map[string]bool
	// asked and listed are when the last lists of allocations and of jobs that arrived were asked for.
	asked, listed time.Time
}

func (w *world) observeNomad(ctx context.Context) {
	o := &observer{world: w, query: (&api.QueryOptions{Namespace: "*"}).WithContext(ctx), tags: map[uint64]string{}, failed: map[string]bool{}}
	every(ctx, time.Second, func() {
		o.readTasks()
		o.readNodes()
		o.readVersions()
		o.readFailures()
	})
}

func (o *observer) filtered(filter string) *api.QueryOptions {
	query := *o.query
	query.Filter = filter
	return &query
}

// readTasks errs on the long side: a report lasts from the look before it to the look after it.
func (o *observer) readTasks() {
	asked := time.Now()
	allocs, _, err := o.cluster.API.Allocations().List(o.filtered(`ClientStatus == "running" or ClientStatus == "pending"`))
	if err != nil {
		return
	}
	running := map[string]bool{}
	for _, a := range allocs {
		for task, state := range a.TaskStates {
			if state.State == "running" {
				running[a.ID+"/"+task] = true
			}
		}
	}
	o.with(func(h *history) {
		for task, spans := range h.reported {
			h.reported[task] = track(spans, running[task], o.asked)
			delete(running, task)
		}
		for task := range running {
			h.reported[task] = track(nil, true, o.asked)
		}
	})
	o.asked = asked
}

// track opens a span when something has begun to hold, and ends it now when it no longer does.
func track(spans []span, holds bool, since time.Time) []span {
	open := len(spans) > 0 && spans[len(spans)-1].to.Equal(never)
	switch {
	case holds && !open:
		return append(spans, span{since, never})
	case !holds && open:
		spans[len(spans)-1].to = time.Now()
	}
	return spans
}

func (o *observer) readNodes() {
	nodes, _, _ := o.cluster.API.Nodes().List(o.query)
	o.with(func(h *history) {
		for _, n := range nodes {
			h.nodesDown[n.Name] = track(h.nodesDown[n.Name], n.Status != api.NodeStatusReady, time.Now().Add(-observerLag))
		}
	})
}

// readVersions gets them before Nomad drops them, which it does from the seventh on.
func (o *observer) readVersions() {
	asked := time.Now()
	jobs, _, err := o.cluster.API.Jobs().List(o.filtered(`ParentID == ""`))
	if err != nil {
		return
	}
	for _, j := range jobs {
		if o.tags[j.JobModifyIndex] != "" {
			o.noteRestored(j.Namespace+"/"+j.ID, j.JobModifyIndex)
			continue
		}
		query := *o.query
		query.Namespace = j.Namespace
		versions, _, _, _ := o.cluster.API.Jobs().Versions(j.ID, false, &query)
		for _, v := range slices.Backward(versions) {
			if o.tags[*v.JobModifyIndex] == "" {
				o.noteVersion(v)
			}
		}
	}
	o.listed = asked
}

// noteRestored adds a known version again if it is live, and was not the last.
func (o *observer) noteRestored(job string, index uint64) {
	o.with(func(h *history) {
		versions := filter(h.versions, func(v version) bool { return v.job == job })
		i := slices.IndexFunc(versions, func(v version) bool { return v.index == index })
		if i >= 0 && versions[len(versions)-1].index != index {
			versions[i].submitted = time.Now()
			h.versions = append(h.versions, versions[i])
		}
	})
}

func (o *observer) noteVersion(job *api.Job) {
	v := version{
		job: *job.Namespace + "/" + *job.ID, tag: tagOf(job), number: *job.Version, index: *job.JobModifyIndex,
		stopped: *job.Stop, submitted: time.Unix(0, *job.SubmitTime),
	}
	for _, group := range job.TaskGroups {
		v.count += *group.Count
	}
	o.tags[v.index] = v.tag
	o.with(func(h *history) {
		// An auto_revert has the SubmitTime of the version that it copies.
		if earlier := filter(h.versions, func(old version) bool { return old.job == v.job }); len(earlier) > 0 {
			v.submitted = slices.MaxFunc([]time.Time{v.submitted, earlier[len(earlier)-1].submitted, o.listed}, time.Time.Compare)
		}
		isFirst := !slices.ContainsFunc(h.versions, func(old version) bool { return old.tag == v.tag })
		if f := h.releases[v.tag].flaw; f != sound && isFirst {
			h.faults = append(h.faults, fault{span: at(v.submitted), kind: badRelease, job: v.job, detail: v.tag + " " + string(f)})
		}
		h.versions = append(h.versions, v)
	})
}

func (o *observer) readFailures() {
	deployments, _, _ := o.cluster.API.Deployments().List(o.filtered(`Status == "failed"`))
	for _, d := range deployments {
		if tag := o.tags[d.JobSpecModifyIndex]; tag != "" && !o.failed[d.ID] {
			o.failed[d.ID] = true
			f := failure{job: d.Namespace + "/" + d.JobID, tag: tag, why: d.StatusDescription, seen: time.Now()}
			o.with(func(h *history) { h.failures = append(h.failures, f) })
		}
	}
}
