package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// briefly returns options that keep a server without a leader from holding the storm up.
func (w *world) briefly(namespace string) *api.WriteOptions {
	ctx, cancel := context.WithCancel(w.ctx)
	time.AfterFunc(2*time.Second, cancel)
	return (&api.WriteOptions{Namespace: namespace}).WithContext(ctx)
}

func (w *world) liveProcesses(j job) (live []process) {
	w.with(func(h *history) {
		live = filter(h.processesOf(j.name()), func(p process) bool { return p.Ended.IsZero() })
	})
	return live
}

func (w *world) killTask(j job) error {
	if live := w.liveProcesses(j); len(live) > 0 {
		if p := pick(w.random, live); p.Kill() == nil {
			w.record(fault{kind: taskKilled, job: j.name(), alloc: p.AllocID, detail: fmt.Sprintf("%s %s of %.8s", p.Version, p.Task, p.AllocID)})
		}
	}
	return nil
}

// keepCrashing takes away for a while what a sound release needs to start, as when its database is down.
// Half of the time someone breaks the job's file in the attempt to help.
func (w *world) keepCrashing(j job) error {
	if w.oneIn(2) {
		j.shape = w.shapeOf(systemJob) // which only jobctl brings back
	}
	live := filter(w.liveProcesses(j), func(p process) bool { return p.Task == lab.MainTask })
	if len(live) == 0 || !j.keepsRunning() {
		return nil
	}
	p, length := live[0], between(w.random, 15, 25)
	if !w.raiseFlag(w.flags.path(p.Version, crashes), length) {
		return nil
	}
	_ = p.Kill() // if it has just ended, the flag still meets the next
	w.record(fault{span: span{time.Now(), time.Now().Add(length)}, kind: keepsCrashing, job: j.name(), alloc: p.AllocID, detail: p.Version})
	if w.oneIn(2) {
		return w.pushMistakeFor(j, mistakes[0], length)
	}
	return nil
}

func (w *world) shapeOf(id string) (s shape) {
	w.with(func(h *history) { s = h.shapes[id] })
	return s
}

// raiseFlag creates a file for a while, unless it exists.
func (w *world) raiseFlag(path string, length time.Duration) bool {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return false
	}
	w.after(length, func() error { return os.Remove(path) })
	return file.Close() == nil
}

// failTests pushes a release of the verified job while its test job fails.
func (w *world) failTests(j job) error {
	j.shape = w.shapeOf(verifiedJob)
	test, began := j.target+"/"+testJob, time.Now()
	const length = 20 * time.Second
	if !w.raiseFlag(w.flags.path(w.project.tags[test], crashes), length) {
		return nil
	}
	w.after(length, func() error {
		var ran bool
		w.with(func(h *history) {
			ran = slices.ContainsFunc(h.processes, func(p process) bool { return strings.HasPrefix(p.job, test+"/") && p.Started.After(began) })
		})
		if ran {
			w.record(fault{span: span{began, time.Now()}, kind: testFails, job: j.name()})
		}
		return nil
	})
	return w.pushRelease(j)
}

// stopPrometheus pushes a release of the verified job while its query has no answer.
func (w *world) stopPrometheus(j job) error {
	if w.prometheusIsDown {
		return nil
	}
	j.shape = w.shapeOf(verifiedJob)
	w.prometheus.Stop()
	w.prometheusIsDown = true
	began := time.Now()
	w.after(between(w.random, 15, 25), func() error {
		down := span{began, time.Now()}
		var met bool
		w.with(func(h *history) {
			met = slices.ContainsFunc(h.events, func(e event) bool { return e.Kind == "verifying" && down.overlaps(at(e.Time)) })
		})
		if met {
			w.record(fault{span: down, kind: prometheusDown})
		}
		w.prometheusIsDown = false
		return w.prometheus.Launch(w.ctx)
	})
	return w.pushRelease(j)
}

// editJob changes a job as a person does with the nomad CLI. No edit brings a new tag.
func (w *world) editJob(j job) error {
	jobs, options := w.cluster.API.Jobs(), w.briefly(j.target)
	live, _, err := jobs.Info(j.ID, (&api.QueryOptions{Namespace: j.target}).WithContext(options.Context()))
	if err != nil || *live.Stop {
		return nil
	}
	began, edit := time.Now(), "priority"
	switch group := live.TaskGroups[0]; {
	case w.oneIn(5):
		edit = "stop"
		_, _, err = jobs.Deregister(j.ID, false, options)
	case w.oneIn(3) && *live.Type == api.JobTypeService:
		edit = "scale"
		_, _, err = jobs.Scale(j.ID, *group.Name, new((*group.Count+1)%3), "by hand", false, nil, options)
	default:
		*live.Priority++
		_, _, err = jobs.EnforceRegister(live, *live.JobModifyIndex, options)
	}
	if tookEffect(err) {
		w.record(fault{span: span{began, time.Now()}, kind: jobEdited, job: j.name(), detail: edit})
	}
	return nil
}

// tookEffect counts a write that was cut short, since Nomad carries that out all the same.
func tookEffect(err error) bool { return err == nil || errors.Is(err, context.Canceled) }

func (w *world) editObject(j job) error {
	client, options := w.cluster.API, w.briefly(j.target)
	edits := map[string]func() error{
		"edit the Variable": func() error {
			_, _, err := client.Variables().Create(&api.Variable{Path: variablePath, Items: api.VariableItems{"password": secretMark + "-by-hand"}}, options)
			return err
		},
		"edit the policy": func() error {
			_, err := client.ACLPolicies().Upsert(&api.ACLPolicy{Name: policyName(j.target), Rules: policyRules("other")}, options)
			return err
		},
		"edit the namespace": func() error {
			_, err := client.Namespaces().Register(&api.Namespace{Name: j.target, Description: "by hand"}, options)
			return err
		},
		"delete the Variable": func() error {
			_, err := client.Variables().Delete(variablePath, options)
			return err
		},
	}
	if edit := pick(w.random, slices.Sorted(maps.Keys(edits))); edits[edit]() == nil {
		w.record(fault{kind: objectEdited, detail: edit + " of " + j.target})
	}
	return nil
}
