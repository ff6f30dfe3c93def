package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/text/words"
)

// A Problem is one mistake in a job.
type Problem struct {
	// Place is empty for the job's own block.
	Place Place
	// Message gives the cause and the next step.
	Message string
	// Accepted says that Nomad takes the job, and the mistake shows only when it runs.
	Accepted bool
}

func (p Problem) String() string {
	if len(p.Place) == 0 {
		return p.Message
	}
	return p.Place.String() + ": " + p.Message
}

// A Place is the blocks that lead from the job to a problem.
type Place []Block

// A Block is a block of a jobspec. Its name is its label, or what else tells it from its siblings.
type Block struct{ Type, Name string }

// String reads like the paths of a plan: group[web].task[app].resources.
func (p Place) String() string {
	parts := make([]string, len(p))
	for i, b := range p {
		parts[i] = b.Type
		if b.Name != "" {
			parts[i] += "[" + b.Name + "]"
		}
	}
	return strings.Join(parts, ".")
}

// A checker collects the problems of one block.
type checker struct {
	place Place
	found *[]Problem
}

func (c checker) in(blockType, name string) checker {
	c.place = append(slices.Clip(c.place), Block{blockType, name})
	return c
}

func (c checker) refuse(format string, args ...any) {
	*c.found = append(*c.found, Problem{Place: c.place, Message: fmt.Sprintf(format, args...)})
}

func (c checker) warn(format string, args ...any) {
	*c.found = append(*c.found, Problem{Place: c.place, Message: fmt.Sprintf(format, args...), Accepted: true})
}

func (c checker) oneOf(field, value string, allowed ...string) {
	switch {
	case slices.Contains(allowed, value):
	case value == "":
		c.refuse("%s is not set; use one of %s", field, strings.Join(allowed, ", "))
	default:
		c.refuse("%s %q is unknown; use one of %s", field, value, strings.Join(allowed, ", "))
	}
}

func (c checker) atLeast(field string, value, least int) {
	if value < least {
		c.refuse("%s is %d; set it to %d or more", field, value, least)
	}
}

func (c checker) lastsAtLeast(field string, value, least time.Duration) {
	if value < least {
		c.refuse("%s is %s; set it to %s or more", field, words.Duration(value), words.Duration(least))
	}
}

// repeated returns each value that occurs more than once.
func repeated[T comparable](values []T) (twice []T) {
	seen := map[T]int{}
	for _, v := range values {
		seen[v]++
		if seen[v] == 2 {
			twice = append(twice, v)
		}
	}
	return twice
}

func (c checker) unique(blockType string, names []string) {
	for _, name := range repeated(names) {
		c.refuse("more than one %s is named %q; give each a name of its own", blockType, name)
	}
}

func listOrNone(names []string) string { return cmp.Or(words.List(names), "none") }
