package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A heal makes up to three writes, and then waits 5 s, 10 s, 20 s. That is nine in this time.
const (
	healWindow    = 30 * time.Second
	maxHealWrites = 12
)

// failuresTriedAgain judges promise 6: a release that Nomad has failed and left comes back only by force.
func (h *history) failuresTriedAgain() (found []breach) {
	for _, w := range h.writes {
		live := h.liveDuring(w.job, at(w.time))
		if w.tag == "" || len(live) == 0 || live[0].tag == w.tag || h.releases[w.tag].flaw == sound {
			continue
		}
		life := span{h.releases[w.tag].pushed, w.time}
		failed := slices.ContainsFunc(h.failures, func(f failure) bool {
			return f.tag == w.tag && f.seen.Before(w.time) && strings.HasPrefix(f.why, "Failed due to")
		})
		if failed && h.asked(w.job, life, "force") == 0 && !h.beganAnew(w.job, life) {
			found = append(found, breach{6, w.time, w.job, fmt.Sprintf("run %d submitted %s again, which had failed", w.run.number, w.tag)})
		}
	}
	return found
}

// beganAnew reports whether the job's past was rightly forgotten in that time.
func (h *history) beganAnew(job string, during span) bool {
	return h.hit(job, during, snapshotRestored) || slices.ContainsFunc(h.removals[job], during.overlaps)
}

// batchReruns judges promise 6 too: a batch job that has finished runs again only when someone asks.
func (h *history) batchReruns() (found []breach) {
	finished := map[string]process{}
	for _, p := range h.processes {
		if !h.shape(p.job).isBatch() {
			continue
		}
		if last, ran := finished[p.Version]; ran && !h.mayRerun(p.job, span{last.Started, p.Started}) {
			found = append(found, breach{6, p.Started, p.job, fmt.Sprintf("%s had finished, and ran again as %.8s", p.Version, p.AllocID)})
		}
		if h.finishedWell(p) {
			finished[p.Version] = p
		}
	}
	return found
}

func (h *history) mayRerun(job string, since span) bool {
	// The next run finishes a force that was killed.
	asked := h.asked(job, since.widened(aftermath, 0), "force", "abort", "rollback") > 0
	return asked || h.lostNode(since) || h.hit(job, since, jobEdited, snapshotRestored)
}

// healingLoops judges promise 6 too: no run keeps writing to a job that has no new release.
func (h *history) healingLoops() (found []breach) {
	type pair struct {
		run *run
		job string
	}
	recent, told := map[pair][]write{}, map[pair]bool{}
	for _, w := range h.writes {
		key := pair{w.run, w.job}
		if w.job == "" || told[key] {
			continue
		}
		isNews := w.tag != "" && !slices.ContainsFunc(recent[key], func(old write) bool { return old.tag == w.tag })
		recent[key] = filter(recent[key], func(old write) bool { return !isNews && w.time.Sub(old.time) < healWindow })
		recent[key] = append(recent[key], w)
		if len(recent[key]) > maxHealWrites {
			told[key] = true
			found = append(found, breach{6, w.time, w.job, fmt.Sprintf("run %d made %d writes within %s, with no new release", w.run.number, len(recent[key]), healWindow)})
		}
	}
	return found
}
