package object

import (
	"maps"
	"slices"
)

// A Difference is how a live object differs from the declared one. The zero value is not at all.
type Difference struct {
	Changes []Change
	// Unknown says that values could not be compared, because the file is still encrypted.
	// The record then tells whether Git changed.
	Unknown bool
	// Refusal says why no write can make the change, and which commands do. The object is held.
	Refusal string
}

// A Change is one field that differs. Old is "" for an added field, and New for a removed one.
// Texts of several lines are shown as a unified diff, and what looks secret is masked.
type Change struct {
	// Path reads like the file: capabilities.enabled_task_drivers, items.password.
	Path     string
	Old, New string
	// Secret says that the values are never shown. Old and New are then Hidden or "".
	Secret bool
}

// Hidden stands for a value that is never shown.
const Hidden = "(hidden)"

// Fields holds an object's values by path. A field that is "" is not set.
type Fields map[string]string

// Changes returns the fields that differ, sorted by path.
func Changes(live, want Fields) (changes []Change) {
	for _, path := range paths(live, want) {
		if live[path] != want[path] {
			changes = append(changes, Change{Path: path, Old: live[path], New: want[path]})
		}
	}
	return changes
}

// SecretChanges is Changes without the values. Here "" is a value like any other.
func SecretChanges(live, want Fields) (changes []Change) {
	for _, path := range paths(live, want) {
		old, had := live[path]
		next, has := want[path]
		switch {
		case !had:
			changes = append(changes, Change{Path: path, New: Hidden, Secret: true})
		case !has:
			changes = append(changes, Change{Path: path, Old: Hidden, Secret: true})
		case old != next:
			changes = append(changes, Change{Path: path, Old: Hidden, New: Hidden, Secret: true})
		}
	}
	return changes
}

func paths(a, b Fields) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}
