package record

// A Creation describes the new job that an intent announces. Git may no longer have that
// spec when a later run has to tell it from someone else's job of the same name.
type Creation struct {
	// Spec is the start of the intent's hash, and Outline the digest of the job's tasks.
	Spec    string `json:"spec"`
	Outline string `json:"tasks"`
}

// Creating returns the outline of the job that the intent announces, or "" if that is not known.
func (r Record) Creating() string {
	if r.Intent.After != 0 || r.Notes.Creation.Spec != ShortHash(r.Intent.Hash) {
		return ""
	}
	return r.Notes.Creation.Outline
}

// WithPruning returns the record with the announcement of a prune.
func (r Record) WithPruning() Record {
	r.Notes.Pruning = ShortHash(r.Seen.ID)
	return r
}

// Pruning reports whether a prune was announced, and no run has seen to the job since. The
// first release leaves the note, but moves Seen.
func (r Record) Pruning() bool {
	return r.Notes.Pruning != "" && r.Notes.Pruning == ShortHash(r.Seen.ID)
}
