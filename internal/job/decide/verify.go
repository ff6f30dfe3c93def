package decide

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/job/verify"
	"github.com/jobctl/jobctl/spec"
)

const givePrometheus = "give --prometheus-url, or set JOBCTL_PROMETHEUS_URL"

// verifyLive takes the verification of the live spec on. It is under way until there is a
// verdict, except while the allocations are not ready to be judged.
func (p *pass) verifyLive() (step Step, under bool) {
	p.noteLateVerification()
	if !p.Unverified() {
		return Step{}, false
	}
	note, blocks := p.Record.Notes.Verification, p.goal.Settings.Verify
	if soak, open := openSoak(note, blocks); open {
		if _, how := p.Relapse(); how != "" {
			return p.takeBack(verify.Reject(note, soak, how)), true
		}
	}
	switch {
	case !p.Verifying() || (p.FailureStands() && !p.memory.Retried):
		return Step{}, false
	case len(blocks) == 0:
		return finish(Blocked, "version %d is not verified yet, and its verify blocks are in Git; %s", p.Version(), p.verifyOrOverride()), true
	case p.lacksPrometheus():
		return finish(Blocked, "version %d cannot be verified without Prometheus; %s", p.Version(), givePrometheus), true
	}
	p.memory.Watched = true
	if note.Checks == nil {
		note.Began = p.beginning(note)
	}
	j := verify.Judge(note, blocks, p.Evidence)
	if j.Note.Verdict == record.Rejected {
		return p.takeBack(j), true
	}
	p.Record.Notes.Verification = j.Note
	switch {
	case j.Note.Verdict == record.Passed:
		p.closeVerified()
		return Step{}, false
	case len(j.Dispatch) > 0:
		step = act(Dispatch, "dispatching the test job %s, to verify version %d", j.Dispatch[0].Job, p.Version())
		step.Verification = j.Dispatch[0]
		return step, true
	}
	wayOut := p.command("abort") + " drops it, and " + p.command("promote --unverified") + " accepts it as it is"
	return wait(Verification, "the verification of version %d: %s", p.Version(), verify.Summary(j.Note, blocks, p.Evidence)).unless(wayOut), true
}

func (p *pass) lacksPrometheus() bool {
	return p.goal.NoPrometheus && verify.NeedsPrometheus(p.goal.Settings.Verify)
}

// openSoak returns a soak that has begun and not passed.
func openSoak(note record.Verification, blocks []spec.Verification) (spec.Verification, bool) {
	for i, c := range verify.Checks(note, blocks) {
		if note.Checks != nil && verify.KindOf(blocks[i]) == verify.Soak && !c.Passed {
			return blocks[i], true
		}
	}
	return spec.Verification{}, false
}

// beginning returns a Began that no earlier try has had.
func (p *pass) beginning(note record.Verification) int64 {
	began := note.Began + 1
	for _, a := range p.With(state.Ready) {
		began = max(began, a.LastStart().UnixMilli())
	}
	return began
}

// closeVerified ends a rollout that only lacked its verdict.
func (p *pass) closeVerified() {
	if p.Open() && p.Active() == nil && p.Whole() {
		p.Record.Applied.Outcome = record.Succeeded
	}
}

// brokeUnverified reports whether allocations have failed after the rollout, and before the
// verdict. Nomad has no deployment left to fail, and so nothing else would take it back.
func (p *pass) brokeUnverified() bool {
	rolledOut := p.Record.Notes.Verification.Checks != nil || state.Is(p.Deployment(), api.DeploymentStatusSuccessful)
	if !p.Unverified() || !rolledOut || p.Active() != nil {
		return false
	}
	return p.Failure() == "" && len(p.Troubled()) > 0
}

// leftUnverified reports whether a version that is no longer live had yet to pass.
func (p *pass) leftUnverified(version uint64) bool {
	verified := len(p.goal.Settings.Verify) > 0 || p.Record.Unverified()
	return verified && p.LastOutcome(p.SpecOf(version)) != record.Succeeded
}

// takeBack holds the spec that failed its verification, and starts the way back.
func (p *pass) takeBack(j verify.Judgement) Step {
	way := p.stepBackTo(p.wayBack())
	p.Record.Notes.Verification = j.Note
	p.fail(j.Failure)
	p.memory.Watched = true
	p.Record.Step = way
	step, under := p.resume()
	if !under {
		step = wait(Scheduler, "the verdict to be stored")
	}
	step.Verification, step.Rejection = j.Culprit, j.Failure
	return step
}

// verifies reports whether submitting the candidate calls for a verification. A new job has
// nothing to go back to, and a scale or a heal brings nothing new.
func (p *pass) verifies(c candidate) bool {
	applied := p.Record.Applied
	live, noted := p.Verification()
	switch {
	case !p.verifiable() || applied.Outcome == record.Pruned:
		return false
	case !c.fromGit:
		return p.Unverified() || p.Verdict() == record.Rejected
	case c.spec == p.Spec() && (p.Verdict() == record.Passed || p.Verdict() == record.Skipped):
		return false
	case c.spec == p.Spec() && noted && live.Verdict == record.Undecided:
		return true // with a count of 0 there was nothing to judge
	case c.spec != "":
		return !p.accepted(c.spec)
	}
	restores := applied.Hash == c.hash && (applied.Outcome == record.Succeeded || applied.Outcome == record.Adopted)
	return !restores
}

// accepted reports whether nothing is left in doubt about the last rollout of a spec.
func (p *pass) accepted(id state.SpecID) bool {
	doubts := []record.Outcome{record.Open, record.Failed, record.Aborted, record.Superseded}
	return !slices.Contains(doubts, p.LastOutcome(id))
}

// noteSubmission says in the record whether the candidate is to be verified.
func (p *pass) noteSubmission(c candidate) {
	live, noted := p.Verification()
	note := record.Verification{Spec: record.ShortHash(c.hash), After: p.Index(), Auto: p.liveAutoPromotes()}
	switch {
	case len(p.goal.Settings.Verify) == 0 && !c.fromGit && !noted && note.Auto:
		// Only the note can say that the new canaries are to be promoted.
	case len(p.goal.Settings.Verify) == 0 && !c.fromGit:
		// The run may not have the repository, so a verification stays open.
		p.verifyAgain()
		return
	case len(p.goal.Settings.Verify) == 0:
		p.Record.Notes.Verification = record.Verification{}
		return
	case c.fromGit:
		note.Auto = p.goal.Desired.AutoPromotes
	}
	if noted && c.spec == p.Spec() {
		note.After = live.After // a scale leaves the same allocations new
		note.Began = live.Began
	}
	if !p.verifies(c) {
		note.Verdict = record.Skipped
	}
	p.Record.Notes.Verification = note
}

// liveAutoPromotes reports whether jobctl has left auto_promote out of the live spec. After
// a return to an earlier spec, the note is still that of the one which was taken back.
func (p *pass) liveAutoPromotes() bool {
	if live, noted := p.Verification(); noted {
		return live.Auto
	}
	if d := p.goal.Desired; d != nil && d.Matches[p.Version()] {
		return d.AutoPromotes && len(p.goal.Settings.Verify) > 0
	}
	return p.Record.Notes.Verification.Auto && p.Job != nil && p.Returned(p.Record.Applied.Version)
}

// verifyAgain starts an open or failed verification from the beginning.
func (p *pass) verifyAgain() {
	if p.Unverified() || p.Verdict() == record.Rejected {
		p.Record.Notes.Verification = p.Record.Notes.Verification.Ended(record.Undecided)
	}
}

// noteLateVerification covers canaries that have no note: the verify blocks came after
// them, someone else submitted the spec, or a full page of the ledger has dropped the note.
func (p *pass) noteLateVerification() {
	if _, noted := p.Verification(); noted || len(p.goal.Settings.Verify) == 0 {
		return
	}
	if p.live() && p.Open() && p.Canaries().Wanted > 0 && !p.returning() {
		p.noteUnverified(p.Record.Applied.Hash)
	}
}

// noteUnverified calls for a verification of the spec in Git, which is live already.
func (p *pass) noteUnverified(hash string) {
	p.Record.Notes.Verification = record.Verification{Spec: record.ShortHash(hash), After: p.Index(), Auto: p.goal.Desired.AutoPromotes}
}

// returnedUnverified reports whether a spec that never passed is live again, as by the
// auto_revert of the next one. A person's rollback needs no verification.
func (p *pass) returnedUnverified() bool {
	applied := p.Record.Applied
	returned := applied.Created == p.Created() && p.SpecOf(applied.Version) != p.Spec() && applied.Outcome != record.RolledBack
	return returned && p.verifiable() && !p.accepted(p.Spec())
}

func (p *pass) verifiable() bool {
	return len(p.goal.Settings.Verify) > 0 && p.Kind().Rolls()
}

// catchUpVerification ends a verification whose blocks were removed from Git.
func (p *pass) catchUpVerification() {
	if d := p.goal.Desired; d != nil && len(d.Settings.Verify) == 0 && p.Record.Unverified() {
		p.endVerification(record.Skipped)
	}
}

// keepVerification has the note follow a spec whose hash changes with no new version.
func (p *pass) keepVerification(d *state.Desired) {
	if note, noted := p.Verification(); noted {
		note.Spec, note.Auto = record.ShortHash(d.Hash), d.AutoPromotes
		p.Record.Notes.Verification = note
	}
}

func (p *pass) endVerification(verdict record.Verdict) {
	p.Record.Notes.Verification = p.Record.Notes.Verification.Ended(verdict)
}

func (p *pass) verifyOrOverride() string {
	return "`jobctl apply` or `jobctl sync` verifies it, and " + p.command("promote --unverified") + " accepts it as it is"
}

// verified continues a sentence about the live version.
func (p *pass) verified() string {
	if p.Verdict() == record.Passed {
		return ", and passed its verification"
	}
	return ""
}
