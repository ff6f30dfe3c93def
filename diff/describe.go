package diff

import (
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

// observed describes a job by the cluster alone, and the record as that has settled it.
func observed(s *state.State, r record.Record, settings spec.Settings) *Job {
	settled := *s
	settled.Record = r
	diagnosis, t := settled.Diagnose(settings.Canary), s.Tally()
	j := &Job{
		Key: Key(s.Key), File: r.File, Type: string(s.Kind()), Action: None,
		Health: Health(diagnosis.Health), Cause: diagnosis.Cause, Version: s.Version(), Index: s.Index(),
		Progress:   Progress(t.Progress()),
		Deployment: s.DeploymentID(), Commit: commitOf(&settled, s.Version()),
	}
	j.addVerifications(liveVerifications(&settled, settings.Verify))
	switch j.Health {
	case Complete:
		j.Progress.Ready = j.Progress.Desired
	case AwaitingPromotion:
		j.Waits = []string{"a promotion"}
	case Degraded, Failed, Stalled:
		j.Missing = s.Missing()
	default:
	}
	if j.Health != Healthy && j.Health != Complete && j.Health != Failing {
		j.Placement = s.Placement()
	}
	if by := r.Suspension; by != (record.Suspension{}) && !r.SuspensionOver(time.Now()) {
		j.Suspended = &Suspension{By: by.By, Reason: by.Reason, Since: time.Unix(by.Since, 0).UTC(), Until: r.SuspendedUntil()}
	}
	return j
}

// commitOf returns the latest commit that the ledger has for a version's spec, so a
// revert has that of the version it repeats.
func commitOf(s *state.State, version uint64) string {
	for _, past := range slices.Backward(s.Record.Outcomes(s.Created())) {
		if s.SpecOf(past.Version) == s.SpecOf(version) {
			return past.Commit
		}
	}
	return ""
}

func (a *assessor) untracked(s *state.State) *Job {
	j := observed(s, decide.CurrentRecord(s, nil), spec.Settings{})
	j.Sync, j.Reason, j.Settled = Untracked, "not in the source", true
	if a.broken[j.File] {
		j.Reason = "its file does not load"
	}
	if j.Suspended != nil {
		j.Sync = Suspended
	}
	a.mask(j, s)
	return j
}

func (a *assessor) describe(s *state.State, want *spec.Spec, d *state.Desired, step decide.Step) *Job {
	j := observed(s, decide.CurrentRecord(s, d), want.Settings)
	j.Spec, j.File, j.Type = want, want.File, string(state.KindOf(want.Job))
	j.Action, j.Sync, j.Reason = Action(step.Verdict.Action), Sync(step.Verdict.Sync), step.Verdict.Reason
	j.Settled = step.Outcome.Good() && !s.Leased && step.Record.Equal(a.goals.For(decide.Apply, want.ID, want, s.Record).Cover(s.Record, want.File))
	j.Warnings = step.Warnings
	j.Duration += step.Verdict.Duration
	if step.Verdict.Verifies {
		j.addVerifications(plannedVerifications(want.Settings.Verify))
	}
	if j.Health == Absent && j.Action == None {
		j.Health, j.Cause = Complete, ""
	}
	switch submits := j.Action == Create || j.Action == Update; {
	case step.Do == decide.Wait && (step.For == decide.Gate || step.For == decide.Person):
		j.Waits = []string{step.Reason}
	case submits && state.Temporary(s.Job):
		j.Waits = []string{"`jobctl apply` to go on with it, or `jobctl abort " + s.Key.Argument() + "` to unwind it"}
	case submits && step.Do == decide.Wait:
		j.Waits = []string{step.Reason}
	case submits && step.Do != decide.Submit:
		j.Waits = []string{"jobctl, which starts by " + step.Reason}
	case submits:
		j.Waits = nil
	}
	if len(d.Unsupported) > 0 {
		j.Warnings = append(j.Warnings, "Nomad "+s.Release()+" ignores "+words.List(d.Unsupported))
	}
	if d.Live && want.Volatile() {
		j.Warnings = append(j.Warnings, "random and clock values, such as those from uuidv4() or bcrypt(), stay as they are while the spec is unchanged; to replace every allocation, run `jobctl force --replace "+s.Key.Argument()+"`")
	}
	a.mask(j, s)
	return j
}

// redactorOf returns a redactor that also knows the secrets in the job's versions, and the values of Variables.
func (a *assessor) redactorOf(s *state.State) *redact.Redactor {
	jobs := make([]*api.Job, len(s.Versions))
	for i, v := range s.Versions {
		jobs[i] = v.Job
	}
	return a.redactor.With(jobs...).WithValues(&a.cluster.Client.Values)
}

// mask hides secrets in the texts that quote task events.
func (a *assessor) mask(j *Job, s *state.State) {
	if j.Cause == "" && j.Action == None {
		return
	}
	r := a.redactorOf(s)
	j.Cause, j.Reason = r.Text(j.Cause), r.Text(j.Reason)
	for _, texts := range [][]string{j.Waits, j.Placement} {
		for i := range texts {
			texts[i] = r.Text(texts[i])
		}
	}
}
