package decide

import (
	"cmp"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

func noSuchJob() Step {
	return finish(Errored, "Nomad has no such job; `jobctl status` lists the jobs")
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
		p.Record.Suspension, p.Record.Notes.SuspensionEnd = p.goal.Suspension, p.goal.SuspensionEnd
		p.Record.Suspension.Reason = cmp.Or(p.goal.Suspension.Reason, was.Reason)
		if until := p.Record.SuspendedUntil(); !until.IsZero() {
			return finish(Succeeded, "suspended: apply and sync leave it alone until %s, or %s", until.Format(minuteInUTC), p.command("unsuspend"))
		}
		return finish(Succeeded, "suspended: apply and sync leave it alone until %s", p.command("unsuspend"))
	case was == record.Suspension{}:
		return finish(Unchanged, "it is not suspended")
	}
	ended := suspended(p.Record)
	p.Record = p.Record.Unsuspended()
	return finish(Succeeded, "apply and sync take care of it again; it was %s", ended)
}
