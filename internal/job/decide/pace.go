package decide

import (
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/pacing"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

// pace takes over the submission of a system job whose pacing is strict.
func (p *pass) pace(c candidate, reason string) (Step, bool) {
	p.warnOfNativePace(c)
	groups := p.disturbed(c)
	if len(groups) == 0 || p.goal.Settings.Pacing != spec.PacingStrict {
		return Step{}, false
	}
	st := state.Stage{New: c.job, Hash: c.hash, Commit: c.commit, From: p.Version(), Groups: groups}
	var obstacle string
	st.Technique, obstacle = pacing.TechniqueFor(p.Servers)
	if obstacle == "" {
		obstacle = "Nomad no longer keeps the version that runs, so there would be no way back; let the live one roll out with " + p.command("force")
		if old := p.running(); old != nil {
			st.Old = p.fromLive(old).job
			obstacle = pacing.Obstacle(p.State, st)
		}
	}
	if obstacle != "" {
		step := finish(Blocked, "nothing is changed, since the pace cannot be kept strictly: %s, or roll out at Nomad's own pace with --pacing native", obstacle)
		p.verdict.Action, p.verdict.Reason = Hold, step.Reason
		return step, true
	}
	if c.fromGit {
		p.Record = p.goal.Cover(p.Record, p.goal.Desired.File)
	}
	p.Record.Step, p.memory.Paced = record.Pacing(p.Created(), p.Version()), true
	r := p.pacer(st)
	p.verdict.Duration = r.rollout.Remaining()
	step := r.stepFor(r.rollout.Start())
	if step.Do == Submit {
		step.Reason = fmt.Sprintf("%s; rolling out %s: %s", reason, r.rollout.Pace(), step.Reason)
	}
	return step.then("move the other nodes, which takes at least "+words.Duration(p.verdict.Duration), "register the real spec, which restarts nothing"), true
}

// catchUpPace reports whether the live job is a temporary one, and restores its step if the
// record has lost that.
func (p *pass) catchUpPace() (temporary bool) {
	if !state.Temporary(p.Job) {
		return false
	}
	if step := p.Record.Step; !p.Stopped() && (step.Kind != record.Pace || step.Created != p.Created()) {
		p.Record.Step = record.Pacing(p.Created(), p.Version())
	}
	return true
}

// lastFence returns the last stage of the fence that the live spec came through, or nil. Only that
// knows the old spec, which the stages have pushed out of Nomad's history.
func (p *pass) lastFence() *api.Job {
	if p.Job == nil || p.Version() == 0 || state.Temporary(p.Job) || p.Stored(p.Version()-1) == nil {
		return nil
	}
	previous := p.Stored(p.Version() - 1).Job
	st, err := state.StageOf(previous)
	if err != nil || st.Technique != state.Fence || st.Hash != p.Record.Applied.Hash {
		return nil
	}
	return previous
}

// stagedJob returns the job that carries the rollout's stage, or nil if the rollout is over.
func (p *pass) stagedJob() *api.Job {
	switch step := p.Record.Step; {
	case p.Stopped():
	case state.Temporary(p.Job):
		return p.Job
	case step.Back && p.Version() == step.From:
		return p.lastFence()
	}
	return nil
}

// resumePace goes on with a strictly paced rollout, whatever the settings now say.
func (p *pass) resumePace() (Step, bool) {
	staged := p.stagedJob()
	if staged == nil {
		p.endPace()
		return Step{}, false
	}
	st, err := state.StageOf(staged)
	p.verdict = Verdict{Action: Update, Sync: Changed, Reason: p.Diagnose("").Cause}
	skipsGate := p.goal.Command == Apply && p.goal.AllowMixed && p.goal.Frozen == ""
	if d := p.goal.Desired; skipsGate && !p.held() && d.Hash != st.Hash {
		p.warn("--allow-mixed drops the unfinished strict rollout, so every node may restart at once")
		return Step{}, false
	}
	if err != nil {
		return finish(Errored, "its strictly paced rollout cannot go on: %v; submit the spec in Git over it with --allow-mixed", err), true
	}
	r := p.pacer(st)
	r.reconsider()
	step := r.next()
	if !p.Record.Step.Unwinding() {
		p.verdict.Duration = r.rollout.Remaining()
	} else if p.held() {
		p.verdict.Sync = Held
	}
	if d := p.goal.Desired; !r.ours() && d != nil && !p.held() && !r.isOld(d.Job) {
		p.allowFor(d.Job)
	}
	return step, true
}

// endPace hands the job back to the rest of the engine once it is a real spec again.
func (p *pass) endPace() {
	step := p.Record.Step
	p.Record.Step = record.Step{}
	switch {
	case p.Job == nil || p.Stopped() || p.Version() == step.From:
	case step.Back:
		// Any run promotes the canaries of a revert, and an abort knows that it has begun.
		p.Record.Step = record.Step{Kind: record.Revert, Created: p.Created(), From: p.Record.Applied.Version, To: p.Version()}
	case p.forced():
		p.Record.Step = record.Step{Kind: record.Renew, Created: p.Created(), From: step.From}
	}
}

// abortPace unwinds a strictly paced rollout.
func (p *pass) abortPace() Step {
	staged := p.stagedJob()
	if staged == nil {
		p.memory.Begun = p.memory.Begun || p.Record.Step.Back
		p.endPace()
		return p.goBack()
	}
	st, err := state.StageOf(staged)
	switch {
	case err != nil:
		return finish(Errored, "its strictly paced rollout cannot be unwound: %v; submit the spec in Git over it with `jobctl apply --allow-mixed`", err)
	case p.goal.To != nil:
		return finish(Blocked, "its strictly paced rollout is unfinished; run %s first", p.command("abort"))
	}
	r := p.pacer(st)
	p.memory.Begun = true
	if !r.back() {
		r.turnBack(record.Aborted, p.Version(), "aborted by "+p.goal.By)
	}
	return r.next()
}

// disturbed returns the groups of a system job that the candidate would restart, stop or
// add. It is empty if no task that runs is to change.
func (p *pass) disturbed(c candidate) (groups []string) {
	if p.Kind() != state.System || p.Stopped() || ptr.Value(c.job.Stop) || state.Temporary(p.Job) {
		return nil
	}
	var updates map[string]*api.DesiredUpdates
	// The dry run was of the spec as it is in Git.
	if d := p.goal.Desired; c.fromGit && d.DryRun != nil && d.DryRun.Annotations != nil && p.goal.Command != Replace {
		updates = d.DryRun.Annotations.DesiredTGUpdates
	}
	mixed := len(p.Running()) > 1
	for _, a := range p.Serving() {
		// Where one allocation of a spec can stay, the others are only leaving nodes that no longer fit.
		u := updates[a.TaskGroup]
		restarts := u == nil || (u.DestructiveUpdate+u.Stop > 0 && (u.InPlaceUpdate == 0 || mixed))
		if restarts && (c.spec == "" || p.SpecOfAlloc(a) != c.spec) {
			groups = append(groups, a.TaskGroup)
		}
	}
	for _, g := range c.job.TaskGroups {
		if name := ptr.Value(g.Name); len(groups) > 0 && p.Group(name) == nil {
			groups = append(groups, name)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// running returns the spec to come back to: the live one, unless only another runs.
func (p *pass) running() *api.Job {
	specs := p.Running()
	if v := p.fallback(); v != nil {
		return v.Job
	}
	for _, v := range p.Versions {
		if specs[v.Spec] && !state.Temporary(v.Job) {
			return v.Job
		}
	}
	return nil
}

// warnOfNativePace says, before a submission, which part of the update block these servers ignore.
func (p *pass) warnOfNativePace(c candidate) {
	if groups := p.disturbed(c); len(groups) > 0 && p.goal.Settings.Pacing != spec.PacingStrict {
		p.warnIfAny(pacing.Ignored(p.State, c.job, groups))
	}
}

// allowFor adds the time of a strict rollout that cannot begin yet, so that the run lasts for it.
func (p *pass) allowFor(job *api.Job) {
	if p.Kind() == state.System && p.goal.Settings.Pacing == spec.PacingStrict {
		p.verdict.Duration += pacing.Duration(p.State, job)
	}
}
