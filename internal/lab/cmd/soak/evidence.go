package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
)

const clock = "15:04:05.000"

// writeEvidence saves the timeline and the agents' logs, beside the runs' output.
func (w *world) writeEvidence() error {
	var t timeline
	w.with(t.addHistory)
	t.addScheduling(w.cluster.API)
	for b := range w.told {
		t.add(b.time, b.job, "BROKEN   promise %d: %s", b.promise, b.what)
	}
	err := os.WriteFile(filepath.Join(w.evidence, "timeline.txt"), []byte(t.String()), 0o644)
	for _, agent := range slices.Concat(w.cluster.Servers, w.cluster.Clients) {
		err = errors.Join(err, os.WriteFile(filepath.Join(w.evidence, agent.Name+".log"), []byte(agent.Log()), 0o644))
	}
	return err
}

// A timeline has a line for all that happened. Its second column is the job, to search by.
type timeline struct{ lines []timelineLine }

type timelineLine struct {
	time      time.Time
	job, text string
}

func (t *timeline) add(when time.Time, job, format string, args ...any) {
	if !when.IsZero() && !when.Equal(never) {
		t.lines = append(t.lines, timelineLine{when, cmp.Or(job, "-"), fmt.Sprintf(format, args...)})
	}
}

func (t *timeline) String() string {
	slices.SortStableFunc(t.lines, func(a, b timelineLine) int { return a.time.Compare(b.time) })
	var text strings.Builder
	for _, l := range t.lines {
		fmt.Fprintf(&text, "%s %-16s %s\n", l.time.Format(clock), l.job, l.text)
	}
	return text.String()
}

func (t *timeline) addHistory(h *history) {
	for _, r := range h.releases {
		t.add(r.pushed, r.job, "git      %s %s", r.tag, r.flaw)
	}
	for _, f := range h.faults {
		t.add(f.from, f.job, "FAULT    %s: %s (%s)", f.kind, f.detail, f.to.Sub(f.from).Round(time.Second))
	}
	for _, r := range h.runs {
		t.add(r.from, r.target, "run %-4d %s", r.number, strings.Join(r.args, " "))
		t.add(r.to, r.target, "run %-4d exit %d", r.number, r.code)
	}
	for _, e := range h.events {
		t.add(e.Time, strings.Trim(e.job(), "/"), "run %-4d %s %s %s: %s", e.run.number, e.run.command(), e.Kind, e.Outcome, e.Message)
	}
	for _, w := range h.writes {
		t.add(w.time, w.job, "run %-4d %s %s %s", w.run.number, w.method, w.path, w.tag)
	}
	for _, v := range h.versions {
		t.add(v.submitted, v.job, "nomad    version %d is %s, count %d, stopped: %t", v.number, v.tag, v.count, v.stopped)
	}
	for _, f := range h.failures {
		t.add(f.seen, f.job, "nomad    the deployment of %s: %s", f.tag, f.why)
	}
	for node, spans := range h.nodesDown {
		for _, down := range spans {
			t.add(down.from.Add(observerLag), "", "nomad    %s is down", node)
			t.add(down.to, "", "nomad    %s is ready", node)
		}
	}
	for _, p := range h.processes {
		t.add(p.Started, p.job, "process  + %s %s.%s of %.8s on %s", p.Version, p.Group, p.Task, p.AllocID, p.Node)
		t.add(p.Ended, p.job, "process  - %s %s.%s of %.8s on %s", p.Version, p.Group, p.Task, p.AllocID, p.Node)
	}
}

// addScheduling adds the evaluations and allocations as they are now, each at its creation. No judge reads them.
func (t *timeline) addScheduling(client *api.Client) {
	all := &api.QueryOptions{Namespace: "*"}
	evals, _, _ := client.Evaluations().List(all)
	for _, e := range evals {
		t.add(time.Unix(0, e.CreateTime), e.Namespace+"/"+e.JobID, "nomad    evaluation by %s: %s", e.TriggeredBy, e.Status)
	}
	allocs, _, _ := client.Allocations().List(all)
	for _, a := range allocs {
		canary := a.DeploymentStatus != nil && a.DeploymentStatus.Canary
		t.add(time.Unix(0, a.CreateTime), a.Namespace+"/"+a.JobID, "nomad    allocation %.8s of %s on %s, canary: %t; since %s version %d, %s, %s (%s)",
			a.ID, a.TaskGroup, a.NodeName, canary, time.Unix(0, a.ModifyTime).Format(clock), a.JobVersion, a.ClientStatus, a.DesiredStatus, a.DesiredDescription)
	}
}
