package object

import "github.com/jobctl/jobctl/internal/job"

// A State is what one look has found of a declared object.
type State struct {
	Record Record
	// Live is nil if Nomad has no such object, or if the token may not even list it.
	Live *Live
	// Difference is zero where the record proves the object unchanged.
	Difference
	// Unread says why the token may not read the object, and Sealed why its file was not
	// decrypted. Either keeps it from being written.
	Unread, Sealed error
}

// Equal reports whether the live object is known to be the declared one.
func (s State) Equal() bool {
	known := s.Live != nil && s.Unread == nil && !s.Unknown
	return known && len(s.Changes) == 0 && s.Refusal == ""
}

// Matched returns the live object if it is Equal, and else nil.
func (s State) Matched() *Live {
	if !s.Equal() {
		return nil
	}
	return s.Live
}

// Index returns the live object's, or 0.
func (s State) Index() uint64 {
	if s.Live == nil {
		return 0
	}
	return s.Live.Index
}

// Planned is what applying needs to know of a plan's object, beyond what the plan shows.
type Planned struct {
	// Declared is nil for an object that was removed from Git, or whose file did not load.
	Declared *Object
	// Edition changes whenever what the file declares does. A secret can be guessed from it, so
	// only a keyed digest of it is ever stored.
	Edition string
	// Needs and Plugins are the objects and the jobs that come first.
	Needs   []Key
	Plugins []job.Key
	// Fault is why the object is expected not to be written, though the plan shows a change.
	Fault error
	// Nameless says that the file's name for the object is encrypted, and was not decrypted.
	Nameless bool
	// Users are the project's jobs that need the object. A freeze of any of them holds it too.
	Users []job.Key
}
