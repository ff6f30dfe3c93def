package diff

import "time"

// Runs is what is known of a periodic job's runs.
type Runs struct {
	// Last is the newest run that succeeded or failed, and Current the newest that is under way.
	Last    *Run `json:"last,omitempty"`
	Current *Run `json:"current,omitempty"`
	// LastSuccess is when the newest run that is known to have succeeded was launched.
	LastSuccess time.Time `json:"last_success,omitzero"`
	// Next is zero if the job is stopped, or its schedule is off or has run out.
	Next time.Time `json:"next_launch,omitzero"`
	// Ended counts the runs that have ended, also those that Nomad has collected.
	Ended int `json:"ended"`
}

// A Run is one launch of a periodic job.
type Run struct {
	// ID is the run's own job ID.
	ID       string    `json:"id"`
	Launched time.Time `json:"launched"`
	// Health is Running, Complete, Failed or Stopped.
	Health Health `json:"health"`
	// Cause says why the last run failed.
	Cause string `json:"cause,omitempty"`
}
