package record

import "time"

// A Freeze is one that a person has begun. Since and Until are Unix times, and Until is 0
// for one that lasts until it is ended.
type Freeze struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
	// Jobs holds globs. Without any, the freeze is of all the project's jobs.
	Jobs  []string `json:"jobs,omitempty"`
	Since int64    `json:"since"`
	Until int64    `json:"until,omitempty"`
}

// Over reports whether the freeze has run out.
func (f Freeze) Over(now time.Time) bool { return f.Until != 0 && now.Unix() >= f.Until }
