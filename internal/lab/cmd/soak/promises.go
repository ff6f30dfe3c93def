package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/rollout"
)

const broken = "promises broken"

func (w *world) breaks(promise int, format string, args ...any) {
	w.counts[broken]++
	log.Printf("PROMISE %d IS BROKEN: %s", promise, fmt.Sprintf(format, args...))
}

func (w *world) checkMix() {
	for _, j := range w.jobs {
		if running := j.tasks.Running(); len(running) > 2 && j.mixed == "" {
			j.mixed = fmt.Sprint(running)
			log.Printf("%s runs %s", j.ID, j.mixed)
		}
	}
}

func (w *world) checkEvent(r *run, j *job, e rollout.Event) {
	spec := r.specs[j.ID]
	if e.Kind != rollout.Progressed && e.Outcome != rollout.Unchanged {
		log.Printf("    %s %s %s %s%s: %s", e.Time.Format("15:04:05.000"), j.ID, spec.Version, e.Kind, strings.TrimRight(" "+string(e.Outcome), " "), e.Message)
	}
	if e.Kind == rollout.Warning && strings.Contains(e.Message, "three versions may run") {
		j.warned = true
	}
	if e.Outcome != "" {
		w.counts["jobs that ended as "+string(e.Outcome)]++
	}
	claimed := slices.Contains([]rollout.Outcome{rollout.Succeeded, rollout.Unchanged, rollout.Healed}, e.Outcome)
	if ran := j.tasks.Started()[spec.Version]; claimed && r.args[0] == "apply" && (spec.Crash || ran < max(1, spec.Count)) {
		w.breaks(3, "%s %s ended as %s with %d tasks ever started", j.ID, spec.Version, e.Outcome, ran)
	}
}

// checkVersions reads the versions before Nomad drops them.
func (w *world) checkVersions() error {
	for _, j := range w.jobs {
		versions, _, _, err := w.cluster.API.Jobs().Versions(j.ID, false, nil)
		if err != nil {
			return err
		}
		for _, v := range slices.Backward(versions) {
			if int(*v.Version) >= len(j.markers) {
				w.checkVersion(j, v)
			}
		}
	}
	return nil
}

func (w *world) checkVersion(j *job, v *api.Job) {
	w.counts["job versions"]++
	marker := v.TaskGroups[0].Tasks[0].Env["VERSION"]
	if *v.Stop {
		w.breaks(5, "version %d of %s is stopped", *v.Version, j.ID)
	}
	if first := slices.Index(j.markers, marker); j.crashing[marker] && j.forced == 0 && first >= 0 && j.markers[len(j.markers)-1] != marker {
		w.breaks(6, "%s %s failed as version %d, and is back as %d", j.ID, marker, first, *v.Version)
	}
	for len(j.markers) <= int(*v.Version) {
		j.markers = append(j.markers, marker)
	}
}

// checkRunning follows an apply that has exited 0.
func (w *world) checkRunning() {
	for _, j := range w.jobs {
		want := max(1, j.Count)
		if j.Type == api.JobTypeBatch {
			want = 0
		}
		if running := j.tasks.Running(); running[j.Version] != want {
			w.breaks(3, "%s runs %v, want %d of %s", j.ID, running, want, j.Version)
		}
	}
}

func (w *world) checkRound() {
	for _, j := range w.jobs {
		switch {
		case j.mixed != "" && j.warned:
			w.counts["three versions after a warning"]++
		case j.mixed != "":
			w.breaks(1, "%s ran %s without a warning", j.ID, j.mixed)
		}
		if j.Type == api.JobTypeBatch {
			w.checkReruns(j, j.tasks.Started())
		}
		j.mixed, j.warned, j.forced = "", false, 0
	}
}

// checkReruns allows a batch job one run for each spec and one for each force.
func (w *world) checkReruns(j *job, started lab.Counts) {
	reruns := 0
	for n := range maps.Values(started) {
		reruns += n - 1
	}
	if fresh := reruns - w.counts["batch reruns"]; fresh > j.forced {
		w.breaks(6, "%s ran again %d times for %d forces: %v", j.ID, fresh, j.forced, started)
	}
	w.counts["batch reruns"] = reruns
}

func (w *world) checkLedger() error {
	listing, _, err := w.cluster.API.Variables().PrefixList(ledger.Prefix, nil)
	if err != nil {
		return err
	}
	for _, entry := range listing {
		v, _, err := w.cluster.API.Variables().Read(entry.Path, nil)
		if err != nil {
			return err
		}
		switch text := fmt.Sprint(v.Items); {
		case strings.Contains(text, secret):
			w.breaks(7, "the secret is in %s", text)
		case strings.Contains(text, `"step"`) || strings.Contains(text, `"intent"`):
			w.breaks(4, "unfinished work is left in %s", text)
		}
	}
	return nil
}
