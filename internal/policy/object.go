package policy

import (
	"fmt"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/object"
)

// JudgeObject says what applying does to a declared object, for a plan and for the write alike.
// The error is for an object that the run has no say over.
func JudgeObject(want *object.Object, s object.State, goal decide.Goal) (decide.Verdict, error) {
	switch {
	case goal.Foreign(s.Record.Shared()) && !goal.Adopt:
		return decide.Verdict{}, fmt.Errorf("it belongs to %s; take it over with --adopt, or list it in only one of the two", decide.Describe(s.Record.Owner))
	case goal.Behind != "":
		return decide.Verdict{Action: decide.Hold, Sync: decide.Ahead, Reason: goal.Behind}, nil
	case s.Equal():
		return decide.Verdict{Action: decide.None, Sync: decide.Synced, Reason: "no change"}, nil
	}
	verdict := objectChange(want, s)
	if s.Refusal != "" {
		verdict.Action, verdict.Reason = decide.Hold, s.Refusal
	}
	return verdict, nil
}

// objectChange tells "Git changed" from "someone changed the cluster".
func objectChange(want *object.Object, s object.State) decide.Verdict {
	r := s.Record
	recorded := r.Index != 0
	hashed := want.Hash != "" && !want.Incomparable
	sameFile := recorded && r.Intent == "" && hashed && r.Hash == want.Hash
	// Without a hash, only the index tells who has moved.
	movedInNomad := recorded && r.Intent == "" && !hashed && r.Index != s.Index()
	unseen := s.Live == nil && s.Unread != nil
	verdict := func(action decide.Action, sync decide.Sync, reason string) decide.Verdict {
		return decide.Verdict{Action: action, Sync: sync, Reason: reason}
	}
	switch {
	case unseen && sameFile:
		return verdict(decide.None, decide.Unchecked, "no change in Git; the token may not read it")
	case unseen && recorded && !hashed:
		return verdict(decide.Update, decide.Changed, "its file may have changed in Git")
	case unseen && recorded:
		return verdict(decide.Update, decide.Changed, "its file changed in Git")
	case unseen:
		return verdict(decide.Create, decide.New, "it was never applied")
	case s.Live == nil && (sameFile || movedInNomad):
		return verdict(decide.Create, decide.Drift, "deleted in Nomad")
	case s.Live == nil && r.Pruned:
		return verdict(decide.Create, decide.New, "back in Git")
	case s.Live == nil:
		return verdict(decide.Create, decide.New, "new "+want.Kind.Noun())
	case sameFile || movedInNomad:
		return verdict(decide.Update, decide.Drift, "edited in Nomad")
	case recorded:
		return verdict(decide.Update, decide.Changed, "its file changed in Git")
	case len(s.Changes) == 0:
		return verdict(decide.Update, decide.Changed, "it was never applied, and Nomad's may differ from the file")
	}
	return verdict(decide.Update, decide.Changed, "Nomad's differs from the file")
}

// Overwrites reports whether a change in Git also undoes one that was made in Nomad.
func Overwrites(s object.State, v decide.Verdict) bool {
	moved := s.Record.Index != 0 && s.Record.Intent == "" && s.Record.Index != s.Index()
	return v.Action == decide.Update && v.Sync == decide.Changed && s.Live != nil && moved && !movesAlone(s.Live.Kind)
}

// movesAlone reports whether Nomad raises an object's index by itself, as each claim does to a volume.
func movesAlone(kind object.Kind) bool { return kind == object.Volume }

// CoverObject returns the record as a run leaves it that writes nothing to the object. live is
// the object if it is known to equal the declared one, and else nil.
func CoverObject(want *object.Object, r object.Record, live *object.Live, goal decide.Goal) object.Record {
	if !HasSay(r, goal) {
		return r
	}
	r = r.WithShared(goal.Cover(r.Shared(), want.File))
	r.Pruned = false
	if live == nil {
		return r
	}
	next := r.Matching(want, live)
	if movesAlone(want.Kind) && r.Hash == next.Hash && r.Created == next.Created && r.Intent == "" {
		return r
	}
	return next
}

// HasSay reports whether a run may change an object that has this record.
func HasSay(r object.Record, goal decide.Goal) bool {
	return goal.Behind == "" && (goal.Adopt || !goal.Foreign(r.Shared()))
}

// Announce returns the record that is stored before a write. An object that an earlier run may
// have created stays known as that run's.
func Announce(r object.Record, action decide.Action) object.Record {
	switch {
	case action == decide.Create:
		r.Intent = object.Creating
	case r.Intent == "":
		r.Intent = object.Updating
	}
	return r
}

// ObjectObstacle says why what needs an object cannot go on after its outcome, or is "".
func ObjectObstacle[O Outcome](name string, outcome O) string {
	if Finished(outcome) {
		return ""
	}
	return fmt.Sprintf("it needs %s, which ended as %s", name, outcome)
}
