package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

// Health is how a job runs. Package diff publishes these values.
type Health string

// The kinds of health.
const (
	Healthy           Health = "healthy"
	Complete          Health = "complete"
	Working           Health = "running"
	Rolling           Health = "rolling"
	AwaitingPromotion Health = "awaiting_promotion"
	Paused            Health = "paused"
	Stalled           Health = "stalled"
	Degraded          Health = "degraded"
	Failing           Health = "failing"
	Failed            Health = "failed"
	Stopped           Health = "stopped"
	Absent            Health = "absent"
)

// Grace is how long Nomad gets to do by itself what it should, before it counts as stalled.
const Grace = 2 * time.Second

// A Diagnosis is a job's health, and what makes it so.
type Diagnosis struct {
	Health Health
	Cause  string
}

// Diagnose says how the job runs. The setting says who is to promote its canaries.
func (s *State) Diagnose(setting spec.Canary) Diagnosis {
	switch {
	case s.Job == nil:
		return Diagnosis{Absent, "Nomad has no such job"}
	case s.Stopped():
		return Diagnosis{Stopped, "the job is stopped"}
	case Temporary(s.Job):
		return s.diagnosePaced()
	case s.Kind().Parent():
		return s.diagnoseUp()
	case s.Kind().Finishes():
		return s.diagnoseRun()
	case s.Verifying() && s.Failure() == "":
		return s.diagnoseVerification()
	case s.Active() != nil:
		return s.diagnoseDeployment(setting)
	}
	t := s.Tally()
	switch {
	case s.Whole():
		return s.diagnoseWhole()
	case s.Busy():
		return Diagnosis{Rolling, "the scheduler is at work"}
	case s.ExpiredInPause(s.Deployment()):
		return Diagnosis{Stalled, s.Failure() + ", with " + s.Progress()}
	case len(s.Misplaced()) > 0:
		return Diagnosis{Degraded, s.Explain("only " + s.Progress())}
	case s.Failure() != "":
		return Diagnosis{Failed, s.Explain(s.Failure() + ", with " + s.Progress())}
	case t.Old > 0 && t.Failed > 0:
		return Diagnosis{Failed, s.Explain("its rollout stopped halfway, with " + s.Progress())}
	case t.Old > 0 && !s.NextBatch() && t.Starting+t.Stopping == 0 && s.SinceActivity >= Grace:
		return Diagnosis{Stalled, "Nomad has left the rollout standing, with " + s.Progress()}
	case t.Old > 0:
		return Diagnosis{Rolling, s.Progress()}
	case t.Starting > 0 && t.Ready+t.Starting >= t.Desired && !slices.ContainsFunc(s.With(Starting), health.Alloc.Struggling):
		return Diagnosis{Rolling, s.Progress() + s.notUpYet()}
	}
	return Diagnosis{Degraded, s.Explain(s.Shortage())}
}

// notUpYet names a task that keeps a starting allocation from being up, after a colon.
func (s *State) notUpYet() string {
	for _, a := range s.With(Starting) {
		if !a.Up() && len(a.TaskStates) > 0 {
			return ": " + a.Trouble().Summary
		}
	}
	return ""
}

// diagnoseWhole judges a job whose allocations are all up, and may have yet to prove themselves.
func (s *State) diagnoseWhole() Diagnosis {
	unproven := s.Unproven()
	switch {
	case s.FailureStands() || (s.Failure() != "" && len(unproven) > 0):
		return Diagnosis{Failed, s.Explain(s.Failure())}
	case s.Open() && len(unproven) > 0 && !slices.ContainsFunc(unproven, health.Alloc.Overdue):
		return Diagnosis{Rolling, s.Explain(s.Progress())}
	}
	return s.diagnoseUp()
}

// diagnoseUp judges a job that lacks nothing.
func (s *State) diagnoseUp() Diagnosis {
	if cause := s.Failing(); cause != "" {
		return Diagnosis{Failing, cause}
	}
	return Diagnosis{Health: Healthy}
}

func (s *State) diagnoseDeployment(setting spec.Canary) Diagnosis {
	c := s.Canaries()
	switch {
	case s.Paused():
		return Diagnosis{Paused, strings.TrimSuffix("its deployment is paused, with "+s.Progress()+"; "+s.PauseDeadline(), "; ")}
	case c.Crashed:
		return Diagnosis{Stalled, s.Explain("a canary crashed after it was healthy, and Nomad does not replace it")}
	case s.CanaryForgotten():
		return Diagnosis{Stalled, "a canary is missing, and Nomad does not replace it"}
	case c.Unwell != "":
		return Diagnosis{Failing, c.Unwell}
	case s.Overcounted():
		return Diagnosis{Stalled, "the full count is healthy, but its deployment waits for more allocations than that"}
	case c.Ready() && !c.Automatic(setting):
		return Diagnosis{AwaitingPromotion, s.Progress()}
	case c.Ready() && s.SinceActivity >= Grace && c.AutoInSpec && !c.Auto:
		return Diagnosis{Stalled, "its canaries are healthy, and no run of jobctl has promoted them"}
	case c.Ready() && s.SinceActivity >= Grace && c.Replaced:
		return Diagnosis{Stalled, "its canaries are healthy, but auto_promote is stuck because one of them was replaced"}
	case c.Ready() && s.SinceActivity >= Grace && c.Auto:
		return Diagnosis{Stalled, "its canaries are healthy, but auto_promote has missed that, as it does after a pause"}
	case c.Ready() && s.SinceActivity >= Grace:
		return Diagnosis{Stalled, `its canaries are healthy, and no run of jobctl has promoted them as canary = "auto" asks`}
	}
	return Diagnosis{Rolling, s.Explain(s.Progress())}
}

func (s *State) diagnoseRun() Diagnosis {
	t := s.Tally()
	blocked := len(s.Placement()) > 0
	recorded := s.Record.Applied.Outcome
	switch {
	case s.Applied() && recorded == record.Succeeded:
		return Diagnosis{Health: Complete}
	case t.Starting+t.Old > 0 || s.Busy() || (s.Kind() == Sysbatch && t.Stopping > 0):
		// A sysbatch allocation that is stopping may yet turn out to have been cut short.
		return Diagnosis{Working, s.Explain(s.Progress())}
	case t.Ready == t.Desired && !blocked && (t.Desired > 0 || s.Kind() == Batch):
		return Diagnosis{Health: Complete}
	case s.Applied() && recorded == record.Failed:
		return Diagnosis{Failed, s.Explain("its run failed")}
	case s.Kind() == Sysbatch && blocked:
		return Diagnosis{Failed, s.Explain("it cannot be placed")}
	case ptr.Value(s.Job.Status) != "dead" && (s.Kind() == Batch || s.SinceActivity < Grace):
		// Nomad calls a job dead only when no reschedule or placement is left to come.
		return Diagnosis{Working, s.Explain(s.Progress())}
	case t.Desired == 0 && s.Displaced:
		return Diagnosis{Failed, "it cannot be placed: " + matchesNoNode}
	case t.Desired == 0 && s.KeptItsResult():
		return Diagnosis{Health: Complete}
	case t.Failed == 0 && len(s.Evals) == 0:
		// Garbage collection has taken the allocations, and the result with them.
		return Diagnosis{Health: Complete}
	}
	return Diagnosis{Failed, s.Explain("its run failed, with " + s.Progress())}
}

// KeptItsResult reports whether the last run of a sysbatch job succeeded and still counts.
// Nomad does not run one again for a version that leaves its tasks as they are.
func (s *State) KeptItsResult() bool {
	if s.Kind() != Sysbatch || len(s.Allocs) == 0 || s.Displaced {
		return false
	}
	last := s.Allocs[len(s.Allocs)-1]
	return last.CreateIndex > s.Created() && !slices.ContainsFunc(s.Allocs, func(a health.Alloc) bool {
		return a.JobVersion == last.JobVersion && a.CreateIndex > s.Created() && (!a.Succeeded() || !a.Wanted())
	})
}

// Progress says how far the live spec has come.
func (s *State) Progress() string {
	t, c := s.Tally(), s.Canaries()
	if s.Open() && s.Active() == nil {
		// No deployment holds these back from counting.
		young := min(t.Ready, max(0, len(s.Unproven())-t.Starting))
		t.Ready, t.Starting = t.Ready-young, t.Starting+young
	}
	text := fmt.Sprintf("%d of %d healthy", t.Ready, t.Desired)
	if c.Wanted > 0 {
		text = fmt.Sprintf("%d of %s healthy", c.Healthy, words.Count(c.Wanted, "canary", "canaries"))
	} else if s.Kind().Finishes() {
		text = fmt.Sprintf("%d of %d complete", t.Ready, t.Desired)
	}
	starting := "starting"
	if s.Kind().Finishes() {
		starting = "running"
	}
	for _, part := range []struct {
		n    int
		word string
	}{{t.Starting, starting}, {t.Failed, "failed"}, {t.Old, "old"}} {
		if part.n > 0 {
			text += fmt.Sprintf(", %d %s", part.n, part.word)
		}
	}
	if c.AllHealthy() && len(c.Lagging) > 0 {
		text += ", and group " + words.List(c.Lagging) + " not healthy"
	}
	return text
}

const matchesNoNode = "it matches no node that is ready and eligible; check its datacenters, node pool, drivers and constraints"

// Shortage says what a job that is not whole lacks.
func (s *State) Shortage() string {
	switch missing := s.Missing(); {
	case s.Nowhere() && s.Expected == nil:
		return "it runs on no node"
	case s.Nowhere():
		return matchesNoNode
	case len(missing) > 0:
		return "no allocation on " + words.List(missing)
	}
	return "only " + s.Progress()
}

// Explain adds to a symptom what the observation shows of its cause.
func (s *State) Explain(symptom string) string {
	if reasons := slices.Concat(s.SilentNodes(), s.Misplaced(), s.Placement()); len(reasons) > 0 {
		return symptom + ": " + strings.Join(reasons, "; ")
	}
	if troubled := s.Troubled(); len(troubled) > 0 {
		return symptom + ": " + troubled[len(troubled)-1].Trouble().Summary
	}
	return symptom
}
