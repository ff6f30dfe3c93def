package object

import "github.com/jobctl/jobctl/internal/job/record"

// A Record is all that jobctl remembers about one object. The zero value is no record.
type Record struct {
	record.Owner
	File string `json:"file,omitempty"`
	// Seen is the newest commit that covered the object, whether or not it changed it.
	Seen record.Commit `json:"seen,omitzero"`
	// Origin is what a later run needs to prove that a commit removed the object.
	Origin record.Origin `json:"origin,omitzero"`

	// Hash is that of the declared object that was last written or adopted.
	Hash string `json:"hash,omitempty"`
	// Index is the ModifyIndex at which the object is known to equal that. It is 0 until
	// the first write has been seen to succeed.
	Index uint64 `json:"index,omitempty"`
	// Created is the object's CreateIndex, which tells it from a later one of the same name.
	Created uint64 `json:"created,omitempty"`
	// Intent announces a write, which may have happened since Index.
	Intent Intent `json:"intent,omitempty"`
	// Pruned says that the object was deleted. The record stays, with the commit, so that
	// an older run cannot bring the object back.
	Pruned bool `json:"pruned,omitempty"`
}

// An Intent is a write that was announced.
type Intent string

// The intents.
const (
	Creating Intent = "create"
	Updating Intent = "update"
)

// Shared returns what a job's record has too, for the rules of owners, commits and pruning.
func (r Record) Shared() record.Record {
	shared := record.Record{Owner: r.Owner, File: r.File, Seen: r.Seen, Notes: record.Notes{Origin: r.Origin}}
	if r.Pruned {
		shared.Applied.Outcome = record.Pruned
	}
	return shared
}

// WithShared is the way back from Shared.
func (r Record) WithShared(shared record.Record) Record {
	r.Owner, r.File, r.Seen, r.Origin = shared.Owner, shared.File, shared.Seen, shared.Notes.Origin
	return r
}

// Matching returns the record of a live object that equals the declared one.
func (r Record) Matching(want *Object, live *Live) Record {
	r.Hash, r.Index, r.Created, r.Intent, r.Pruned = want.Hash, live.Index, live.Created, "", false
	return r
}

// Applied reports whether jobctl has written or adopted the object, or may have.
func (r Record) Applied() bool { return r.Index != 0 || r.Intent == Creating }

// Describes reports whether a live object is the recorded one, and not another of its name.
func (r Record) Describes(live *Live) bool { return r.Created == live.Created || r.Intent == Creating }
