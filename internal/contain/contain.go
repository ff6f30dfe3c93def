// Package contain keeps a fault in jobctl to the job that met it. No caller can recover
// in another goroutine, and one odd job must not end a daemon, strand the leases of
// other jobs or leave a terminal raw.
package contain

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Panic turns a panic into *err. It must be deferred itself.
func Panic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a fault in jobctl: %v; please report it, with what `jobctl status` prints and this stack: %s", cause, stack())
	}
}

// Call returns the error of f, or its panic as one.
func Call(f func() error) (err error) {
	defer Panic(&err)
	return f()
}

// stack returns the innermost calls of a panic on one line, as every output shows an error.
func stack() string {
	const ownCalls, deepest = 3, 20
	counters := make([]uintptr, deepest)
	frames := runtime.CallersFrames(counters[:runtime.Callers(ownCalls, counters)])
	var calls []string
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") {
			calls = append(calls, fmt.Sprintf("%s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line))
		}
	}
	return strings.Join(calls, ", ")
}
