package decide

import (
	"cmp"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/words"
)

func noSuchJob() Step {
	return finish(Errored, "Nomad has no such job; `jobctl status` lists the jobs")
}

func (p *pass) promote() Step {
	c := p.Canaries()
	switch {
	case p.memory.Begun:
		return finish(Succeeded, "version %d is promoted, and Nomad rolls out the rest", p.Version())
	case p.Job == nil:
		return noSuchJob()
	case c.Wanted == 0 && p.promoted():
		return finish(Unchanged, "version %d is already promoted", p.Version())
	case c.Wanted == 0:
		return finish(Errored, "there are no canaries to promote: the job is %s", p.summary())
	case p.Paused():
		return finish(Blocked, "its deployment is paused; run %s first", p.command("resume"))
	case c.Crashed:
		return finish(Blocked, "%s; retry with %s", p.Explain("a canary has crashed"), p.command("force"))
	case p.goal.Unverified && !c.Ready():
		p.memory.Begun = true
		return act(PromoteCanaries, "promoting version %d unverified, with %s", p.Version(), p.Explain(p.Progress()))
	case c.Unwell != "":
		return p.refusePromotion(c)
	case c.AllHealthy() && !c.Ready():
		return finish(Blocked, "version %d has %s; try again when it is, or promote all the same with %s", p.Version(), p.Explain(p.Progress()), p.command("promote --unverified"))
	case !c.Ready():
		return finish(Blocked, "only %s; try again when they are, or let `jobctl apply --promote` wait for them", p.Explain(p.Progress()))
	}
	p.warnOfUnseenChecks()
	p.memory.Begun = true
	return act(PromoteCanaries, "promoting %s of version %d", words.Count(c.Healthy, "healthy canary", "healthy canaries"), p.Version())
}

func (p *pass) promoted() bool {
	if d := p.Deployment(); d != nil {
		for _, group := range d.TaskGroups {
			if group != nil && group.Promoted {
				return p.Failure() == ""
			}
		}
	}
	return false
}

func (p *pass) summary() string {
	d := p.Diagnose(p.goal.Settings.Canary)
	if d.Cause == "" || d.Health == state.Stopped {
		return string(d.Health)
	}
	return string(d.Health) + " (" + d.Cause + ")"
}

func (p *pass) pause(pause bool) Step {
	do, doing, status := ResumeDeployment, "resuming", "running"
	if pause {
		do, doing, status = PauseDeployment, "pausing", "paused"
	}
	switch {
	case p.memory.Begun:
		return finish(Succeeded, "the deployment of version %d is %s", p.Version(), status)
	case p.Job == nil:
		return noSuchJob()
	case p.Active() == nil:
		return finish(Errored, "no deployment is under way: the job is %s", p.summary())
	case p.Paused() == pause:
		return finish(Unchanged, "the deployment of version %d is already %s", p.Version(), status)
	case pause && p.Kind() == state.System:
		p.warn("Nomad goes on updating a system job when its deployment is paused; %s stops it", p.command("abort"))
	case pause && p.PauseDeadline() != "":
		p.warn("%s; after that, apply and sync roll the spec out again unless you run %s or %s", p.PauseDeadline(), p.command("abort"), p.command("suspend"))
	}
	p.memory.Begun = true
	return act(do, "%s the deployment of version %d", doing, p.Version())
}

func (p *pass) suspend(suspend bool) Step {
	was := p.Record.Suspension
	switch {
	case suspend && p.Job == nil && p.goal.Desired == nil && p.Record.File == "":
		return noSuchJob()
	case suspend:
		if p.Job == nil {
			p.warn("Nomad has no such job in namespace %s, so this only keeps it from being created; for another, use --target or NAMESPACE/ID", p.Key.Namespace)
		}
		p.Record.Suspension = p.goal.Suspension
		p.Record.Suspension.Reason = cmp.Or(p.goal.Suspension.Reason, was.Reason)
		return finish(Succeeded, "suspended: apply and sync leave it alone until %s", p.command("unsuspend"))
	case was == record.Suspension{}:
		return finish(Unchanged, "it is not suspended")
	}
	p.Record.Suspension = record.Suspension{}
	return finish(Succeeded, "apply and sync take care of it again; it was %s", suspended(was))
}
