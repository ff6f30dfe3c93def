package jobstate

import (
	"time"

	"github.com/hashicorp/nomad/api"
)

// A stopwatch times a job's changes by the local clock. Only for what happened before
// its first look does it believe the cluster's timestamps.
type stopwatch struct {
	index   uint64
	changed time.Time
	allocs  map[string]lap
	// version is the JobModifyIndex that has been live since submitted.
	version   uint64
	submitted time.Time
}

type lap struct {
	placed, up time.Time
	running    bool
	restarts   uint64
}

func (w *stopwatch) time(s *State, now time.Time) {
	first := w.allocs == nil
	since := func(stamp time.Time) time.Time {
		if first && stamp.Before(now) {
			return stamp
		}
		return now
	}
	index, stamp := lastChange(s)
	if first || index != w.index {
		w.index, w.changed = index, since(stamp)
	}
	if first || s.Index() != w.version {
		w.version, w.submitted = s.Index(), since(time.Unix(0, Value(Value(s.Job).SubmitTime)))
	}
	s.Quiet, s.Standing = now.Sub(w.changed), now.Sub(w.submitted)

	laps := make(map[string]lap, len(s.Allocs))
	for i := range s.Allocs {
		a := &s.Allocs[i]
		l, known := w.allocs[a.ID]
		if !known {
			l.placed = since(time.Unix(0, a.CreateTime))
		}
		running := a.ClientStatus == api.AllocClientStatusRunning
		if !running || !l.running || l.restarts != a.Restarts() {
			l.up = since(lastStart(*a))
		}
		l.running, l.restarts = running, a.Restarts()
		laps[a.ID] = l
		if a.Age = now.Sub(l.placed); running {
			a.Up = now.Sub(l.up)
		}
	}
	w.allocs = laps
}

func lastChange(s *State) (index uint64, stamp time.Time) {
	var nanos int64
	note := func(i uint64, t int64) { index, nanos = max(index, i), max(nanos, t) }
	if s.Job != nil {
		note(s.Index(), Value(s.Job.SubmitTime))
	}
	for _, d := range s.Deployments {
		note(d.ModifyIndex, d.ModifyTime)
	}
	for _, e := range s.Evals {
		note(e.ModifyIndex, e.ModifyTime)
	}
	for _, a := range s.Allocs {
		note(a.ModifyIndex, a.ModifyTime)
	}
	return index, time.Unix(0, nanos)
}

func lastStart(a Alloc) time.Time {
	last := time.Unix(0, a.CreateTime)
	for _, t := range a.TaskStates {
		if t.StartedAt.After(last) {
			last = t.StartedAt
		}
	}
	return last
}
