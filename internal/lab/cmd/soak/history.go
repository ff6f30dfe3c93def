package main

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// A history is all that the judges know. A job's name in it is NAMESPACE/ID.
type history struct {
	shapes    map[string]shape
	releases  map[string]release // by tag
	processes []process
	// reported holds, for ALLOCATION/TASK, when Nomad may have said that the task runs.
	reported map[string][]span
	versions []version
	failures []failure
	// nodesDown holds when each node was not ready in Nomad, whatever the cause.
	nodesDown map[string][]span
	// removals holds when a job was left out of Git on purpose.
	removals map[string][]span
	faults   []fault
	runs     []*run
	events   []event
	writes   []write
	// findings are the breaches that take no judge, such as a secret in a log.
	findings []breach
}

func newHistory() *history {
	return &history{
		shapes: map[string]shape{}, releases: map[string]release{},
		reported: map[string][]span{}, nodesDown: map[string][]span{}, removals: map[string][]span{},
	}
}

// A recorder guards the history.
type recorder struct {
	mu sync.Mutex
	h  *history
}

func (r *recorder) with(use func(*history)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	use(r.h)
}

// never ends a span that still lasts.
var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// A span is a stretch of time, both ends included.
type span struct{ from, to time.Time }

func at(t time.Time) span { return span{t, t} }

func (s span) overlaps(o span) bool { return !s.from.After(o.to) && !o.from.After(s.to) }

func (s span) widened(before, after time.Duration) span {
	return span{s.from.Add(-before), s.to.Add(after)}
}

// A release is one spec of one job. Its tag marks its processes.
type release struct {
	job, tag string
	flaw     flaw
	pushed   time.Time
}

// A process is one run of a task.
type process struct {
	lab.Process
	job string
}

// surely is when the process is known to have run, and possibly is when it may have.
func (p process) surely() span { return span{p.Started, p.LastSeen} }

func (p process) possibly() span {
	if p.Ended.IsZero() {
		return span{p.Started, never}
	}
	return span{p.Started, p.Ended}
}

// A version is one that Nomad has had of a job.
type version struct {
	job, tag      string
	number, index uint64
	count         int
	stopped       bool
	submitted     time.Time
}

// A failure is a deployment that failed.
type failure struct {
	job, tag, why string
	seen          time.Time
}

// A fault is one that took effect. Without a job, it concerns none in particular.
type fault struct {
	span
	kind        faultKind
	job, detail string
	// alloc is the allocation whose task was killed, and node the client that was lost.
	alloc, node string
}

// A run is one process of jobctl.
type run struct {
	span
	number int
	target string
	args   []string
	// wants holds the tag of each job in the run's commit. A daemon has none.
	wants map[string]string
	// covers lists the jobs that its exit 0 vouches for, also with no event.
	covers []string
	// calm says that no fault was under way, or came, while it ran.
	calm bool
	// code is the exit code, or -1 after a kill.
	code int
}

func (r *run) command() string { return r.args[0] }

// An event is a line of a run's JSON output.
type event struct {
	Time                                  time.Time
	Namespace, ID, Kind, Outcome, Message string
	run                                   *run
}

func (e event) job() string { return e.Namespace + "/" + e.ID }

// succeeded reports whether the outcome is one that gives exit 0 for a job that runs.
func (e event) succeeded() bool {
	return slices.Contains([]string{"succeeded", "unchanged", "healed", "awaiting_promotion"}, e.Outcome)
}

// A write is a change that jobctl asked for and Nomad accepted. Those to the ledger are left out.
type write struct {
	time         time.Time
	run          *run
	method, path string
	// job is empty for an object or a deployment, and tag for all but a registration.
	job, tag string
}

// A breach is a broken promise.
type breach struct {
	promise   int
	time      time.Time
	job, what string
}

// hit reports whether a fault of one of these kinds met the job, or the whole cluster, in that time.
func (h *history) hit(job string, during span, kinds ...faultKind) bool {
	return slices.ContainsFunc(h.faults, func(f fault) bool {
		return slices.Contains(kinds, f.kind) && (f.job == job || f.job == "") && f.overlaps(during)
	})
}

// lost reports whether a client was away in that time, by a fault or in Nomad's eyes.
func (h *history) lost(node string, during span) bool {
	byFault := slices.ContainsFunc(h.faults, func(f fault) bool { return f.node == node && f.overlaps(during) })
	return byFault || slices.ContainsFunc(h.nodesDown[node], during.overlaps)
}

func (h *history) lostNode(during span) bool {
	for node := range h.nodesDown {
		if h.lost(node, during) {
			return true
		}
	}
	return false
}

// asked returns how many runs of these commands named the job in that time.
func (h *history) asked(job string, during span, commands ...string) (n int) {
	for _, r := range h.runs {
		if slices.Contains(commands, r.command()) && r.target+"/"+r.args[1] == job && r.overlaps(during) {
			n++
		}
	}
	return n
}

// liveDuring returns the versions that were the job's live one at some moment of that time.
func (h *history) liveDuring(job string, during span) (live []version) {
	for _, v := range h.versions {
		switch {
		case v.job != job || v.submitted.After(during.to):
		case v.submitted.Before(during.from):
			live = []version{v}
		default:
			live = append(live, v)
		}
	}
	return live
}

func (h *history) deploymentFailed(tag string, during span) bool {
	return slices.ContainsFunc(h.failures, func(f failure) bool { return f.tag == tag && during.overlaps(at(f.seen)) })
}

func (h *history) processesOf(job string) []process {
	return filter(h.processes, func(p process) bool { return p.job == job })
}

func (h *history) killed(alloc string) bool {
	return slices.ContainsFunc(h.faults, func(f fault) bool { return f.alloc == alloc })
}

// shape returns the zero value for a job that the project does not have.
func (h *history) shape(job string) shape {
	_, id, _ := strings.Cut(job, "/")
	return h.shapes[id]
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
