package state

import (
	"time"

	"github.com/jobctl/jobctl/internal/ptr"
)

// A Stopwatch times a job's changes by the local clock. Only for what happened before
// its first look does it believe the cluster's timestamps.
type Stopwatch struct {
	submitted, moved, evaluated mark
	allocs                      map[string]lap
}

// A mark is the index of a change, and its time.
type mark struct {
	index uint64
	at    time.Time
}

// with returns the later index and the later time.
func (m mark) with(index uint64, nanos int64) mark {
	return mark{max(m.index, index), time.Unix(0, max(m.at.UnixNano(), nanos))}
}

type lap struct {
	placed, up time.Time
	running    bool
	restarts   uint64
}

// Time fills in the durations of a state that was observed at now.
func (w *Stopwatch) Time(s *State, now time.Time) {
	first := w.allocs == nil
	since := func(stamp time.Time) time.Time {
		if first && stamp.Before(now) {
			return stamp
		}
		return now
	}
	age := func(last *mark, latest mark) time.Duration {
		if first || latest.index != last.index {
			*last = mark{latest.index, since(latest.at)}
		}
		return now.Sub(last.at)
	}
	submitted, moved, evaluated := lastChanges(s)
	s.SinceSubmission, s.SinceChange, s.SinceActivity = age(&w.submitted, submitted), age(&w.moved, moved), age(&w.evaluated, evaluated)

	s.Now = now
	s.describeAllocs()
	laps := make(map[string]lap, len(s.Allocs))
	for i := range s.Allocs {
		a := &s.Allocs[i]
		l, known := w.allocs[a.ID]
		if !known {
			l.placed = since(time.Unix(0, a.CreateTime))
		}
		a.Now = now
		running := a.Up()
		if !running || !l.running || l.restarts != a.Restarts() {
			l.up = since(a.LastStart())
		}
		l.running, l.restarts = running, a.Restarts()
		laps[a.ID] = l
		a.Age = now.Sub(l.placed)
		if running {
			a.UpFor = now.Sub(l.up)
		}
	}
	w.allocs = laps
}

// lastChanges returns the last change of the job; of that, its deployments or its
// allocations; and of any of those or its evaluations.
func lastChanges(s *State) (submitted, moved, evaluated mark) {
	submitted = mark{s.Index(), time.Unix(0, ptr.Value(ptr.Value(s.Job).SubmitTime))}
	moved = submitted
	for _, d := range s.Deployments {
		moved = moved.with(d.ModifyIndex, d.ModifyTime)
	}
	for _, a := range s.Allocs {
		moved = moved.with(a.ModifyIndex, a.ModifyTime)
	}
	evaluated = moved
	for _, e := range s.Evals {
		evaluated = evaluated.with(e.ModifyIndex, e.ModifyTime)
	}
	return submitted, moved, evaluated
}
