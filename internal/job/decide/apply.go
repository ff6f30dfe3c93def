package decide

import (
	"cmp"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/job/verify"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/spec"
)

func (p *pass) apply() Step {
	if step, refused := p.refuse(); refused {
		return step
	}
	d := p.goal.Desired
	if !p.memory.Covered {
		p.catchUpPrune()
		// Once only, or runs of unrelated commits would take turns as they wait.
		p.Record, p.memory.Covered = p.goal.Cover(p.Record, d.File), true
	}
	p.catchUp()
	if !p.memory.Following && !p.held() && p.Record.Step.Kind != record.Revert {
		p.Record.Hold = record.Hold{}
	}
	p.verdict = p.compare()
	if step, under := p.resume(); under {
		return p.asHeal(step)
	}
	switch {
	case p.live() && p.Kind().Finishes() && p.mayRetry() && !p.memory.Following && p.Diagnose("").Health == state.Failed:
		return p.asHeal(p.rerun())
	case p.live() || p.scaledMeanwhile():
		return p.asHeal(p.keepLive())
	case p.held() && (!p.goal.RetryFailed || p.memory.Following):
		return p.leaveHeld(p.askAgain())
	case p.memory.Following:
		return p.overtaken()
	case p.ranBefore():
		return p.staysFinished()
	case p.verdict.Sync == Drift && p.goal.Settings.Drift == spec.DriftReport:
		p.verdict.Action = Hold
		return p.leave(Drifted, p.verdict.Reason, `drift = "report" leaves it so`)
	case p.goal.Frozen != "":
		return p.leaveFrozen()
	case p.verdict.Sync != Drift && p.goal.Withheld != "":
		return p.leave(Blocked, "not applied, since "+p.goal.Withheld, "it is applied once that job is well")
	}
	return p.submit(p.fromGit(), p.verdict.Reason)
}

// scaledMeanwhile reports whether the rollout that the run follows goes on at another count.
func (p *pass) scaledMeanwhile() bool {
	return p.followsLive() && !p.Stopped()
}

// keepLive adopts the live job as the spec in Git, and sees it through.
func (p *pass) keepLive() Step {
	if p.live() {
		p.adopt()
	}
	if !p.memory.Following {
		p.follow(p.Version())
	}
	return p.conclude(p.keepRunning())
}

func (p *pass) adopt() {
	d, applied := p.goal.Desired, p.Record.Applied
	next := record.Applied{Hash: d.Hash, Commit: p.goal.Commit.ID, Created: p.Created(), Version: p.Version(), Outcome: record.Adopted}
	switch {
	case p.Applied() && applied.Outcome != record.Superseded && applied.Outcome != record.Pruned:
		next = applied
		next.Hash = d.Hash
	case p.Verdict() == record.Rejected:
		next.Outcome = applied.Outcome // a scale or a revert by hand does not overturn that
	case p.returnedUnverified():
		next.Outcome = record.Open
		p.noteUnverified(d.Hash)
	case p.Active() != nil || p.Busy() || p.Kind().Finishes() || len(p.With(state.Old)) > 0:
		next.Outcome = record.Open
	case p.Unverified():
		next.Outcome = record.Open // to stop and start it by hand is no verdict
	}
	p.keepVerification(d)
	if applied.Hash == d.Hash {
		next.Commit = applied.Commit
	}
	if d.Live {
		next.Index, next.Counts = proof(d, p.Index()), d.Counts
	}
	p.Record = p.Record.Succeed(next)
}

// proof returns the index that spares later runs the comparison. A server that drops
// part of the spec gives none, so that the rest is applied once it is upgraded.
func proof(d *state.Desired, index uint64) uint64 {
	if len(d.Unsupported) > 0 {
		return 0
	}
	return index
}

// conclude records how the rollout of the live version ended.
func (p *pass) conclude(step Step) Step {
	if step.Do != Finish {
		return step
	}
	if step.Outcome == Failed && p.brokeUnverified() {
		return p.takeBack(verify.Judgement{Note: p.Record.Notes.Verification.Ended(record.Rejected), Failure: "its allocations failed before it was verified"})
	}
	p.endRenewal()
	switch applied := &p.Record.Applied; {
	case step.Outcome.Good():
		if p.Applied() && (applied.Outcome != record.Adopted || p.Failure() != "") {
			applied.Outcome = record.Succeeded
		}
		if p.holdsLive() {
			p.Record.Hold = record.Hold{}
		}
	case step.Outcome == Failed && p.Applied() && applied.Outcome == record.Open:
		p.fail(cmp.Or(p.Failure(), "its allocations failed"))
	case step.Outcome == Exhausted && p.memory.Sent != nil && p.Applied() && applied.Outcome == record.Succeeded && p.Kind() == state.Service:
		p.fail("its deployment ended short of the count")
	}
	return step
}

// holdsLive reports whether the held spec is the live one.
func (p *pass) holdsLive() bool {
	hold := p.Record.Hold
	// After a second step back, the hold has the hash of one spec and the version of another.
	hash, _ := p.liveHash()
	named := p.SpecOf(hold.Version) == p.Spec() && (hold.Hash == "" || hold.Hash == hash)
	return hold.Outcome != "" && ((p.held() && p.live()) || named)
}

func (p *pass) leaveHeld(advice string) Step {
	step := p.leave(Failed, p.heldBecause(), advice)
	if hold := p.Record.Hold; step.Do != Finish && p.memory.Following {
		p.warn("version %d is over (%s); following the return to an earlier spec", hold.Version, hold.Reason)
	}
	return step
}

// leave keeps whatever is live running, and then ends the run with outcome.
func (p *pass) leave(outcome Outcome, reason, advice string) Step {
	if p.Job == nil || p.Stopped() || p.Kind().Finishes() {
		return finish(outcome, "%s; %s", reason, advice)
	}
	step := p.keepRunning()
	switch {
	case step.Do != Finish && step.For != Person && step.For != Promotion:
		return step
	case step.Outcome.Good() && outcome == Failed:
		step = finish(outcome, "%s; version %d is live and healthy; %s", reason, p.Version(), advice)
		step.HeldOnPurpose = p.Record.Hold.Outcome == record.RolledBack || p.Record.Hold.Outcome == record.Aborted
		return step
	case step.Outcome.Good():
		return finish(outcome, "%s; %s", reason, advice)
	case step.Outcome == Exhausted && p.verdict.Frozen:
		outcome = Exhausted
	case step.Outcome == Failed || step.Outcome == Exhausted:
		outcome = Failed
	}
	return finish(outcome, "%s; %s. As for the live version %d: %s", reason, advice, p.Version(), step.Reason)
}

// overtaken ends a run whose spec was live and no longer is.
func (p *pass) overtaken() Step {
	version := p.memory.Version
	switch d := p.DeploymentOf(version); {
	case p.Job == nil || p.memory.Created != p.Created():
		return finish(Blocked, "the job was purged during its rollout; run this again to bring it back")
	case p.ExpiredInPause(d):
		return expiredInPause(version)
	case state.Is(d, api.DeploymentStatusFailed):
		return finish(Failed, "version %d did not roll out: %s; version %d has taken its place", version, state.DeploymentFailure(d), p.Version())
	case p.leftUnverified(version) && !p.Stopped():
		return finish(Blocked, "someone submitted version %d before version %d was verified; %s shows what happened", p.Version(), version, p.command("history"))
	case state.Is(d, api.DeploymentStatusSuccessful) && p.ranInFull(d) && !p.leftUnverified(version):
		return finish(Succeeded, "version %d became healthy; someone has since submitted version %d", version, p.Version())
	case p.Stopped():
		return finish(Blocked, "someone stopped the job during the rollout of version %d; run this again to start it", version)
	}
	return finish(Blocked, "someone submitted version %d before version %d was seen healthy; %s shows what happened", p.Version(), version, p.command("history"))
}

// ranInFull checks a successful deployment, which can be short of the count.
func (p *pass) ranInFull(d *api.Deployment) bool {
	stored := p.Stored(d.JobVersion)
	if stored == nil {
		return false
	}
	for _, g := range stored.Job.TaskGroups {
		if deployed := d.TaskGroups[ptr.Value(g.Name)]; state.CountOf(g) > 0 && (deployed == nil || deployed.HealthyAllocs < state.CountOf(g)) {
			return false
		}
	}
	return true
}
