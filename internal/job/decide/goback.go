package decide

import (
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/spec"
)

// goBack is abort and rollback: hold the live spec, return to an earlier one, and
// follow that to its end.
func (p *pass) goBack() Step {
	if p.Job == nil {
		return noSuchJob()
	}
	p.catchUp()
	if p.Record.Step.Kind == record.Pace {
		return p.abortPace()
	}
	if p.Record.Step.Kind == record.Retry {
		if step, under := p.resume(); under {
			return step
		}
	}
	if !p.memory.Begun && !p.goingBack() {
		if step, refused := p.beginGoingBack(); refused {
			return step
		}
	}
	p.memory.Begun, p.memory.Watched = true, true
	if step, under := p.resume(); under {
		return step
	}
	hold := p.Record.Hold
	if p.SpecOf(hold.Version) == p.Spec() {
		return finish(Succeeded, "the rollout of version %d is stopped where it was, with %s; %s", hold.Version, p.Progress(), p.askAgain())
	}
	step := p.keepRunning()
	if step.Outcome.Good() {
		p.Record.Step = record.Step{}
		// What force --replace has made is the same spec, so nothing is held.
		if left := p.Stored(hold.Version); left == nil || !state.Alike(p.Job, left.Job) {
			step.Reason += "; the spec that it replaces is held until it changes, or until " + p.command("force")
		}
	}
	return step
}

// goingBack reports whether the same command was interrupted, and is to be finished.
func (p *pass) goingBack() bool {
	step, hold := p.Record.Step, p.Record.Hold
	return step.Kind == record.Revert && step.Created == p.Created() && hold.Version == step.From && hold.Outcome != record.Failed &&
		hold.Outcome != "" && (p.goal.To == nil || *p.goal.To == step.To) && p.Version() <= step.From+2 &&
		(p.Version() == step.From || p.Spec() == p.SpecOf(step.To))
}

func (p *pass) beginGoingBack() (Step, bool) {
	outcome, verb := record.Aborted, "aborted"
	pick := p.abortTarget
	if p.goal.Command == Rollback {
		outcome, verb, pick = record.RolledBack, "rolled back", p.rollbackTarget
	}
	to, step := pick()
	if step.Do != "" {
		return step, true
	}
	way := p.stepBackTo(to)
	hash, commit := p.liveHash()
	ended := record.Applied{Hash: hash, Commit: commit, Created: p.Created(), Version: p.Version(), Outcome: outcome}
	if p.Active() == nil && p.Failure() != "" && p.Record.Applied.Outcome != record.Aborted {
		ended.Outcome = record.Failed
	}
	if p.Unverified() {
		p.endVerification(record.Rejected)
	}
	p.Record = p.Record.Succeed(ended)
	// A record has one hold, and the newest spec in Git needs it most.
	if (hash != "" && !p.held() && p.goal.Behind == "") || p.Record.Hold.Outcome == "" {
		p.Record.Hold = record.Hold{Hash: hash}
	}
	p.Record.Hold.Version, p.Record.Hold.Outcome, p.Record.Hold.Reason = p.Version(), outcome, record.Brief(verb+" by "+p.goal.By)
	p.Record.Intent = record.Intent{}
	p.Record.Step = way
	return Step{}, false
}

// stepBackTo returns the step that leaves the live version.
func (p *pass) stepBackTo(to uint64) record.Step {
	if p.returnsThroughFence() {
		return record.Step{Kind: record.Pace, Created: p.Created(), From: p.Version(), Back: true}
	}
	return record.Step{Kind: record.Revert, Created: p.Created(), From: p.Version(), To: to}
}

// returnsThroughFence reports whether the live spec is taken back as it came: a strictly paced
// rollout lasts until its verdict.
func (p *pass) returnsThroughFence() bool {
	return p.goal.Command != Rollback && p.mayGoBack() && p.Unverified() && p.lastFence() != nil
}

func (p *pass) mayGoBack() bool {
	return p.goal.Settings.Failed != spec.FailedForward && p.goal.Settings.Failed != spec.FailedHold
}

// abortTarget returns the version to go back to, which is the live one if there is none.
func (p *pass) abortTarget() (uint64, Step) {
	unfinished := p.Active() != nil || len(p.With(state.Old)) > 0 || p.Unverified()
	switch {
	case p.Kind().Finishes():
		return 0, finish(Errored, "a batch job has no rollout to abort; end its run with `nomad job stop`")
	case !unfinished && p.Busy():
		return 0, wait(Progress, "the scheduler")
	case !unfinished && p.Record.Hold.Outcome == record.Aborted:
		return 0, finish(Unchanged, "version %d is already aborted", p.Record.Hold.Version)
	case !unfinished && p.Failure() == "":
		return 0, finish(Errored, "no rollout is under way: the job is %s; to return to an earlier spec, run %s", p.summary(), p.command("rollback"))
	}
	return p.wayBack(), Step{}
}

// wayBack returns the version that a rollout is taken back to, which is the live one if there is
// none, or if a fence leads back.
func (p *pass) wayBack() uint64 {
	if p.returnsThroughFence() {
		return p.Version()
	}
	if !p.mayGoBack() {
		p.warn("failed = %q says that going back is unsafe, so the job is not reverted", p.goal.Settings.Failed)
		return p.Version()
	}
	if v, inPlay := p.earlier(), p.inPlay(); v != nil && (inPlay[v.Spec] || (len(inPlay) < 2 && !p.returning())) {
		return v.Number
	}
	p.warn("there is no stable version to return to")
	return p.Version()
}

// earlier returns the last good version with another spec; one that still runs comes first.
func (p *pass) earlier() *state.Version {
	if v := p.fallback(); v != nil {
		return v
	}
	if len(p.With(state.Old)) > 0 {
		return nil
	}
	for i, v := range p.Versions {
		held := p.Record.Hold.Outcome != "" && v.Spec == p.SpecOf(p.Record.Hold.Version)
		if v.Spec != p.Spec() && p.Proven(v.Spec) && !held && v.Restorable() && !state.Alike(p.Job, v.Job) {
			return &p.Versions[i]
		}
	}
	return nil
}

func (p *pass) rollbackTarget() (uint64, Step) {
	v := p.earlier()
	if p.goal.To != nil {
		v = p.Stored(*p.goal.To)
	}
	inPlay := p.inPlay()
	switch {
	case v == nil && p.goal.To != nil:
		return 0, finish(Errored, "Nomad does not keep a version %d; %s lists those that it does", *p.goal.To, p.command("history"))
	case v == nil:
		return 0, finish(Errored, "Nomad keeps no earlier stable version with another spec; pick a version from %s, and name it with --to", p.command("history"))
	case v.Number == p.Version():
		return 0, finish(Unchanged, "version %d is the live one", v.Number)
	case v.Stage():
		return 0, finish(Errored, "version %d was a stage of a strictly paced rollout; name another from %s", v.Number, p.command("history"))
	case p.Kind().Finishes():
		return 0, finish(Errored, "a batch job is not rolled back, since that would run it again; change its spec in Git")
	case len(inPlay) < 2 || inPlay[v.Spec] || p.goal.AllowMixed:
	case len(p.With(state.Old)) == 0:
		return 0, wait(Gate, "%s of an older version to shut down", p.leaving()).unless(skipGate)
	default:
		return 0, finish(Blocked, "two other versions are running, and version %d would be a third; run %s first, or use --allow-mixed", v.Number, p.command("abort"))
	}
	return v.Number, Step{}
}
