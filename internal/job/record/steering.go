package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Steerings say who has lately steered the job, oldest first. Each is "INDEX COMMAND NAME", where
// the JobModifyIndex tells the version that was live from any other, also across a purge.
type Steerings []string

const (
	steeringsRoom = 110 // bytes
	longestName   = 40
)

// With adds a command, and forgets the oldest ones that there is no room for.
func (s Steerings) With(index uint64, command, by string) Steerings {
	entry := fmt.Sprintf("%d %s %s", index, command, strings.ToValidUTF8(by[:min(len(by), longestName)], ""))
	s = append(slices.DeleteFunc(slices.Clone(s), func(earlier string) bool { return earlier == entry }), entry)
	for len(strings.Join(s, "")) > steeringsRoom {
		s = s[1:]
	}
	return s
}

// A Steering is one command, and who gave it.
type Steering struct {
	Command string `json:"command"`
	By      string `json:"by"`
}

// Of returns the commands that were given to the version with that JobModifyIndex.
func (s Steerings) Of(index uint64) (found []Steering) {
	for _, entry := range s {
		if rest, ok := strings.CutPrefix(entry, strconv.FormatUint(index, 10)+" "); ok {
			command, by, _ := strings.Cut(rest, " ")
			found = append(found, Steering{command, by})
		}
	}
	return found
}
