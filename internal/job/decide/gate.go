package decide

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

const skipGate = "--allow-mixed skips the gate"

// inPlay returns the specs that run, or that the scheduler may start at any moment.
func (p *pass) inPlay() map[state.SpecID]bool {
	specs := p.Running()
	idle := p.Stopped() || (state.Is(p.Deployment(), api.DeploymentStatusFailed) && p.Kind() == state.Service)
	if p.Job != nil && !idle && !p.Kind().Finishes() {
		specs[p.Spec()] = true
	}
	return specs
}

// gate returns what has to happen before the candidate can be submitted with no more
// than two versions running. It is closed until then.
func (p *pass) gate(c candidate) (step Step, closed bool) {
	if p.Kind().Parent() || (c.spec != "" && !p.Kind().Finishes()) {
		return Step{}, false
	}
	if c.rescue && len(p.inPlay()) <= 1 {
		return Step{}, false
	}
	observed := *p
	record := p.Record
	if step, closed = p.obstacle(); closed && p.goal.AllowMixed {
		*p = observed
		p.Record = record
		p.warn("--allow-mixed skips the gate, so more than two versions may run")
		return Step{}, false
	}
	return step, closed
}

func (p *pass) superseding() bool {
	return p.goal.Supersede || p.goal.Settings.Pending == spec.PendingSupersede
}

func (p *pass) obstacle() (Step, bool) {
	if step, under := p.behindVerification(); under {
		return step, true
	}
	running := len(p.Running())
	switch {
	case p.Job == nil || p.Stopped():
	case p.Kind().Finishes():
		if !p.superseding() && (running > 0 || p.Busy()) {
			return wait(Gate, "the run of version %d to end (%s)", p.Version(), p.Progress()).unless("--supersede ends that run"), true
		}
	case p.Busy():
		return wait(Gate, "the scheduler to finish with version %d", p.Version()), true
	case (running == 0 && !p.Paused()) || p.Overcounted():
		// Whatever its deployment waits for, nothing runs beside the new spec.
	case p.Active() != nil:
		return p.behindDeployment(), true
	case len(p.With(state.Old)) > 0:
		if step, closed := p.behindMixed(); closed || running > 1 {
			return step, closed
		}
	}
	if running > 1 || p.leavesBesideCrashed() {
		return wait(Gate, "%s of an older version to shut down", p.leaving()).unless(skipGate), true
	}
	return Step{}, false
}

// leavesBesideCrashed reports whether one spec is shutting down while another has only crashed
// allocations. Beside new canaries, Nomad reschedules those with their own version.
func (p *pass) leavesBesideCrashed() bool {
	return !p.Stopped() && slices.ContainsFunc(p.Unreplaced(), func(crashed health.Alloc) bool {
		ofAnother := func(leaving health.Alloc) bool { return p.SpecOfAlloc(leaving) != p.SpecOfAlloc(crashed) }
		return slices.ContainsFunc(p.ShuttingDown(), ofAnother)
	})
}

// behindVerification gets the live spec its verdict, or the next would have no known way back.
func (p *pass) behindVerification() (Step, bool) {
	if p.superseding() || p.goal.AllowMixed {
		return Step{}, false
	}
	step, under := p.verifyLive()
	if step.For == Verification {
		step.WayOut = "to drop that rollout, use --supersede or " + p.command("abort")
	}
	return step, under
}

func (p *pass) leaving() string {
	return words.Count(max(1, len(p.ShuttingDown())), "allocation", "allocations")
}

func (p *pass) behindDeployment() Step {
	version, canaries := p.Version(), p.Canaries()
	supersede := "to drop that rollout, use --supersede or " + p.command("abort")
	returning := p.returning() && (p.Record.Step.Kind == record.Revert || p.goal.Settings.Failed == "" || p.goal.Settings.Failed == spec.FailedRevert)
	decision := p.promotion(canaries, false, returning)
	hopeless := canaries.Crashed || canaries.Rejected
	switch {
	case returning && decision == promoteNow && !p.Paused():
		return p.promoteCanaries(canaries)
	case (returning || !p.superseding()) && p.mayPlaceCanary():
		return p.placeCanary()
	case returning && !p.Paused() && !hopeless:
		return wait(Gate, "the revert, version %d, to roll out (%s)", version, p.Progress()).unless(skipGate)
	case p.superseding() || (hopeless && !p.Paused()):
		if applied := &p.Record.Applied; p.Applied() && applied.Outcome == record.Open {
			applied.Outcome = record.Superseded
		}
		return act(FailDeployment, "failing the unfinished deployment of version %d", version)
	case p.Paused():
		return wait(Person, "the paused deployment of version %d", version).unless(p.command("resume") + " lets it go on; " + supersede)
	case decision == refused:
		return wait(Person, "a decision on the canaries of version %d (%s)", version, canaries.Unwell).unless(supersede)
	case decision == needsPerson:
		return wait(Person, "the canaries of version %d to be promoted", version).unless(p.command("promote") + " does that; " + supersede)
	case decision == promoteNow:
		return p.promoteCanaries(canaries)
	}
	return wait(Gate, "the rollout of version %d to end (%s)", version, p.Explain(p.Progress())).unless(supersede)
}

// returning reports whether the live version is a revert: jobctl's own, or Nomad's
// after a failure.
func (p *pass) returning() bool {
	if step := p.Record.Step; step.Kind == record.Revert && p.Version() > step.From {
		return true
	}
	return p.Version() > 0 && state.AutoReverted(p.DeploymentOf(p.Version()-1))
}

// behindMixed handles old allocations that no deployment is replacing.
func (p *pass) behindMixed() (Step, bool) {
	current := p.With(state.Ready, state.Starting, state.Unhealthy)
	failed := p.Failure() != "" || len(p.With(state.Crashed, state.Unhealthy)) > 0
	switch {
	case (failed || len(p.Misplaced()) > 0) && len(p.Running()) == 1:
		return Step{}, false
	case failed && len(current) == 0 && len(p.ShuttingDown()) > 0:
		return wait(Gate, "%s of the failed version %d to shut down", p.leaving(), p.Version()).unless(skipGate), true
	case failed || (p.superseding() && !p.returning()):
		return p.halfway()
	}
	step := p.drive()
	if step.Do == Wait {
		step = wait(Gate, "the rollout of version %d to end (%s)", p.Version(), p.Progress()).unless("--supersede reverts it")
	}
	if step.Do == Finish {
		return p.halfway()
	}
	return step, true
}

// halfway handles a rollout that has stopped with two versions running.
func (p *pass) halfway() (Step, bool) {
	version := p.Version()
	target := p.fallback()
	switch {
	case p.goal.Settings.Failed == spec.FailedHold:
		return finish(Blocked, `version %d failed halfway and failed = "hold" leaves it so; finish it with %s, undo it with %s, or use --allow-mixed`,
			version, p.command("force"), p.command("rollback")), true
	case p.goal.Settings.Failed == spec.FailedForward:
		p.warn(`version %d failed halfway and failed = "forward" goes on from there, so three versions may run`, version)
	case target == nil || p.memory.Reverted:
		p.warn("version %d failed halfway and there is no stable version to return to, so three versions may run", version)
	default:
		p.memory.Reverted = true
		p.Record.Step = record.Step{Kind: record.Revert, Created: p.Created(), From: version, To: target.Number}
		return p.revert(target.Number, "reverting to version %d, since version %d stopped halfway", target.Number, version), true
	}
	return Step{}, false
}

// fallback returns the newest proven version whose allocations still run beside the
// live one's, or nil. Going back to any other would add a version.
func (p *pass) fallback() *state.Version {
	running := p.Running()
	for i, v := range p.Versions {
		// Two specs that both fail must not take turns.
		bounces := !ptr.Value(v.Job.Stable) && p.Returned(v.Number)
		if v.Spec != p.Spec() && running[v.Spec] && p.Proven(v.Spec) && !bounces && v.Restorable() {
			return &p.Versions[i]
		}
	}
	return nil
}
