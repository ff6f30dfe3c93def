package decide

import (
	"fmt"
	"maps"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// renewalKey is the job meta that `force --replace` changes. Later submissions carry
// it forward, since dropping it would restart the job once more.
const renewalKey = compare.OwnMetaPrefix + "renewed"

// A candidate is a job on its way through the gate.
type candidate struct {
	job          *api.Job
	hash, commit string
	fromGit      bool
	// spec is set if some version that still runs has the same one.
	spec state.SpecID
	// rescue says that the gate only waits where a third version would run.
	rescue bool
}

func (p *pass) fromGit() candidate {
	d := p.goal.Desired
	c := candidate{job: d.Job, hash: d.Hash, commit: p.goal.Commit.ID, fromGit: true}
	if state.WithholdsAutoPromote(p.goal.Settings) {
		c.job = state.WithoutAutoPromote(c.job)
	}
	like, inPlay := p.Job, p.inPlay()
	for _, v := range p.Versions {
		if d.Matches[v.Number] && inPlay[v.Spec] {
			like, c.spec = v.Job, v.Spec
			break
		}
	}
	if like != nil && like.Meta[renewalKey] != "" {
		c.job = withMeta(c.job, renewalKey, like.Meta[renewalKey])
	}
	return c
}

// fromLive returns a stored job as a candidate.
func (p *pass) fromLive(job *api.Job) candidate {
	c := candidate{job: compare.Copy(job)}
	c.job.Stop, c.job.Stable, c.job.VersionTag = new(false), new(false), nil
	c.hash, c.commit = p.liveHash()
	return c
}

// renewed returns the candidate with a change that replaces every allocation.
func (p *pass) renewed(c candidate) candidate {
	c.job, c.spec = withMeta(c.job, renewalKey, fmt.Sprint(p.Index())), ""
	return c
}

func withMeta(job *api.Job, key, value string) *api.Job {
	changed := *job
	changed.Meta = map[string]string{}
	maps.Copy(changed.Meta, job.Meta)
	changed.Meta[key] = value
	return &changed
}

// submit passes the gate, records the intent and registers.
func (p *pass) submit(c candidate, reason string) Step {
	p.verdict.Verifies = p.verifies(c)
	if p.verdict.Verifies && p.lacksPrometheus() {
		return finish(Blocked, "not submitted, since it cannot be verified without Prometheus; %s", givePrometheus)
	}
	if step, closed := p.gate(c); closed {
		if step.Do == Finish {
			p.verdict.Action, p.verdict.Reason = Hold, step.Reason
		} else {
			p.allowFor(c.job)
			p.warnOfNativePace(c)
		}
		return step
	}
	p.warnOfThirdVersion(c)
	p.warnOfUnguardedCanaries(c)
	p.noteSubmission(c)
	if step, paced := p.pace(c, reason); paced {
		return step
	}
	return p.register(c, reason)
}

func (p *pass) register(c candidate, reason string) Step {
	p.intend(c.hash, c.commit)
	if p.Job == nil {
		p.Record.Notes.Creation = record.Creation{Spec: record.ShortHash(c.hash), Outline: compare.Outline(c.job)}
	}
	if p.memory.FromGit = c.fromGit; c.fromGit {
		p.Record = p.goal.Cover(p.Record, p.goal.Desired.File)
		if !p.held() {
			p.Record.Hold = record.Hold{}
		}
	}
	step := act(Submit, "%s", reason)
	step.Job, step.FromGit = c.job, c.fromGit
	return step
}

// intend announces a new version, so that a later run can tell how it went.
func (p *pass) intend(hash, commit string) {
	intent := record.Intent{Hash: hash, Commit: commit, After: p.Index()}
	p.Record.Intent, p.memory.Sent, p.memory.Watched = intent, &intent, true
	if p.Record.Step.Kind == record.Revert {
		p.Record.Step = record.Step{}
	}
}
