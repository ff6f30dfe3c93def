package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// runInfix stands between a periodic job's ID and the Unix time of a run's launch.
const runInfix = "/periodic-"

// A Run is one launch of a periodic job.
type Run struct {
	*api.JobListStub
	// Health is Working, Complete, Failed or Stopped.
	Health Health
	// Cause says why it failed, where that has been read.
	Cause string
	// Doubtful says that only its allocations can tell for certain how it ended, and why.
	Doubtful bool
}

// Ended reports whether Nomad has nothing more to do for the run.
func (r Run) Ended() bool { return r.Status == "dead" }

// HasResult reports whether the run says anything of the job. One that someone stopped does not.
func (r Run) HasResult() bool { return r.Health == Complete || r.Health == Failed }

// Launched returns the second for which the run is named.
func (r Run) Launched() time.Time {
	launched, err := strconv.ParseInt(strings.TrimPrefix(r.ID, r.ParentID+runInfix), 10, 64)
	if err != nil {
		launched = time.Unix(0, r.SubmitTime).Unix()
	}
	return time.Unix(launched, 0).UTC()
}

// FindRuns fills in the runs of a periodic job from listed jobs of its namespace.
func (s *State) FindRuns(listed []*api.JobListStub) {
	s.Runs = nil
	for _, stub := range listed {
		switch s.Key.ID {
		case stub.ID:
			s.RunsEnded = int(ptr.Value(ptr.Value(stub.JobSummary).Children).Dead)
		case stub.ParentID:
			s.Runs = append(s.Runs, runOf(s.Job, stub))
		}
	}
	slices.SortFunc(s.Runs, func(a, b Run) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) })
}

func runOf(parent *api.Job, stub *api.JobListStub) Run {
	run := Run{JobListStub: stub}
	switch {
	case !run.Ended():
		run.Health = Working
	case stub.Stop:
		run.Health = Stopped
	default:
		run.Health, run.Doubtful = resultOf(parent, ptr.Value(stub.JobSummary).Summary)
	}
	return run
}

// resultOf judges an ended run by its summary. That counts a failed allocation even if
// its replacement succeeded, and one that max_run_duration killed as complete.
func resultOf(parent *api.Job, summary map[string]api.TaskGroupSummary) (result Health, doubtful bool) {
	result = Complete
	for name, counts := range summary {
		g := cmp.Or(parent.LookupTaskGroup(name), &api.TaskGroup{})
		setbacks := counts.Failed+counts.Lost > 0
		madeUp := ptr.Value(parent.Type) != api.JobTypeSysbatch && counts.Complete >= max(1, CountOf(g))
		if setbacks && !madeUp {
			result = Failed
		}
		doubtful = doubtful || setbacks || ptr.Value(g.MaxRunDuration) > 0
	}
	return result, doubtful
}

// RunResult says how the run that this state shows has ended. It is not known once
// garbage collection has taken the run's allocations.
func (s *State) RunResult() (result Health, cause string, known bool) {
	result = s.Diagnose("").Health
	if result != Complete {
		cause = strings.TrimPrefix(s.Explain(""), ": ")
	}
	return result, cause, len(s.Allocs) > 0 && (result == Failed || result == Complete)
}

// LastRun returns the newest run that succeeded or failed, or nil if none is known.
func (s *State) LastRun() *Run {
	listed, noted := s.newestRun(Run.HasResult), s.notedRun()
	switch {
	case noted == nil:
		return listed
	case listed == nil || listed.Launched().Before(noted.Launched()):
		return noted
	case listed.ID == noted.ID && listed.Cause == "":
		return noted // `sync` saw its allocations
	}
	return listed
}

// notedRun returns the last run that the ledger knows, unless another has since ended unseen.
func (s *State) notedRun() *Run {
	note := s.Record.Notes.Runs
	run := &Run{JobListStub: &api.JobListStub{ID: s.Key.ID + runInfix + strconv.FormatInt(note.Last, 10), ParentID: s.Key.ID}, Health: Complete}
	if note.Last != note.Success {
		run.Health, run.Cause = Failed, note.Cause
	}
	stopped := 0
	for _, later := range s.Runs {
		if later.Health == Stopped && later.Launched().After(run.Launched()) {
			stopped++
		}
	}
	if since := s.RunsEnded - note.Ended; note.Last == 0 || since < 0 || since > stopped {
		return nil
	}
	return run
}

// LastSuccess returns when the newest run that is known to have succeeded was launched, or zero.
func (s *State) LastSuccess() (launched time.Time) {
	if last := s.LastRun(); last != nil && last.Health == Complete {
		return last.Launched()
	}
	if noted := s.Record.Notes.Runs.Success; noted != 0 {
		launched = time.Unix(noted, 0).UTC()
	}
	if listed := s.newestRun(func(r Run) bool { return r.Health == Complete && !r.Doubtful }); listed != nil && listed.Launched().After(launched) {
		return listed.Launched()
	}
	return launched
}

// placementPatience is how long a run may wait for a node before its job is failing.
const placementPatience = time.Minute

// UnplacedRun returns the newest run if it has waited long for a node and got none, or nil.
// With prohibit_overlap it also keeps every later run from being launched.
func (s *State) UnplacedRun() *Run {
	run := s.newestRun(func(r Run) bool { return r.Status != "pending" || s.Now.Sub(r.Launched()) > placementPatience })
	if run == nil || run.Status != "pending" {
		return nil
	}
	return run
}

// CurrentRun returns the newest run that is under way, or nil.
func (s *State) CurrentRun() *Run { return s.newestRun(func(r Run) bool { return !r.Ended() }) }

func (s *State) newestRun(fits func(Run) bool) *Run {
	for i, run := range slices.Backward(s.Runs) {
		// The runs of a purged job of the same ID stay listed.
		if run.CreateIndex > s.Created() && fits(run) {
			return &s.Runs[i]
		}
	}
	return nil
}

// NextLaunch returns when the schedule next launches the job, or zero if it does not.
func (s *State) NextLaunch(now time.Time) time.Time {
	if s.Kind() != Periodic || s.Stopped() {
		return time.Time{}
	}
	schedule := *s.Job.Periodic
	schedule.Canonicalize()
	zone, err := schedule.GetLocation()
	if err != nil || !*schedule.Enabled {
		return time.Time{}
	}
	var next time.Time
	// The schedule's own Next loses the others when one expression has run out.
	for _, expression := range append([]string{*schedule.Spec}, schedule.Specs...) {
		one := api.PeriodicConfig{SpecType: schedule.SpecType, Spec: &expression}
		at, _ := one.Next(now.In(zone)) // Nomad has accepted the expression
		if !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at.UTC()
		}
	}
	return next
}
