package decide

import (
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/words"
)

// prune stops a job that was removed from Git. Its record stays, with the commit, so that an
// older run cannot bring the job back.
func (p *pass) prune() Step {
	p.catchUpIntent()
	r := p.Record
	if !p.goal.Owns(r.Owner) {
		return finish(Blocked, "the job is no longer this project's, so it is not pruned")
	}
	if step, refused := p.refuse(); refused {
		return step
	}
	// A job that someone has registered or started anew since is not the one that was recorded.
	ours := p.Job != nil && r.Applied.Created == p.Created() && (r.Applied.Outcome != record.Pruned || p.Stopped())
	switch alive := len(p.With(state.Stopping, state.Starting, state.Ready, state.Unhealthy)); {
	case !ours:
	case p.goal.Frozen != "" && (!p.Stopped() || p.goal.Purge):
		p.verdict = Verdict{Action: Hold, Sync: Removed, Frozen: true}
		return p.refuseFrozen("it was removed from Git, but is not pruned")
	case !p.Stopped():
		p.Record = r.WithPruning()
		return act(Deregister, "stopping the job, which was removed from Git")
	case alive > 0 || p.Busy():
		// Purging a job during its evaluation can also crash the leader.
		return wait(Progress, "%s shutting down", words.Count(alive, "allocation", "allocations"))
	case p.goal.Purge:
		p.Record = r.WithPruning()
		return act(Purge, "purging the job")
	}
	p.Record = p.goal.Cover(pruned(r, ours), r.File)
	switch {
	case p.Job == nil:
		return finish(Pruned, "gone from Nomad")
	case !ours:
		return finish(Unchanged, "someone has registered it anew, so it is left running")
	}
	return finish(Pruned, "stopped")
}

// pruned returns what a prune leaves of a record. While Nomad keeps the job, so does the
// record: for its history, and for a later purge.
func pruned(r record.Record, kept bool) record.Record {
	left := record.Record{Applied: record.Applied{Outcome: record.Pruned}, Seen: r.Seen}
	if kept {
		left.Applied.Created, left.Applied.Version, left.Applied.Commit, left.Past = r.Applied.Created, r.Applied.Version, r.Applied.Commit, r.Past
	}
	return left
}

// catchUpPrune records a prune that was cut off after it had stopped the job, which is back
// in Git. That stop is no drift, and the job starts as a new one.
func (p *pass) catchUpPrune() {
	r := p.Record
	p.Record.Notes.Pruning = ""
	if r.Pruning() && (p.Job == nil || p.Stopped()) {
		p.Record = pruned(r, p.Job != nil && r.Applied.Created == p.Created())
		p.Record.Owner, p.Record.File = r.Owner, r.File
	}
}
