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
	return r
}
