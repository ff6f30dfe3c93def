package cli

import "runtime/debug"

// collectLess trades memory for time until the returned function is called. Parsing
// makes far more garbage than it keeps, and would start a collection every few jobs.
func collectLess() (restore func()) {
	before := debug.SetGCPercent(300)
	return func() { debug.SetGCPercent(before) }
}
