package record

import "strings"

// Runs is what `sync` last saw of a periodic job's runs, which Nomad collects within hours.
type Runs struct {
	// Ended is how many runs had ended by then. If more have now, Last is out of date.
	Ended int `json:"n"`
	// Last and Success are the Unix times at which the last run with a result, and the
	// last that succeeded, were launched. The last run failed if they differ.
	Last    int64 `json:"last,omitempty"`
	Success int64 `json:"ok,omitempty"`
	// Cause says why it failed, with secrets masked.
	Cause string `json:"why,omitempty"`
}

// RunCause cuts a cause to the length that Runs has room for. Cutting it again changes nothing.
func RunCause(cause string) string {
	const longest, mark = 64, "…"
	if len(cause) <= longest {
		return cause
	}
	return strings.ToValidUTF8(cause[:longest-len(mark)], "") + mark
}
