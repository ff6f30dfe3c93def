package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// reportLag covers a report of Nomad's that was too short for the observer to see.
const reportLag = 2 * time.Second

// falseSuccesses judges promise 3, on each outcome that gives exit 0.
func (h *history) falseSuccesses() (found []breach) {
	for _, e := range slices.Concat(h.events, h.silentSuccesses()) {
		if !e.succeeded() || !slices.Contains([]string{"apply", "force", "sync"}, e.run.command()) {
			continue
		}
		tags := h.claimedTags(e)
		if len(tags) > 0 && !slices.ContainsFunc(tags, func(tag string) bool { return h.wasTrue(e, tag) }) {
			found = append(found, breach{3, e.Time, e.job(), fmt.Sprintf("run %d ended %v as %s, but its tasks did not run: %s", e.run.number, tags, e.Outcome, e.Message)})
		}
	}
	return found
}

// silentSuccesses returns an outcome for each job of which a run that exited 0 gave none.
func (h *history) silentSuccesses() (implied []event) {
	told := map[*run][]string{}
	for _, e := range h.events {
		if e.Outcome != "" {
			told[e.run] = append(told[e.run], e.job())
		}
	}
	for _, r := range h.runs {
		for _, job := range r.covers {
			if r.code == 0 && !r.to.Equal(never) && !slices.Contains(told[r], job) {
				namespace, id, _ := strings.Cut(job, "/")
				implied = append(implied, event{Time: r.to, Namespace: namespace, ID: id, Outcome: "unchanged", Message: "exit 0", run: r})
			}
		}
	}
	return implied
}

// claimedTags returns the releases that an outcome can be about. Only apply is bound to its commit's.
func (h *history) claimedTags(e event) (tags []string) {
	if tag := e.run.wants[e.job()]; tag != "" && e.run.command() == "apply" {
		return []string{tag}
	}
	for _, v := range h.liveDuring(e.job(), e.looked().widened(0, observerLag)) {
		tags = append(tags, v.tag)
	}
	return slices.Compact(tags)
}

// looked is the time in which the run can have seen what it says. A daemon may have been frozen since.
func (e event) looked() span {
	if lately := at(e.Time).widened(aftermath, 0); e.run.wants == nil && lately.from.After(e.run.from) {
		return lately
	}
	return span{e.run.from, e.Time}
}

func (h *history) wasTrue(e event, tag string) bool {
	s := h.shape(e.job())
	processes := filter(h.processesOf(e.job()), func(p process) bool { return p.Version == tag && p.Started.Before(e.Time) })
	nodes := clients
	if h.lostNode(e.looked()) {
		nodes--
	}
	needs := s.needs(nodes)
	switch {
	case !s.isBatch() && len(needs) == 0:
		return true
	case !h.releases[tag].flaw.runs():
		return false
	case s.isBatch():
		return slices.ContainsFunc(processes, func(p process) bool { return h.finishedWell(p) && p.LastSeen.Before(e.Time) })
	case e.run.command() != "apply" && h.hit(e.job(), span{h.releases[tag].pushed, e.Time}, jobEdited):
		return true // force heals the live job, whatever its count
	}
	if e.Outcome == "awaiting_promotion" {
		for i, n := range needs {
			needs[i].count = cmp.Or(n.canaries, n.count)
		}
	}
	// If they all ran at some moment, they did when the run began or when one of them started.
	moments := []time.Time{e.looked().from}
	for _, p := range processes {
		for _, up := range h.upTimes(p) {
			moments = append(moments, up.from)
		}
	}
	return slices.ContainsFunc(moments, func(moment time.Time) bool {
		return e.looked().overlaps(at(moment)) && h.allUp(processes, needs, moment)
	})
}

// upTimes returns when a process ran, or Nomad still said so. jobctl cannot know better than that.
func (h *history) upTimes(p process) []span {
	return append([]span{p.possibly().widened(0, reportLag)}, h.reported[p.AllocID+"/"+p.Task]...)
}

func (h *history) allUp(processes []process, needs []need, moment time.Time) bool {
	for _, n := range needs {
		allocs := map[string]bool{}
		for _, p := range processes {
			if p.Group == n.group && p.Task == n.task && slices.ContainsFunc(h.upTimes(p), at(moment).overlaps) {
				allocs[p.AllocID] = true
			}
		}
		if len(allocs) < n.count {
			return false
		}
	}
	return true
}

// finishedWell reports whether a batch task got to the end of its work.
func (h *history) finishedWell(p process) bool {
	return p.Task == lab.MainTask && !p.Ended.IsZero() && p.Ended.Sub(p.Started) >= h.shape(p.job).RunFor && !h.killed(p.AllocID)
}
