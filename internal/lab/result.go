package lab

import (
	"encoding/json"
	"regexp"
	"testing"
)

// A Result is how a program ended. Its checks can be chained.
type Result struct {
	// Code is the exit code, or -1 after death by a signal.
	Code           int
	Stdout, Stderr string
	// Output is both, as a terminal would show them.
	Output string

	t       testing.TB
	command string
}

// Want ends the test unless the exit code is code.
func (r Result) Want(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("%s: exit %d, want %d", r.command, r.Code, code)
	}
	return r
}

// WantFailure ends the test if the exit code is 0.
func (r Result) WantFailure() Result {
	r.t.Helper()
	if r.Code == 0 {
		r.t.Fatalf("%s: exit 0, want any other", r.command)
	}
	return r
}

// Says fails the test unless the output matches every regular expression.
func (r Result) Says(patterns ...string) Result {
	r.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(r.Output) {
			r.t.Errorf("%s: the output lacks %q", r.command, pattern)
		}
	}
	return r
}

// Omits fails the test if the output matches any of the regular expressions.
func (r Result) Omits(patterns ...string) Result {
	r.t.Helper()
	for _, pattern := range patterns {
		if regexp.MustCompile("(?m)" + pattern).MatchString(r.Output) {
			r.t.Errorf("%s: the output has %q", r.command, pattern)
		}
	}
	return r
}

// JSON decodes stdout, which must be one JSON value and nothing else.
func (r Result) JSON(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		r.t.Fatalf("%s: stdout is not JSON: %v", r.command, err)
	}
}
