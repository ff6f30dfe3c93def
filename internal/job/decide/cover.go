package decide

import "github.com/jobctl/jobctl/internal/job/record"

// Foreign reports whether a record belongs to another project or target.
func (g Goal) Foreign(r record.Record) bool {
	unnamed := r.Project == "" && r.Target == g.Owner.Target
	return r.Owner != g.Owner && r.Owner != (record.Owner{}) && !unnamed && r.Applied.Outcome != record.Pruned
}

// Cover returns the record as this run leaves it for every job that it covers.
func (g Goal) Cover(r record.Record, file string) record.Record {
	if (g.Foreign(r) && !g.Adopt) || g.Behind != "" {
		return r
	}
	r.Owner, r.File = g.Owner, file
	if g.Commit.ID != "" {
		r.Seen = g.Commit
	}
	if !hasFinalOrigin(r) {
		r.Notes.Origin = g.Origin
	}
	return r
}

// hasFinalOrigin reports whether the record has a note of its commit's own files. The first
// such note stays, or two daemons on one commit might rewrite each other's for ever.
func hasFinalOrigin(r record.Record) bool {
	origin, noted := r.Origin()
	return noted && r.Seen.ID != "" && !origin.Uncommitted && r.Applied.Outcome != record.Pruned
}
