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
	// Writing says that a write was announced, and may have happened since Index.
	Writing bool `json:"writing,omitempty"`
}
