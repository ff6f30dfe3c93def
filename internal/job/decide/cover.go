package decide

import (
	"cmp"

	"github.com/jobctl/jobctl/internal/job/record"
)

// Owns reports whether a record's owner is this project and target, by either of its names.
func (g Goal) Owns(o record.Owner) bool {
	alias := record.Owner{Project: g.AliasProject, Target: g.Owner.Target}
	return o == g.Owner || (g.AliasProject != "" && o == alias)
}

// OwnerFor returns the owner that this run writes into a record. A record keeps the project's
// alias until it is adopted, since whoever wrote it may know the project by no other name.
func (g Goal) OwnerFor(r record.Record) record.Owner {
	if g.Owns(r.Owner) && !g.Adopt {
		return r.Owner
	}
	return g.Owner
}

// Foreign reports whether a record belongs to another project or target.
func (g Goal) Foreign(r record.Record) bool {
	unnamed := r.Project == "" && r.Target == g.Owner.Target
	return !g.Owns(r.Owner) && r.Owner != (record.Owner{}) && !unnamed && r.Applied.Outcome != record.Pruned
}

// Cover returns the record as this run leaves it for every job that it covers.
func (g Goal) Cover(r record.Record, file string) record.Record {
	if (g.Foreign(r) && !g.Adopt) || g.Behind != "" {
		return r
	}
	r.Owner, r.File = g.OwnerFor(r), file
	pruning := r.Pruning()
	if g.Commit.ID != "" {
		r.Seen = g.Commit
	}
	if pruning {
		r = r.WithPruning() // only a look at the job can tell how far that came
	}
	if !hasFinalOrigin(r) {
		r.Notes.Origin = g.Origin
	}
	r.Notes.Origin.Remote = cmp.Or(r.Notes.Origin.Remote, g.Origin.Remote)
	return r
}

// hasFinalOrigin reports whether the record has a note of its commit's own files. The first
// such note stays, or two daemons on one commit might rewrite each other's for ever.
func hasFinalOrigin(r record.Record) bool {
	origin, noted := r.Origin()
	return noted && r.Seen.ID != "" && !origin.Uncommitted && r.Applied.Outcome != record.Pruned
}
