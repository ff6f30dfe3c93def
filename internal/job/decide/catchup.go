package decide

import (
	"fmt"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

// catchUp brings the record up to what the job's versions and deployments show, which
// matters most when no run was there to watch.
func (p *pass) catchUp() {
	paced := p.catchUpPace()
	p.catchUpIntent()
	p.catchUpVerification()
	if !paced {
		p.catchUpOutcome()
	}
	p.catchUpHold()
}

// CurrentRecord returns the record as the cluster has left it.
func CurrentRecord(s *state.State, desired *state.Desired) record.Record {
	state := *s
	p := &pass{State: &state, goal: Goal{Desired: desired}}
	p.catchUp()
	return p.Record
}

func (p *pass) catchUpIntent() {
	if sent := p.memory.Sent; sent != nil && !p.memory.Following && p.Job != nil {
		p.follow(p.resultOf(*sent).Number)
	}
	intent := p.Record.Intent
	sent := p.memory.Sent != nil && *p.memory.Sent == intent
	fruitless := p.Job == nil || (p.Index() <= intent.After && !sent)
	// While someone else holds the lease, the registration may be about to come.
	if intent == (record.Intent{}) || (fruitless && p.Leased) {
		return
	}
	outline := p.Record.Creating()
	if p.Record.Intent, p.Record.Notes.Creation = (record.Intent{}), (record.Creation{}); fruitless {
		return
	}
	result := p.resultOf(intent)
	applied := record.Applied{Hash: intent.Hash, Commit: intent.Commit, Created: p.Created(), Version: result.Number, Outcome: record.Open}
	switch d := p.goal.Desired; {
	case d == nil || d.Hash != intent.Hash:
		if !sent && (p.scaleOrStop(result) || p.anotherJob(intent, outline, result)) {
			return
		}
	case sent && p.memory.FromGit:
		applied.Index, applied.Counts = proof(d, ptr.Value(result.Job.JobModifyIndex)), d.Counts
	case !sent && !d.Matches[result.Number]:
		return // the run died first, and that version is someone else's
	}
	p.Record = p.Record.Succeed(applied)
}

// scaleOrStop reports whether a version is no submission of jobctl's, since it has the spec of
// the one before. A forced version has that too, as may a pruned job that is back in Git.
func (p *pass) scaleOrStop(v state.Version) bool {
	back := p.Record.Applied.Outcome == record.Pruned && !ptr.Value(v.Job.Stop)
	return v.Number > 0 && v.Spec == p.SpecOf(v.Number-1) && p.Record.Step.Kind != record.Renew && !back
}

// anotherJob reports whether a version is of a job that someone else has registered: the one
// that the intent was for has been purged, or it was to be new and to run other tasks.
func (p *pass) anotherJob(intent record.Intent, outline string, v state.Version) bool {
	if intent.After != 0 {
		return p.Created() > intent.After
	}
	return outline != "" && outline != compare.Outline(v.Job)
}

// resultOf returns the first version after an intent, or the live one if Nomad saw no change.
func (p *pass) resultOf(intent record.Intent) state.Version {
	result := p.Versions[0]
	for _, v := range p.Versions {
		if ptr.Value(v.Job.JobModifyIndex) > intent.After {
			result = v
		}
	}
	return result
}

func (p *pass) follow(version uint64) {
	p.memory.Following, p.memory.Created, p.memory.Version = true, p.Created(), version
}

func (p *pass) catchUpOutcome() {
	applied := &p.Record.Applied
	if applied.Outcome != record.Open || p.Job == nil || applied.Created != p.Created() || p.Record.Step.Kind == record.Retry {
		return
	}
	// A scale carries the rollout on under a new number.
	for next := p.Stored(applied.Version + 1); next != nil && p.continues(applied.Version, next); next = p.Stored(applied.Version + 1) {
		applied.Version, applied.Index = next.Number, 0
	}
	stored, d := p.Stored(applied.Version), p.DeploymentOf(applied.Version)
	deployed := state.Is(d, api.DeploymentStatusSuccessful) || (d == nil && stored != nil && ptr.Value(stored.Job.Stable))
	switch {
	case len(p.Misplaced()) > 0:
		// Nomad calls that a success.
	case deployed && !p.Record.Unverified():
		applied.Outcome = record.Succeeded
	case applied.Version == p.Version():
		// The live version is judged by its allocations.
	case p.ExpiredInPause(d):
		applied.Outcome = record.Superseded
	case state.Is(d, api.DeploymentStatusFailed):
		p.fail(state.DeploymentFailure(d))
	case !p.Kind().Finishes() && !p.Kind().Parent() && !p.Stopped() && p.Returned(applied.Version) && p.Spec() != p.SpecOf(applied.Version):
		p.fail("it was reverted before its rollout ended")
	}
}

func (p *pass) continues(version uint64, next *state.Version) bool {
	return !p.Kind().Finishes() && next.Spec == p.SpecOf(version) && !ptr.Value(next.Job.Stop)
}

// fail closes the applied spec's outcome and holds it.
func (p *pass) fail(reason string) {
	applied := &p.Record.Applied
	applied.Outcome = record.Failed
	if p.goal.Behind != "" && p.Record.Hold.Outcome != "" {
		return // that hold is of a newer commit's spec
	}
	// The reason is ours alone: what tasks print may be secret.
	p.Record.Hold = record.Hold{Hash: applied.Hash, Version: applied.Version, Outcome: record.Failed, Reason: record.Brief(reason)}
}

// catchUpHold names the spec of a hold that was made without Git at hand.
func (p *pass) catchUpHold() {
	if hold, d := &p.Record.Hold, p.goal.Desired; hold.Outcome != "" && hold.Hash == "" && d != nil && d.Matches[hold.Version] {
		hold.Hash = d.Hash
	}
}

// held reports whether the spec in Git may not be submitted.
func (p *pass) held() bool {
	return p.goal.Desired != nil && p.Record.Hold.Outcome != "" && p.Record.Hold.Hash == p.goal.Desired.Hash
}

// live reports whether the live job is the spec in Git.
func (p *pass) live() bool {
	d, applied := p.goal.Desired, p.Record.Applied
	return d != nil && (d.Live || (p.Applied() && applied.Hash == d.Hash && applied.Index == p.Index()))
}

// liveHash returns the hash of the live spec, where the record or Git tells it.
func (p *pass) liveHash() (hash, commit string) {
	if applied := p.Record.Applied; applied.Created == p.Created() && applied.Hash != "" && p.SpecOf(applied.Version) == p.Spec() {
		return applied.Hash, applied.Commit
	}
	if d := p.goal.Desired; d != nil && d.Matches[p.Version()] {
		return d.Hash, p.goal.Commit.ID
	}
	return "", ""
}

// heldBecause says why the held spec is not live, and how to ask again.
func (p *pass) heldBecause() string {
	hold := p.Record.Hold
	what := fmt.Sprintf("this spec failed as version %d: %s", hold.Version, hold.Reason)
	if troubled := p.TroubledIn(hold.Version); len(troubled) > 0 && hold.Outcome == record.Failed {
		what += ": " + troubled[len(troubled)-1].Trouble().Summary
	}
	if hold.Outcome != record.Failed {
		what = fmt.Sprintf("this spec is held since version %d was %s", hold.Version, hold.Reason)
	}
	return what
}

func (p *pass) askAgain() string {
	return "change the spec, or try it again with " + p.command("force") + " or `jobctl apply --retry-failed`"
}
