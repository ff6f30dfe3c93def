package decide

const ignoreFreeze = "--ignore-freeze overrides that"

// leaveFrozen submits nothing from Git, and keeps the live job running. Drift is no new
// spec, and may be the fix for what the freeze is about, so it does not block the run.
func (p *pass) leaveFrozen() Step {
	p.verdict.Action, p.verdict.Frozen = Hold, true
	p.verdict.Reason = FrozenReason(p.verdict.Sync, p.verdict.Reason, p.goal.Frozen)
	if p.verdict.Sync == Drift {
		return p.leave(Drifted, p.verdict.Reason, ignoreFreeze)
	}
	return p.leave(Blocked, p.verdict.Reason, ignoreFreeze)
}

// frozenOut reports whether a freeze keeps force from the spec in Git. Bringing back the one
// that was applied is no new spec.
func (p *pass) frozenOut() bool {
	d := p.goal.Desired
	return p.goal.Frozen != "" && d != nil && (p.held() || p.Record.Applied.Hash != d.Hash)
}

func (p *pass) refuseFrozen(what string) Step {
	return finish(Blocked, "%s, since it is %s; %s", what, p.goal.Frozen, ignoreFreeze)
}

// FrozenReason adds a freeze to the reason for which a job or an object would have changed.
func FrozenReason(sync Sync, reason, frozen string) string {
	if sync == Drift {
		return reason + ", and left so while it is " + frozen
	}
	return reason + ", but it is " + frozen
}
