package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
)

// A Freeze is a time in which no new spec is submitted. Package diff publishes it.
type Freeze struct {
	// Name is that of the freeze block. A freeze by hand has By, Reason and Since instead.
	Name   string `json:"name,omitempty"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Jobs holds globs. Without any, the freeze is of all the project's jobs.
	Jobs  []string  `json:"jobs,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Until is zero if no end is known.
	Until time.Time `json:"until,omitzero"`
}

// Covers reports whether the freeze is of this job.
func (f Freeze) Covers(k job.Key) bool {
	return len(f.Jobs) == 0 || slices.ContainsFunc(f.Jobs, k.Matches)
}

// String says who froze, why and until when. It continues "the job is".
func (f Freeze) String() string {
	text := "frozen by " + f.By
	if f.Name != "" {
		text = fmt.Sprintf("frozen by freeze %q", f.Name)
	}
	if f.Reason != "" {
		text += " (" + f.Reason + ")"
	}
	switch {
	case !f.Until.IsZero():
		return text + " until " + f.Until.Format("Mon 2006-01-02 15:04 MST")
	case f.Name != "":
		return text + " with no end in sight"
	}
	return text + " until `jobctl unfreeze`"
}

// Describe is String as a sentence, which also says what is frozen.
func (f Freeze) Describe() string {
	if len(f.Jobs) == 0 {
		return "all jobs are " + f.String()
	}
	return "jobs that match " + strings.Join(f.Jobs, " or ") + " are " + f.String()
}

func (f Freeze) outlasts(other Freeze) bool {
	return !other.Until.IsZero() && (f.Until.IsZero() || f.Until.After(other.Until))
}

// Freezes are those in force at one moment.
type Freezes struct {
	InForce []Freeze
	// Changes is the earliest time at which they may be others, or zero for never.
	Changes time.Time
}

func (f *Freezes) mayChangeAt(t time.Time) {
	if f.Changes.IsZero() || (!t.IsZero() && t.Before(f.Changes)) {
		f.Changes = t
	}
}

// WithByHand adds those of the stored freezes that have not run out.
func (f Freezes) WithByHand(stored []record.Freeze, now time.Time) Freezes {
	f.InForce = slices.Clone(f.InForce)
	for _, s := range stored {
		if !s.Over(now) {
			freeze := byHand(s)
			f.InForce = append(f.InForce, freeze)
			f.mayChangeAt(freeze.Until)
		}
	}
	return f
}

func byHand(s record.Freeze) Freeze {
	at := func(unix int64) time.Time {
		if unix == 0 {
			return time.Time{}
		}
		return time.Unix(unix, 0).UTC()
	}
	return Freeze{By: s.By, Reason: s.Reason, Jobs: s.Jobs, Since: at(s.Since), Until: at(s.Until)}
}

// Over describes the freeze that holds any of these jobs the longest, or returns "". A
// freeze of all jobs counts without any, as it does for an object that no job needs.
func (f Freezes) Over(jobs ...job.Key) string {
	var longest *Freeze
	for i, freeze := range f.InForce {
		covers := len(freeze.Jobs) == 0 || slices.ContainsFunc(jobs, freeze.Covers)
		if covers && (longest == nil || freeze.outlasts(*longest)) {
			longest = &f.InForce[i]
		}
	}
	if longest == nil {
		return ""
	}
	return longest.String()
}

// Unfreeze takes globs out of the stored freezes or, given none, ends them all. It drops those
// that have run out, and reports whether any other has changed.
func Unfreeze(stored []record.Freeze, globs []string, now time.Time) (rest []record.Freeze, changed bool) {
	for _, s := range stored {
		left := slices.DeleteFunc(slices.Clone(s.Jobs), func(glob string) bool { return slices.Contains(globs, glob) })
		switch {
		case s.Over(now):
		case len(globs) == 0:
			changed = true
		case len(left) == len(s.Jobs):
			rest = append(rest, s)
		case len(left) == 0:
			changed = true
		default:
			s.Jobs, changed = left, true
			rest = append(rest, s)
		}
	}
	return rest, changed
}
