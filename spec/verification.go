package spec

import "time"

// A Verification is a verify block: one thing that a new version has to pass. With a Query
// it asks Prometheus, with a Job it runs a test, and with neither it is a soak, in which
// the new allocations have to stay healthy.
type Verification struct {
	Name string
	// Query gives one number, which has to stay within Min and Max. It is asked every Interval.
	Query    string
	Min, Max Bound
	Interval time.Duration
	// Duration is how long a query or a soak lasts.
	Duration time.Duration
	// Job is the ID of a parameterized job in the same namespace, which has to succeed.
	Job string
}

// A Bound is the least or the greatest value that passes, if it is Set.
type Bound struct {
	Value float64
	Set   bool
}
