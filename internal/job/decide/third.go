package decide

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// warnOfThirdVersion names the ways to a third version that the gate cannot close.
func (p *pass) warnOfThirdVersion(c candidate) {
	if stranded := p.strandedOn(); len(stranded) > 0 {
		p.warn("allocations on %s are out of Nomad's reach, and may go on running an older version", words.List(stranded))
	}
	if p.purgedHalfway() && !state.KindOf(c.job).Finishes() {
		p.warn("the job was purged before its last rollout had succeeded; if tasks of two versions are still shutting down, three may run")
	}
	p.warnOfStrayStable(c)
}

// purgedHalfway reports whether two versions may have processes that no one can see: a purge
// also deletes the job's allocations.
func (p *pass) purgedHalfway() bool {
	applied := p.Record.Applied
	unfinished := []record.Outcome{record.Open, record.Failed, record.Aborted, record.RolledBack}
	return p.Job == nil && applied.Version > 0 && slices.Contains(unfinished, applied.Outcome)
}

// strayStable returns the version that Nomad would revert to, if that is not what runs.
func (p *pass) strayStable(c candidate) *state.Version {
	reverts := func(u *api.UpdateStrategy) bool { return u != nil && ptr.Value(u.AutoRevert) }
	if !reverts(c.job.Update) && !slices.ContainsFunc(c.job.TaskGroups, func(g *api.TaskGroup) bool { return reverts(g.Update) }) {
		return nil
	}
	running := p.Running()
	i := slices.IndexFunc(p.Versions, func(v state.Version) bool { return ptr.Value(v.Job.Stable) })
	if delete(running, c.spec); i < 0 || len(running) == 0 || running[p.Versions[i].Spec] || p.Versions[i].Spec == c.spec {
		return nil
	}
	return &p.Versions[i]
}

func (p *pass) warnOfStrayStable(c candidate) {
	if v := p.strayStable(c); v != nil {
		p.warn("if this fails, auto_revert returns to version %d, which no longer runs, so three versions may run", v.Number)
	}
}

// warnOfStrayRevert covers the steps back, which set auto_revert off at once or if they fail.
func (p *pass) warnOfStrayRevert(step Step) {
	switch to := p.Stored(step.Version); {
	case step.Do == Revert && to != nil:
		p.warnOfStrayStable(candidate{job: to.Job, spec: to.Spec})
	case step.Do == FailDeployment && len(p.inPlay()) > 1:
		if v := p.strayStable(candidate{job: p.Job}); v != nil && v.Spec != p.Spec() {
			p.warn("auto_revert returns to version %d, which no longer runs, so three versions may run", v.Number)
		}
	}
}

func (p *pass) strandedOn() (nodes []string) {
	for _, a := range p.With(state.Stranded) {
		nodes = append(nodes, p.NodeName(a.NodeID))
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
