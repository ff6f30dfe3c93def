package decide

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// force takes the least disruptive step that gets the job running, or runs it again.
func (p *pass) force() Step {
	if p.goal.Foreign(p.Record) {
		p.goal.Desired = nil
	}
	if s := p.Record.Suspension; s != (record.Suspension{}) {
		p.warn("the job was %s, and stays so for apply and sync", suspended(p.Record))
	}
	p.catchUp()
	if step, under := p.resume(); under {
		return step
	}
	p.rejoin()
	if p.memory.Following {
		return p.followForced()
	}
	d := p.goal.Desired
	switch {
	case p.Job == nil && d == nil:
		return finish(Errored, "there is no such job, in Nomad or in Git")
	case p.Kind() == state.Parameterized && !p.Stopped():
		return finish(Errored, "a parameterized job runs when it is dispatched: `nomad job dispatch -namespace %s %s`", words.ShellWord(p.Key.Namespace), words.ShellWord(p.Key.ID))
	case p.frozenOut() && !p.live() && p.Stopped():
		p.warn("the spec in Git is left out, since the job is %s", p.goal.Frozen)
		return p.begin(p.rescue(p.fromLive(p.beforeStop())), "starting the stopped job")
	case d != nil && !p.live() && (p.Job == nil || p.Stopped() || p.held()):
		return p.forceGit()
	case p.Stopped():
		return p.begin(p.rescue(p.fromLive(p.beforeStop())), "starting the stopped job")
	}
	if d != nil && !p.live() {
		p.warn("the spec in Git differs from the live job; force works on the live one, and `jobctl apply` rolls out the other")
	}
	switch {
	case p.Kind() == state.Periodic:
		return p.launch()
	case p.Kind().Finishes():
		return p.rerun()
	case p.goal.Command == Replace:
		return p.replace()
	}
	p.follow(p.Version())
	return p.followForced()
}

// rejoin follows the version that an interrupted force has made, instead of making another.
func (p *pass) rejoin() {
	step := p.Record.Step
	if step.Kind != record.Renew || p.memory.Following || p.Job == nil || (step.Created == p.Created() && p.Version() == step.From) {
		return
	}
	if applied := p.Record.Applied; applied.Created == p.Created() && (applied.Version > step.From || step.Created != p.Created()) {
		p.follow(applied.Version)
		p.memory.Watched, p.memory.Begun = true, true
	}
}

func (p *pass) followForced() Step {
	applied := p.Record.Applied
	replaced := !p.followsLive() || p.Stopped()
	switch {
	case replaced && applied.Outcome == record.Failed && p.Record.Hold.Version >= p.memory.Version:
		step := p.leaveHeld("fix the cause, then run " + p.command("force"))
		if step.Do == Finish {
			p.Record.Step = record.Step{}
		}
		return step
	case replaced:
		p.endRenewal()
		return p.overtaken()
	case p.Kind() == state.Periodic:
		return p.launch()
	}
	step := p.conclude(p.keepRunning())
	if step.Outcome == Unchanged && !p.Kind().Finishes() {
		step.Reason += "; there is nothing to do. To replace every allocation, run " + p.command("force --replace")
	}
	return step
}

// begin submits a forced version, and notes that it has, for a run that takes over.
func (p *pass) begin(c candidate, reason string) Step {
	step := p.submit(c, reason)
	if step.Do == Submit && p.Record.Step.Kind != record.Pace {
		p.renewing()
	}
	return step.then(followIt)
}

func (p *pass) renewing() {
	p.memory.Begun = true
	p.Record.Step = record.Step{Kind: record.Renew, Created: p.Created(), From: p.Version()}
}

// endRenewal leaves nothing for a later force to carry on.
func (p *pass) endRenewal() {
	if p.Record.Step.Kind == record.Renew {
		p.Record.Step = record.Step{}
	}
}

func (p *pass) rescue(c candidate) candidate {
	c.rescue = true
	return c
}

func (p *pass) forceGit() Step {
	if p.goal.Behind != "" {
		step, _ := p.refuse()
		return step
	}
	if p.frozenOut() {
		return p.refuseFrozen("the spec in Git is not submitted")
	}
	c := p.rescue(p.fromGit())
	switch {
	case p.goal.Command == Replace && p.Job != nil && !p.Stopped():
		c.rescue = false
		p.warn("%s; to replace the allocations of the live version instead, run this outside the repository", p.heldBecause())
		return p.begin(p.renewed(c), "submitting the held spec again, and replacing every allocation")
	case p.Stopped() && p.held() && !p.goal.Desired.Matches[p.Version()]:
		p.warn("%s; to start the version that ran last instead, run this outside the repository", p.heldBecause())
		return p.begin(c, "starting the stopped job with the held spec")
	case p.Stopped() && p.Kind() == state.Sysbatch:
		return p.begin(p.renewed(c), "running the stopped job again")
	case p.Stopped() && !p.goal.Desired.Matches[p.Version()]:
		return p.begin(c, "starting the stopped job with the spec in Git, which differs from the one that ran last")
	case p.Stopped():
		return p.begin(c, "starting the stopped job")
	case p.Job == nil:
		return p.begin(c, "submitting the spec in Git, since Nomad has no such job")
	}
	return p.begin(c, "submitting the held spec again")
}

// beforeStop returns the job as it last ran, since a stop also turns scaling policies off.
func (p *pass) beforeStop() *api.Job {
	if i := slices.IndexFunc(p.Versions, func(v state.Version) bool { return !ptr.Value(v.Job.Stop) }); i == 1 && p.Versions[i].Spec == p.Spec() {
		return p.Versions[i].Job
	}
	return p.Job
}

func (p *pass) replace() Step {
	// The gate may revert the job first, and the spec to replace is still this one.
	if p.memory.Base == nil {
		p.memory.Base = p.Job
	}
	c := p.fromLive(p.memory.Base)
	if d := p.goal.Desired; d != nil && d.Matches[ptr.Value(p.memory.Base.Version)] {
		c.hash = d.Hash
	}
	return p.begin(p.renewed(c), "replacing every allocation, at the pace of the job's update block")
}

func (p *pass) rerun() Step {
	waitsForRestart := p.Kind() == state.Sysbatch && slices.ContainsFunc(p.With(state.Starting), delayed)
	switch {
	case p.Diagnose("").Health == state.Working && !waitsForRestart:
		p.follow(p.Version())
		return p.followForced()
	case p.Kind() == state.Sysbatch:
		// Only a changed spec runs again on nodes where it has finished.
		return p.begin(p.rescue(p.renewed(p.fromLive(p.Job))), "running the job again on every node")
	}
	p.intend(p.liveHash())
	p.renewing()
	step := act(Rescale, "running the job again")
	step.Group = p.scalable()
	return step.then("following the run to its result")
}

func (p *pass) launch() Step {
	if enabled := p.Job.Periodic.Enabled; enabled != nil && !*enabled && p.Launch == nil {
		return finish(Errored, "Nomad does not launch a periodic job with enabled = false; enable it in Git and apply that first")
	}
	if running := p.runningLaunch(); running != "" && p.Launch == nil && ptr.Value(p.Job.Periodic.ProhibitOverlap) {
		// Nomad would launch it all the same. And that run must not be taken for this one's.
		p.Record.Step = record.Step{}
		return wait(Gate, "the run %s to end, since the job has prohibit_overlap", running).then("launching the periodic job")
	}
	if p.Record.Step.Kind != record.Launch {
		p.Record.Step = record.Step{Kind: record.Launch, Created: p.Created(), From: p.Version(), After: p.Launched}
	}
	if p.Launch == nil {
		// Launches are named by the second, and one that meets an earlier name is dropped.
		p.memory.Launched = !p.memory.Launched
		if !p.memory.Launched {
			return wait(Scheduler, "the next second")
		}
		return act(Launch, "launching the periodic job now").then("following the run to its result")
	}
	child := &pass{State: p.Launch, goal: Goal{Command: Force}}
	switch d := child.Diagnose(""); {
	case d.Health == state.Complete:
		p.Record.Step = record.Step{}
		return finish(Succeeded, "%s is complete", child.Key.ID)
	case d.Health != state.Working:
		p.Record.Step = record.Step{}
		return finish(Failed, "%s: %s", child.Key.ID, d.Cause)
	}
	return child.followRun()
}

// runningLaunch returns the ID of a run of the periodic job that has not ended, or "".
func (p *pass) runningLaunch() string {
	for _, run := range p.Runs {
		if !run.Ended() {
			return run.ID
		}
	}
	return ""
}
