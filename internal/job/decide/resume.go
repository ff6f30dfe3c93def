package decide

import (
	"slices"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

// resume goes on with a change of several writes, whichever run began it. It drops
// the step from the record once that is done, or the job has moved on without it.
func (p *pass) resume() (Step, bool) {
	step := p.Record.Step
	switch {
	case step.Kind == "":
	case step.Created != p.Created() && step.Kind != record.Renew:
		p.Record.Step = record.Step{}
	case step.Kind == record.Retry:
		return p.resumeRetry()
	case step.Kind == record.Revert:
		return p.resumeRevert()
	case step.Kind == record.Pace:
		return p.resumePace()
	case step.Kind != record.Renew && step.Kind != record.Launch:
		return finish(Errored, "its record has a step %q under way, which this jobctl does not know; upgrade jobctl", step.Kind), true
	}
	return Step{}, false
}

// resumeRevert keeps the step until the revert has rolled out, so that any run knows
// to promote its canaries.
func (p *pass) resumeRevert() (Step, bool) {
	from, to := p.Record.Step.From, p.Record.Step.To
	revert := p.revert(to, "reverting to version %d", to)
	switch {
	case p.Stored(to) == nil || p.Stopped():
	case p.Version() == from && p.Active() != nil:
		fail := act(FailDeployment, "failing the deployment of version %d", from)
		if to != from {
			fail = fail.then(revert.Reason, followIt)
		}
		return fail, true
	case p.Version() == from && state.AutoReverted(p.Deployment()):
		return wait(Scheduler, "Nomad's own revert"), true
	case p.Version() == from && to != from:
		return revert.then(followIt), true
	case p.Version() == from:
	case p.Spec() != p.SpecOf(to):
		if p.Version() == from+1 && state.AutoReverted(p.DeploymentOf(from)) && to != from {
			if inPlay := p.inPlay(); len(inPlay) > 1 && !inPlay[p.SpecOf(to)] {
				p.warn("auto_revert went to another version first, so three versions may run")
			}
			return revert, true
		}
	case p.Busy() || p.Active() != nil || (len(p.With(state.Old)) > 0 && p.Failure() == ""):
		return Step{}, false
	}
	p.Record.Step = record.Step{}
	return Step{}, false
}

// revert returns to a version's spec. Nomad's own revert would also bring back its
// counts, so where a scaler has moved on since, the job is registered instead.
func (p *pass) revert(to uint64, format string, args ...any) Step {
	step := act(Revert, format, args...)
	step.Version = to
	stored := p.Stored(to)
	if stored == nil {
		return step
	}
	job := p.fromLive(stored.Job).job
	for _, g := range job.TaskGroups {
		if d := p.goal.Desired; d != nil && slices.Contains(d.Uncounted, ptr.Value(g.Name)) && p.Group(*g.Name) != nil {
			g.Count = nil
		}
	}
	compare.KeepCounts(job, p.Job)
	for i, g := range job.TaskGroups {
		if state.CountOf(g) != state.CountOf(stored.Job.TaskGroups[i]) {
			step.Job = job
		}
	}
	return step
}
