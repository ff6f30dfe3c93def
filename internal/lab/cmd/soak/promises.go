package main

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// aftermath is how long something that happened to a job can go on causing its tasks to start and stop.
const aftermath = 40 * time.Second

// breaches judges the history. Promise 7 takes no more than a search, which is among the findings.
func (h *history) breaches() []breach {
	return slices.Concat(
		h.threeVersions(),
		h.needlessRestarts(), h.olderCommitsApplied(),
		h.falseSuccesses(),
		h.abandonedReleases(),
		h.mistakenRemovals(),
		h.failuresTriedAgain(), h.batchReruns(), h.healingLoops(),
		h.findings,
	)
}

// threeVersions judges promise 1. A third version can only join when a process starts.
func (h *history) threeVersions() (found []breach) {
	told := map[string]bool{}
	for _, p := range h.processes {
		tags := h.tagsAt(p.job, p.Started)
		what := "ran " + strings.Join(tags, ", ") + " at once, with no warning"
		if len(tags) > 2 && !told[what] && !h.warned(p.job, p.Started) {
			told[what] = true
			found = append(found, breach{1, p.Started, p.job, what})
		}
	}
	return found
}

func (h *history) tagsAt(job string, moment time.Time) []string {
	tags := map[string]bool{}
	for _, p := range h.processesOf(job) {
		if p.surely().overlaps(at(moment)) {
			tags[p.Version] = true
		}
	}
	return slices.Sorted(maps.Keys(tags))
}

// warned reports whether jobctl had warned of it.
func (h *history) warned(job string, moment time.Time) bool {
	lately := at(moment).widened(aftermath, 0)
	return slices.ContainsFunc(h.events, func(e event) bool {
		warns := strings.Contains(e.Message, "versions may run") || strings.Contains(e.Message, "may go on running an older version")
		return e.Kind == "warning" && warns && e.job() == job && lately.overlaps(at(e.Time))
	})
}

// needlessRestarts judges promise 2: the main task of a release that runs ends only for a cause.
func (h *history) needlessRestarts() (found []breach) {
	for _, p := range h.processes {
		ended := p.Task == lab.MainTask && !p.Ended.IsZero()
		if ended && h.shape(p.job).keepsRunning() && !h.hadToEnd(p) {
			found = append(found, breach{2, p.Ended, p.job, fmt.Sprintf("the healthy allocation %.8s of %s was stopped for no reason", p.AllocID, p.Version)})
		}
	}
	return found
}

func (h *history) hadToEnd(p process) bool {
	// A failure is seen a little after it has stopped the canaries.
	lately := at(p.Ended).widened(aftermath, 5*time.Second)
	live := h.liveDuring(p.job, lately)
	replaced := slices.ContainsFunc(live, func(v version) bool { return v.tag != p.Version || v.stopped || v.count != live[0].count })
	unhealthy := h.releases[p.Version].flaw != sound || h.killed(p.AllocID) || h.deploymentFailed(p.Version, lately)
	// A restore restarts the clients, and one that comes back may kill a task that it cannot take up again.
	nodeTrouble := h.lost(p.Node, lately) || h.hit("", at(p.Ended).widened(10*time.Second, 0), snapshotRestored)
	return replaced || unhealthy || nodeTrouble || h.hit(p.job, lately, keepsCrashing)
}

// olderCommitsApplied judges promise 2 too: the pipeline of an old commit does not undo a newer release.
func (h *history) olderCommitsApplied() (found []breach) {
	for i, w := range h.writes {
		if w.tag == "" || w.run.command() != "apply" || w.run.wants[w.job] != w.tag {
			continue
		}
		live := h.liveDuring(w.job, at(w.time))
		if len(live) == 0 || !h.releases[live[0].tag].pushed.After(h.releases[w.tag].pushed) {
			continue
		}
		newer := slices.IndexFunc(h.writes[:i], func(earlier write) bool { return earlier.tag == live[0].tag })
		if newer >= 0 && !h.hit(w.job, span{h.writes[newer].time, w.time}, snapshotRestored) {
			found = append(found, breach{2, w.time, w.job, fmt.Sprintf("run %d put %s back over the newer %s", w.run.number, w.tag, live[0].tag)})
		}
	}
	return found
}

// abandonedReleases judges promise 4: kills and faulty requests alone never keep a release from succeeding.
func (h *history) abandonedReleases() (found []breach) {
	for _, e := range h.events {
		tag := e.run.wants[e.job()]
		if !e.run.calm || e.Outcome == "" || e.succeeded() || tag == "" {
			continue
		}
		if h.gaveUp(e, h.releases[tag]) {
			found = append(found, breach{4, e.Time, e.job(), fmt.Sprintf("after the storm, run %d left the sound %s %s: %s", e.run.number, tag, e.Outcome, e.Message)})
		}
	}
	return found
}

func (h *history) gaveUp(e event, r release) bool {
	if e.Time.Sub(e.run.from) >= calmTimeout {
		// On a busy machine a run can be out of time, and still be getting on.
		return !h.moved(e.run.target, at(e.Time).widened(calmTimeout/2, 0))
	}
	return e.Outcome == "error" || !h.mayHaveFailed(r, e.Time)
}

// moved reports whether a task of one of the target's own jobs started in that time.
func (h *history) moved(target string, during span) bool {
	return slices.ContainsFunc(h.processes, func(p process) bool {
		return strings.HasPrefix(p.job, target+"/") && h.shape(p.job).ID != "" && during.overlaps(at(p.Started))
	})
}

// mayHaveFailed reports whether anything but jobctl's own troubles has met a release.
func (h *history) mayHaveFailed(r release, until time.Time) bool {
	life := span{r.pushed, until.Add(5 * time.Second)}
	disturbed := h.lostNode(life) || h.hit(r.job, life, taskKilled, keepsCrashing, testFails, jobEdited, snapshotRestored)
	return disturbed || h.deploymentFailed(r.tag, life) || h.startedLate(r) || h.asked(r.job, life, "abort", "rollback") > 0
}

// startedLate reports whether a busy client took most of the healthy_deadline to start a release.
// Where there is no deployment, that is jobctl's verdict and not Nomad's.
func (h *history) startedLate(r release) bool {
	i := slices.IndexFunc(h.versions, func(v version) bool { return v.tag == r.tag })
	return i >= 0 && !slices.ContainsFunc(h.processes, func(p process) bool {
		return p.Version == r.tag && p.Task == lab.MainTask && p.Started.Sub(h.versions[i].submitted) < healthyDeadline/2
	})
}

// idleWrites judges a run that began when the cluster was as Git says.
func (h *history) idleWrites(r *run) (found []breach) {
	for _, w := range h.writes {
		if w.run == r && !h.lostNode(r.widened(aftermath, 0)) {
			found = append(found, breach{2, w.time, w.job, fmt.Sprintf("run %d had nothing to do, and sent %s %s", r.number, w.method, w.path)})
		}
	}
	return found
}

// mistakenRemovals judges promise 5. No object ever leaves Git on purpose.
func (h *history) mistakenRemovals() (found []breach) {
	for _, w := range h.writes {
		isStray := w.job != "" && h.shape(w.job).ID == "" // a mistake has created it
		if w.method == http.MethodDelete && !isStray && !h.wasRemoved(w) {
			found = append(found, breach{5, w.time, w.job, fmt.Sprintf("run %d sent DELETE %s, which nobody had removed from Git", w.run.number, w.path)})
		}
	}
	return found
}

func (h *history) wasRemoved(w write) bool {
	if w.run.wants != nil {
		return w.job != "" && w.run.wants[w.job] == ""
	}
	// A daemon may be some commits behind.
	return slices.ContainsFunc(h.removals[w.job], at(w.time).widened(aftermath, 0).overlaps)
}
